package memory

import "unsafe"

// A Place is an address whose allocation is watched.
//
// All places in one allocation share the weak pointer to its start. Go keeps a
// span's weak pointers in a sorted list, so one for each element of a large slice
// would take quadratic time to make.
type Place struct {
	Watch  Watch
	offset uintptr
}

// PlaceOf takes a pointer into the heap, to a global variable, or into memory from C or mmap.
//
//go:norace
//go:nocheckptr
func PlaceOf(p unsafe.Pointer) Place {
	start, _, _ := findObject(uintptr(p), 0, 0)
	if start == 0 {
		return Place{}
	}
	offset := uintptr(p) - start
	return Place{WatchHeap(unsafe.Add(p, -offset)), offset}
}

// findObject returns the start of the allocation that p points into, or 0 if that is not in the heap.
// Go has promised to keep its name and signature.
//
//go:linkname findObject runtime.findObject
func findObject(p, referrer, referrerOffset uintptr) (start, span, index uintptr)

// Is reports whether the place is known to be p, in an allocation that is still there.
//
//go:norace
func (place Place) Is(p unsafe.Pointer) bool {
	return uintptr(p) > place.offset && place.Watch.startsAt(uintptr(p)-place.offset)
}

// Pointer returns the place if it is in the heap and has not been freed, and otherwise nil.
func (place Place) Pointer() unsafe.Pointer {
	start := place.Watch.start.Value()
	if start == nil {
		return nil
	}
	return unsafe.Add(unsafe.Pointer(start), place.offset)
}
