package memory

import (
	"reflect"
	"unsafe"
)

// An interface is two words: its type, or for a non-empty one its method table, and then its data.
// The data word is the value itself if that is a single pointer, and otherwise the address of an immutable copy.

// DataWord returns the data word of an interface. Two copies of one interface have the same.
func DataWord(value any) unsafe.Pointer { return (*[2]unsafe.Pointer)(unsafe.Pointer(&value))[1] }

// IsDirect reports whether an interface holds a value of type t in its data word. Only then is that nil for a zero value.
func IsDirect(t reflect.Type) bool { return DataWord(reflect.Zero(t).Interface()) == nil }

// Unbox returns the address of the value in an interface that is not nil. It must not be written.
//
//go:norace
func Unbox(box *any) unsafe.Pointer {
	word := &(*[2]unsafe.Pointer)(unsafe.Pointer(box))[1]
	if IsDirect(reflect.TypeOf(*box)) {
		return unsafe.Pointer(word)
	}
	return *word
}
