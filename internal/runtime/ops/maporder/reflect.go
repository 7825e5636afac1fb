package maporder

import (
	"reflect"

	"github.com/ddgen/ddgen/internal/base/site"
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
