package catalog

// IcebergDetails is what only Iceberg tables have to tell.
type IcebergDetails struct{}
