package maporder

import (
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
)

// A reflected key counts as the value that it holds.
type reflected struct{ reflect.Value }

// InsertValue is [Insert] for a key that package reflect holds.
func InsertValue(at site.Text, key reflect.Value) { hashValue(0, key, at) }

// Reorder puts the result of [reflect.Value.MapKeys] in the order that a controller decides.
func Reorder(at site.Text, keys []reflect.Value) []reflect.Value {
	if len(keys) == 0 {
		return keys
	}
	var w iteration
	w.begin(at, len(keys))
	if !steered() {
		for _, key := range keys {
			w.note(w.shorten(hashReflected(key)))
		}
		w.note(end)
		return keys
	}
	s := source[reflected, struct{}]{
		size: len(keys),
		find: func(reflected) (struct{}, bool) { return struct{}{}, true },
		all: func(yield func(reflected, struct{}) bool) {
			for _, key := range keys {
				if !yield(reflected{key}, struct{}{}) {
					return
				}
			}
		},
	}
	c, ordered := newChooser[reflected, struct{}](&w), make([]reflect.Value, 0, len(keys))
	for {
		key, _, found := c.next(&w, &s)
		if !found {
			return ordered
		}
		ordered = append(ordered, key.Value)
	}
}

// Next is [reflect.MapIter.Next].
//
// The program reads the entry from the iterator itself, so a replay points the iterator at the
// recorded one. A search leaves the order to Go, since uninstrumented code may take over the iterator.
//
//go:norace
func Next(at site.Text, it *reflect.MapIter) bool {
	w := iteration{g: gate.Current(at), at: at, shift: longest}
	recording := gate.Installed.Recording
	if recording != nil && !mapIterIsKnown {
		recording.Diverge(w.g, at, "ddgen cannot steer a reflect.MapIter on this version of Go; upgrade ddgen")
	}
	view := (*mapIter)(unsafe.Pointer(it))
	switch {
	case !mapIterIsKnown || !view.m.IsValid() || view.kind != nil && view.key == nil: // Next panics at a misuse
	case recording != nil || view.isSteered():
		return view.steer(&w)
	}
	if !it.Next() {
		w.note(end)
		return false
	}
	w.note(w.shorten(hashReflected(it.Key())))
	return true
}

// mapIter is the layout of a [reflect.MapIter].
//
// A steered one has no map in its inner iterator. Go then takes that for finished and never
// reads its table, which therefore holds the chooser, where copies and the collector find it.
// The view is used only if mapIterIsKnown has found each of these pointers at the same offset in the real type.
// So the collector sees every pointer that is stored through it, and reflect reads only key and value.
type mapIter struct {
	m          reflect.Value
	key, value unsafe.Pointer // of the current entry; key is nil before the first and after the last
	kind       unsafe.Pointer // the map's type, from the first step on
	inner      unsafe.Pointer // the map
	_          [3]uint64
	_          uint8
	_          int
	table      unsafe.Pointer
}

var mapIterIsKnown = func() bool {
	t := reflect.TypeFor[reflect.MapIter]()
	m, hasMap := t.FieldByName("m")
	inner, hasInner := t.FieldByName("hiter")
	if !hasMap || m.Offset != 0 || m.Type != reflect.TypeFor[reflect.Value]() || !hasInner || inner.Type.Kind() != reflect.Struct {
		return false
	}
	var view mapIter
	for name, offset := range map[string]uintptr{
		"key": unsafe.Offsetof(view.key), "elem": unsafe.Offsetof(view.value), "typ": unsafe.Offsetof(view.kind),
		"m": unsafe.Offsetof(view.inner), "tab": unsafe.Offsetof(view.table),
	} {
		field, found := inner.Type.FieldByName(name)
		isPointer := found && (field.Type.Kind() == reflect.Pointer || field.Type.Kind() == reflect.UnsafePointer)
		if !isPointer || inner.Offset+field.Offset != offset {
			return false
		}
	}
	return true
}()

func (it *mapIter) isSteered() bool { return it.inner == nil && it.table != nil }

// steer moves to the entry that the chooser picks. Keys are boxed, and values are the addresses of their slots.
func (it *mapIter) steer(w *iteration) bool {
	if !it.isSteered() {
		(*reflect.MapIter)(unsafe.Pointer(it)).Reset(it.m)
		it.table = unsafe.Pointer(newChooser[any, unsafe.Pointer](w))
	}
	t, address := it.m.Type(), it.m.UnsafePointer()
	kind := reflect.ValueOf(t).UnsafePointer()
	key, value, found := (*chooser[any, unsafe.Pointer])(it.table).next(w, &source[any, unsafe.Pointer]{
		address: address,
		kind:    t,
		size:    it.m.Len(),
		all: func(yield func(any, unsafe.Pointer) bool) {
			// This value may be read even if the program's came from an unexported field.
			each := reflect.NewAt(t, unsafe.Pointer(&address)).Elem().MapRange()
			for each.Next() && yield(each.Key().Interface(), (*mapIter)(unsafe.Pointer(each)).value) {
			}
		},
		find: func(key any) (unsafe.Pointer, bool) {
			slot := mapaccess(kind, address, unbox(t.Key(), key))
			return slot, slot != nil
		},
	})
	it.kind, it.key, it.value = kind, nil, nil
	if found {
		it.key, it.value = unbox(t.Key(), key), value
	}
	return found
}

// unbox returns the address of a copy of key that has type t.
func unbox(t reflect.Type, key any) unsafe.Pointer {
	cell := reflect.New(t)
	if key != nil {
		cell.Elem().Set(reflect.ValueOf(key))
	}
	return cell.UnsafePointer()
}

// mapaccess returns the slot of a key's value, or nil. Through it [reflect.MapIter.Value] sees a
// later assignment, as it did in the recording. Go has promised to keep its name and signature.
//
//go:linkname mapaccess reflect.mapaccess
func mapaccess(kind, m, key unsafe.Pointer) unsafe.Pointer
