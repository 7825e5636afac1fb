package memory

import "unsafe"

// Pointer returns what w watches in the heap, or nil if that has been freed.
func (w Watch) Pointer() unsafe.Pointer { return unsafe.Pointer(w.pointer.Value()) }
