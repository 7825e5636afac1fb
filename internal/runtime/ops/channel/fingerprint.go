package channel

import (
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/wire"
)

// Uninstrumented code that takes one value from a buffer and adds another
// leaves its length as it was. The fingerprint in each stamp notices that the
// value received is not the one that was sent. It covers the whole value, but
// follows no pointer and leaves out padding, which copies may change.

// A layout lists where a type's scalars are.
type layout struct {
	runs []run
	word bool // the type is one aligned word, which can be its own fingerprint
}

// A run is the bytes from start to end.
type run struct{ start, end uintptr }

var layouts container.Cache[layout] // by the address of the type

//go:norace
func layoutOf(t reflect.Type) *layout {
	key := uint64(reflect.ValueOf(t).Pointer())
	l := layouts.Get(key)
	if l == nil {
		l = new(layout)
		l.add(t, 0)
		l.word = t.Align() == 8 && len(l.runs) == 1 && l.runs[0] == run{0, 8}
		l = layouts.Add(key, l)
	}
	return l
}

//go:norace
func (l *layout) add(t reflect.Type, offset uintptr) {
	switch t.Kind() {
	case reflect.Struct:
		for i := range t.NumField() {
			if field := t.Field(i); field.Name != "_" {
				l.add(field.Type, offset+field.Offset)
			}
		}
	case reflect.Array:
		for at := uintptr(0); at < t.Size(); at += t.Elem().Size() {
			l.add(t.Elem(), offset+at)
		}
	default:
		if last := len(l.runs) - 1; last >= 0 && l.runs[last].end == offset {
			l.runs[last].end += t.Size()
		} else {
			l.runs = race.Append(l.runs, run{offset, offset + t.Size()})
		}
	}
}

//go:norace
//go:nocheckptr
func (s *state) fingerprint(value unsafe.Pointer) uint64 {
	switch {
	case s.layout == nil:
		return 0
	case s.layout.word:
		return *(*uint64)(value)
	}
	return s.layout.hash(value)
}

//go:norace
//go:nocheckptr
func (l *layout) hash(value unsafe.Pointer) (sum uint64) {
	for _, r := range l.runs {
		sum = wire.MixBytes(sum, unsafe.Slice((*byte)(unsafe.Add(value, r.start)), r.end-r.start))
	}
	return sum
}
