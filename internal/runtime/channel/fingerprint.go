package channel

import (
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/index"
	"github.com/ddgen/ddgen/internal/runtime/race"
	"github.com/ddgen/ddgen/internal/runtime/wire"
)

// Uninstrumented code that takes one value from a buffer and adds another
// leaves its length as it was. The fingerprint in each stamp notices that the
// value received is not the one that was sent. It covers the value's first few
// fields, follows no pointer, and leaves out padding, which copies may change.

const maxLeaves = 6

// A layout lists where a type's first scalars are.
type layout struct {
	count  int
	leaves [maxLeaves]struct{ offset, size uintptr }
}

var (
	layouts      index.Map[layout] // by the address of the type
	layoutsMutex race.Mutex
)

//go:norace
func layoutOf(t reflect.Type) *layout {
	key := uint64(reflect.ValueOf(t).Pointer())
	l := layouts.Get(key)
	if l == nil {
		l = new(layout)
		l.add(t, 0)
		layoutsMutex.Lock()
		layouts.Put(key, l)
		layoutsMutex.Unlock()
	}
	return l
}

//go:norace
func (l *layout) add(t reflect.Type, offset uintptr) {
	switch t.Kind() {
	case reflect.Struct:
		for i := 0; i < t.NumField() && l.count < maxLeaves; i++ {
			if field := t.Field(i); field.Name != "_" {
				l.add(field.Type, offset+field.Offset)
			}
		}
	case reflect.Array:
		for i := range min(t.Len(), maxLeaves) {
			l.add(t.Elem(), offset+uintptr(i)*t.Elem().Size())
		}
	default:
		size := uintptr(t.Align())
		for at := uintptr(0); at < t.Size() && l.count < maxLeaves; at += size {
			l.leaves[l.count].offset, l.leaves[l.count].size = offset+at, size
			l.count++
		}
	}
}

//go:norace
//go:nocheckptr
func (l *layout) fingerprint(value unsafe.Pointer) (sum uint64) {
	for i := range l.count {
		var word uint64
		switch p := unsafe.Add(value, l.leaves[i].offset); l.leaves[i].size {
		case 8:
			word = *(*uint64)(p)
		case 4:
			word = uint64(*(*uint32)(p))
		case 2:
			word = uint64(*(*uint16)(p))
		default:
			word = uint64(*(*uint8)(p))
		}
		sum = wire.Mix(sum, word)
	}
	return sum
}
