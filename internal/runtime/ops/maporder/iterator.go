package maporder

import (
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/memory"
)

// An Iterator is a range over a map. It can be copied between calls, and allocates nothing while recording.
type Iterator[K comparable, V any] struct {
	Map map[K]V
	Key K
	// Value is set only if WithValues is, since reading it could race where the program does not.
	Value      V
	WithValues bool
	Site       site.Text

	started   bool
	iteration iteration
	native    reflect.MapIter
	chooser   *chooser[K, V]
}

// Next moves to the next entry, and reports whether there is one.
func (visible *Iterator[K, V]) Next() bool {
	// Package reflect would make the iterator and its map seem to escape, and both may be on the stack. Hiding them is safe
	// because only the iterator itself keeps a pointer to either. What a map's keys and values point to is always in the heap.
	it := memory.Hidden(visible)
	if !it.started {
		if len(it.Map) == 0 {
			return false
		}
		it.start()
	}
	if it.chooser != nil {
		return it.choose()
	}
	if !it.native.Next() {
		it.iteration.note(end)
		return false
	}
	reflect.ValueOf(&it.Key).Elem().SetIterKey(&it.native)
	if it.WithValues {
		reflect.ValueOf(&it.Value).Elem().SetIterValue(&it.native)
	}
	it.iteration.note(it.iteration.shorten(hash(it.Key)))
	return true
}

// Take returns the entry, and lets go of it, since the loop's body may delete it and run on for long.
func (it *Iterator[K, V]) Take() (key K, value V) {
	key, it.Key = it.Key, key
	value, it.Value = it.Value, value
	return key, value
}

func (it *Iterator[K, V]) start() {
	it.started = true
	it.iteration.begin(it.Site, len(it.Map))
	if steered() {
		it.chooser = newChooser[K, V](&it.iteration)
	} else {
		it.native.Reset(reflect.ValueOf(it.Map))
	}
}

func (it *Iterator[K, V]) choose() bool {
	m := it.Map
	key, value, found := it.chooser.next(&it.iteration, &source[K, V]{
		address: *(*unsafe.Pointer)(unsafe.Pointer(&m)),
		kind:    reflect.TypeFor[source[K, V]](),
		size:    len(m),
		find:    func(key K) (V, bool) { value, found := m[key]; return value, found },
		all: func(yield func(K, V) bool) { // unless it is inlined, maps.All would store the map in the heap
			for key, value := range m {
				if !yield(key, value) {
					return
				}
			}
		},
	})
	it.Key = key
	if it.WithValues {
		it.Value = value
	}
	return found
}
