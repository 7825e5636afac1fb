//go:build (amd64 || arm64) && !purego

package goroutine

import "unsafe"

// getg returns the address of Go's own structure for the calling goroutine.
func getg() unsafe.Pointer
