// Package memory holds what the runtime needs to know of Go's memory beyond what the language promises:
// how to keep a value on the stack ([Hide]), what an interface holds ([DataWord]), and whether an
// address still belongs to the same allocation ([Watch], [Place]).
package memory

import "unsafe"

// Hide returns p, and hides from escape analysis that it does, so that what p points to can stay on the stack.
//
// When Go moves a stack, it adjusts the pointers in that stack's frames and no others. So the result, and any
// pointer read through it, may be kept only in the frames of the same goroutine, and no longer than p's target
// lives. It must never be stored in the heap, captured by a closure that escapes, or given to another goroutine.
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
