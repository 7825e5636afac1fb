package memory

import (
	"reflect"
	"unsafe"
)

// Unbox returns the address of the value in an interface that is not nil. It must not be written.
//
//go:norace
func Unbox(box *any) unsafe.Pointer {
	word := &(*[2]unsafe.Pointer)(unsafe.Pointer(box))[1]
	// A value that is one pointer is the interface's second word itself, and only then is a zero value's nil.
	zero := reflect.Zero(reflect.TypeOf(*box)).Interface()
	if (*[2]unsafe.Pointer)(unsafe.Pointer(&zero))[1] == nil {
		return unsafe.Pointer(word)
	}
	return *word
}
