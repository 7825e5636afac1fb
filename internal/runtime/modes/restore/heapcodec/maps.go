package heapcodec

import (
	"bytes"
	"reflect"
	"slices"
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/ops/maporder"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A table is a copy of a map's entries.
type table struct {
	of           *shape
	keys, values unsafe.Pointer
	order        []uintptr
}

func (t *table) key(i uintptr) unsafe.Pointer   { return unsafe.Add(t.keys, i*t.of.key.size) }
func (t *table) value(i uintptr) unsafe.Pointer { return unsafe.Add(t.values, i*t.of.elem.size) }

func mapAt(r region) reflect.Value {
	return reflect.NewAt(r.shape.Type, unsafe.Pointer(&r.start)).Elem()
}

// tableOf orders a map's entries by what they hold, since addresses differ from one process to the next.
func (s *scanner) tableOf(r region) *table {
	if t := s.sorted[r.start]; t != nil {
		return t
	}
	if s.mayReadMap != nil && !s.mayReadMap() {
		panic(abandoned("a map in it could not be read safely"))
	}
	m := mapAt(r)
	count := m.Len()
	names := reflect.MakeSlice(reflect.SliceOf(r.shape.Key()), count, count)
	elements := reflect.MakeSlice(reflect.SliceOf(r.shape.Elem()), count, count)
	t := &table{of: r.shape, keys: names.UnsafePointer(), values: elements.UnsafePointer()}
	var sketches []byte
	bounds := make([]int, 1, count+1)
	for i, entry := 0, m.MapRange(); entry.Next(); i++ {
		names.Index(i).SetIterKey(entry)
		elements.Index(i).SetIterValue(entry)
		sketches = s.sketch(sketches, r.shape.key, t.key(uintptr(i)), 0)
		t.order, bounds = append(t.order, uintptr(i)), append(bounds, len(sketches))
	}
	slices.SortFunc(t.order, func(a, b uintptr) int {
		if order := bytes.Compare(sketches[bounds[a]:bounds[a+1]], sketches[bounds[b]:bounds[b+1]]); order != 0 {
			return order
		}
		return bytes.Compare(s.sketch(nil, r.shape.elem, t.value(a), 0), s.sketch(nil, r.shape.elem, t.value(b), 0))
	})
	if s.sorted == nil {
		s.sorted = map[unsafe.Pointer]*table{}
	}
	s.sorted[r.start] = t
	return t
}

// sketch appends what tells a key from the others. A pointer counts as the identity that its insertion gave it.
func (s *scanner) sketch(sketch []byte, of *shape, p unsafe.Pointer, depth int) []byte {
	switch {
	case of.dense:
		return append(sketch, unsafe.Slice((*byte)(p), of.size)...)
	case of.kind == reflect.String:
		return checkpoint.AppendBytes(sketch, *(*string)(p))
	case depth > maxDepth:
	case of.kind == reflect.Struct:
		for _, f := range of.fields {
			sketch = s.sketch(sketch, f.shape, unsafe.Add(p, f.offset), depth+1)
		}
	case of.kind == reflect.Array:
		for i := range uintptr(of.Len()) {
			sketch = s.sketch(sketch, of.elem, unsafe.Add(p, i*of.elem.size), depth+1)
		}
	case of.kind == reflect.Interface:
		if held, at := s.dynamic(of, p); held != nil {
			return s.sketch(append(sketch, held.String()...), held, at, depth+1)
		}
	case of.kind == reflect.Pointer || of.kind == reflect.Chan:
		return checkpoint.AppendNumbers(sketch, maporder.Identity(load(p)))
	}
	return sketch
}
