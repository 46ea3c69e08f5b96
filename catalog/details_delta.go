package catalog

// DeltaDetails is what only Delta tables have to tell.
type DeltaDetails struct{}
