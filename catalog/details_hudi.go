package catalog

// HudiDetails is what only Hudi tables have to tell.
type HudiDetails struct{}
