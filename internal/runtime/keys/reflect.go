package keys

import (
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/site"
)

// A reflected key counts as the value that it holds.
type reflected struct{ reflect.Value }

// InsertValue is [Insert] for a key that package reflect holds.
func InsertValue(at site.Text, key reflect.Value) { hashValue(0, key, at) }

// Reorder puts the result of [reflect.Value.MapKeys] in the order that a controller decides.
func Reorder(at site.Text, keys []reflect.Value) []reflect.Value {
	entries := make([]Entry[reflected, struct{}], len(keys))
	for i, key := range keys {
		entries[i].Key = reflected{key}
	}
	keys = keys[:0]
	Ordered(at, entries, func(key reflected, _ struct{}) bool {
		keys = append(keys, key.Value)
		return true
	})
	return keys
}

var mapField, hasMapField = reflect.TypeFor[reflect.MapIter]().FieldByName("m")

// Next is [reflect.MapIter.Next]. The program reads the entry from the iterator
// itself, so a replay starts it afresh at each step and runs it to the recorded key.
//
//go:norace
func Next(at site.Text, it *reflect.MapIter) bool {
	w := walk{g: gate.Current(at), at: at, shift: 1}
	replayer := gate.Replaying()
	if replayer == nil {
		if !it.Next() {
			w.note(end)
			return false
		}
		w.note(w.shorten(hash(reflected{it.Key()})))
		return true
	}
	if !hasMapField || mapField.Type != reflect.TypeFor[reflect.Value]() {
		replayer.Diverge(w.g, at, "ddgen cannot steer a reflect.MapIter on this version of Go; upgrade ddgen")
	}
	m := *(*reflect.Value)(unsafe.Add(unsafe.Pointer(it), mapField.Offset))
	it.Reset(m)
	more := it.Next() // panics, as it did in the recording, if there is no map
	wanted := replayer.Key(w.g, at)
	w.note(wanted)
	for ; more; more = it.Next() {
		if wanted == end || w.shorten(hash(reflected{it.Key()})) != wanted {
			continue
		}
		for rest := *it; rest.Next(); {
			if w.shorten(hash(reflected{rest.Key()})) == wanted {
				warnOfTwins(at)
			}
		}
		return true
	}
	if wanted != end {
		replayer.Diverge(w.g, at, keyMissing)
	}
	return false
}
