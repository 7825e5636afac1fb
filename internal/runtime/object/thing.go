package object

import "unsafe"

// Thing returns the address of what an entry's object stands for, if that is in the heap and still there.
//
//go:norace
func Thing(o *Object) unsafe.Pointer { return (*Entry[struct{}])(unsafe.Pointer(o)).place.Pointer() }
