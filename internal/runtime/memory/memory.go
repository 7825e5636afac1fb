// Package memory holds what the runtime needs to know of Go's memory beyond
// what the language promises. Each assumption is checked when the program starts.
package memory

import "unsafe"

// Hide returns p, and hides from escape analysis that it does, so that what p
// points to can stay on the stack. The result must never be stored in the heap.
//
// It is not inlined, so that the stack cannot move while p is only a number.
//
//go:noinline
//go:nosplit
//go:nocheckptr
//go:norace
func Hide(p unsafe.Pointer) unsafe.Pointer {
	address := uintptr(p)
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}

// Hidden is [Hide] for a typed pointer.
func Hidden[T any](p *T) *T { return (*T)(Hide(unsafe.Pointer(p))) }
