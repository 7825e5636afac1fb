// Package memory holds what the runtime needs to know of Go's memory beyond
// what the language promises. Each assumption is checked when the program starts.
package memory

import (
	"runtime"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/ddgen/ddgen/internal/runtime/race"
)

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

// A Watch tells whether an allocation is still there, without keeping it alive.
// The zero Watch is of memory that the collector never frees.
type Watch struct{ pointer weak.Pointer[byte] }

// WatchHeap watches p, which must point into the heap.
//
//go:norace
func WatchHeap(p unsafe.Pointer) Watch { return Watch{weak.Make((*byte)(p))} }

// WatchAny watches p, which may also point to a global variable, or into memory from C or mmap.
//
//go:norace
func WatchAny(p unsafe.Pointer) Watch {
	if !inHeap(p) {
		return Watch{}
	}
	return WatchHeap(p)
}

// inHeap asks by adding a cleanup, which panics where weak.Make would end the
// program. The heap never gives up addresses, so a yes is remembered for the page.
//
//go:norace
func inHeap(p unsafe.Pointer) bool {
	page := uint64(uintptr(p)) >> 12
	known := &heapPages[page%uint64(len(heapPages))]
	if page == 0 || known.Load() == page {
		return page != 0
	}
	race.Disable()
	defer race.Enable()
	defer func() { _ = recover() }() // only a panic of AddCleanup can get here
	cleanup := runtime.AddCleanup((*byte)(p), func(struct{}) {}, struct{}{})
	if cleanup == (runtime.Cleanup{}) { // a global variable
		return false
	}
	cleanup.Stop()
	known.Store(page)
	return true
}

var heapPages [1024]race.Uint64

// Alive reports whether the allocation has not been freed. If so, its address has not been reused.
//
//go:norace
func (w Watch) Alive() bool {
	if w == (Watch{}) {
		return true
	}
	if !handlesAreAddresses {
		return w.pointer.Value() != nil
	}
	return w.address() != 0
}

// Watches reports whether w is known to be of the allocation at p, which is still there.
//
//go:norace
func (w Watch) Watches(p unsafe.Pointer) bool {
	handle := *(**uintptr)(unsafe.Pointer(&w.pointer)) // as in address; whoever has p has seen the word cleared
	return handlesAreAddresses && handle != nil && *handle == uintptr(p)
}

// address reads the word that a weak pointer points to, which the collector
// clears before it reuses the memory. That is several times faster than Value,
// and does not revive the allocation during a collection.
//
//go:norace
func (w Watch) address() uintptr {
	race.Disable()
	address := (*(**atomic.Uintptr)(unsafe.Pointer(&w.pointer))).Load()
	race.Enable()
	return address
}

var handlesAreAddresses = func() bool {
	p := unsafe.Pointer(new([2]*byte))
	defer runtime.KeepAlive(p)
	return unsafe.Sizeof(Watch{}) == unsafe.Sizeof(p) && WatchHeap(p).address() == uintptr(p)
}()
