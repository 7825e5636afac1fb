//go:build !(amd64 || arm64) || purego

package goroutine

import "unsafe"

// getg has no assembly here, so goroutines are told apart by their stack traces.
func getg() unsafe.Pointer { return nil }
