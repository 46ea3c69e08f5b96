//go:build !cgo

package embedded

const linked = false
