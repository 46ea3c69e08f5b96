//go:build cgo

package embedded

import _ "github.com/duckdb/duckdb-go/v2" // registers the driver

const linked = true
