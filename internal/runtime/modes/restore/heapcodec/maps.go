package heapcodec

import (
	"bytes"
	"reflect"
	"slices"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/ops/maporder"
)

// A mapCopy has a map's entries in two arrays, which gives them addresses. order lists their indexes in an order that every process finds.
type mapCopy struct {
	of           *layout
	keys, values unsafe.Pointer
	order        []uintptr
}

func (t *mapCopy) key(i uintptr) unsafe.Pointer   { return unsafe.Add(t.keys, i*t.of.key.size) }
func (t *mapCopy) value(i uintptr) unsafe.Pointer { return unsafe.Add(t.values, i*t.of.elem.size) }

// mapAt returns the map of a region. A map value is one pointer, which is the region's start.
func mapAt(r region) reflect.Value {
	return reflect.NewAt(r.layout.Type, unsafe.Pointer(&r.start)).Elem()
}

// copyMap orders a map's entries by what they hold, since addresses differ from one process to the next.
func (s *scanner) copyMap(r region) *mapCopy {
	if t := s.sorted[r.start]; t != nil {
		return t
	}
	if s.mayReadMap != nil && !s.mayReadMap() {
		panic(abandoned("a map in it could not be read safely"))
	}
	m := mapAt(r)
	count := m.Len()
	keys := reflect.MakeSlice(reflect.SliceOf(r.layout.Key()), count, count)
	elements := reflect.MakeSlice(reflect.SliceOf(r.layout.Elem()), count, count)
	t := &mapCopy{of: r.layout, keys: keys.UnsafePointer(), values: elements.UnsafePointer()}
	var sortKeys []byte
	bounds := make([]int, 1, count+1)
	for i, entry := 0, m.MapRange(); entry.Next(); i++ {
		keys.Index(i).SetIterKey(entry)
		elements.Index(i).SetIterValue(entry)
		sortKeys = s.appendSortKey(sortKeys, r.layout.key, t.key(uintptr(i)), 0)
		t.order, bounds = append(t.order, uintptr(i)), append(bounds, len(sortKeys))
	}
	slices.SortFunc(t.order, func(a, b uintptr) int {
		if order := bytes.Compare(sortKeys[bounds[a]:bounds[a+1]], sortKeys[bounds[b]:bounds[b+1]]); order != 0 {
			return order
		}
		return bytes.Compare(s.appendSortKey(nil, r.layout.elem, t.value(a), 0), s.appendSortKey(nil, r.layout.elem, t.value(b), 0))
	})
	if s.sorted == nil {
		s.sorted = map[unsafe.Pointer]*mapCopy{}
	}
	s.sorted[r.start] = t
	return t
}

// appendSortKey appends what tells a key from the others. A pointer counts as the identity that its insertion gave it.
func (s *scanner) appendSortKey(key []byte, of *layout, p unsafe.Pointer, depth int) []byte {
	switch {
	case of.dense:
		return append(key, unsafe.Slice((*byte)(p), of.size)...)
	case of.kind == reflect.String:
		return wire.AppendBytes(key, *(*string)(p))
	case depth > maxDepth:
	case of.kind == reflect.Struct:
		for _, f := range of.fields {
			key = s.appendSortKey(key, f.layout, unsafe.Add(p, f.offset), depth+1)
		}
	case of.kind == reflect.Array:
		for i := range uintptr(of.Len()) {
			key = s.appendSortKey(key, of.elem, unsafe.Add(p, i*of.elem.size), depth+1)
		}
	case of.kind == reflect.Interface:
		if held, at := s.dynamic(of, p); held != nil {
			return s.appendSortKey(append(key, held.String()...), held, at, depth+1)
		}
	case of.kind == reflect.Pointer || of.kind == reflect.Chan:
		return wire.AppendNumbers(key, maporder.Identity(load(p)))
	}
	return key
}
