package memory

import (
	"runtime"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/ddgen/ddgen/internal/base/race"
)

// A Watch tells whether an allocation is still there, without keeping it alive.
// The zero Watch is of memory that the collector never frees.
//
// A weak pointer is the address of a handle: a word that holds the allocation's address. The collector clears
// that word before it reuses the memory, and the word never changes again. So a handle that is not zero proves
// that the address has not been given to anything else. It does not prove that the allocation is reachable,
// and the word must never be kept as a pointer; only [weak.Pointer.Value] may do that.
type Watch struct{ start weak.Pointer[byte] }

// WatchHeap watches the allocation in the heap that starts at p.
//
//go:norace
func WatchHeap(p unsafe.Pointer) Watch { return Watch{weak.Make((*byte)(p))} }

// Alive reports whether the allocation has not been freed. If so, its address has not been reused.
//
//go:norace
func (w Watch) Alive() bool {
	if w == (Watch{}) {
		return true
	}
	if !handlesAreAddresses {
		return w.start.Value() != nil
	}
	return w.address() != 0
}

// Watches reports whether w is known to be of the allocation that starts at p, which is still there.
//
//go:norace
func (w Watch) Watches(p unsafe.Pointer) bool { return w.startsAt(uintptr(p)) }

// startsAt reads the handle without an atomic load. The caller holds a pointer to address. If the memory has
// been reused, the clearing happened before the allocation that gave it that pointer, so it cannot read a stale word.
//
//go:norace
func (w Watch) startsAt(address uintptr) bool {
	handle := *(**uintptr)(unsafe.Pointer(&w.start))
	return handlesAreAddresses && handle != nil && *handle == address
}

// address reads the word that a weak pointer points to, which the collector
// clears before it reuses the memory. That is several times faster than Value,
// and does not revive the allocation during a collection.
//
//go:norace
func (w Watch) address() uintptr {
	race.Disable()
	address := (*(**atomic.Uintptr)(unsafe.Pointer(&w.start))).Load()
	race.Enable()
	return address
}

// Glimpse reads two words at an offset in what p points to, or returns zeros if that is gone. Unlike [weak.Pointer.Value], it does not
// revive the allocation during a collection. So the memory may have just been reused, and the words are only a hint. Go never unmaps its heap.
//
//go:norace
//go:nocheckptr
func Glimpse[T any](p weak.Pointer[T], offset uintptr) [2]int64 {
	var address uintptr
	switch {
	case !handlesAreAddresses:
		target := p.Value()
		defer runtime.KeepAlive(target)
		address = uintptr(unsafe.Pointer(target))
	case p != weak.Pointer[T]{}:
		address = (*Watch)(unsafe.Pointer(&p)).address()
	}
	if address == 0 {
		return [2]int64{}
	}
	address += offset
	return **(**[2]int64)(unsafe.Pointer(&address))
}

// handlesAreAddresses reports whether this release of Go has such handles. If not, a Watch uses only the weak API.
var handlesAreAddresses = func() bool {
	p := unsafe.Pointer(new([2]*byte))
	defer runtime.KeepAlive(p)
	return unsafe.Sizeof(Watch{}) == unsafe.Sizeof(p) && WatchHeap(p).address() == uintptr(p)
}()
