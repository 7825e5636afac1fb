package keys

import (
	"maps"
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/memory"
	"github.com/ddgen/ddgen/internal/runtime/site"
)

// An Iterator is a range over a map. It can be copied between calls, and allocates nothing while recording.
type Iterator[K comparable, V any] struct {
	Map map[K]V
	Key K
	// Value is set only if WithValues is, since reading it could race where the program does not.
	Value      V
	WithValues bool
	Site       site.Text

	started bool
	walk    walk
	native  reflect.MapIter
	chooser *chooser[K, V]
}

// Next moves to the next entry, and reports whether there is one.
func (visible *Iterator[K, V]) Next() bool {
	// Package reflect would make the iterator and its map seem to escape. They do not, and keys and values always have.
	it := (*Iterator[K, V])(memory.Hide(unsafe.Pointer(visible)))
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
		it.walk.note(end)
		return false
	}
	reflect.ValueOf(&it.Key).Elem().SetIterKey(&it.native)
	if it.WithValues {
		reflect.ValueOf(&it.Value).Elem().SetIterValue(&it.native)
	}
	it.walk.note(it.walk.shorten(hash(it.Key)))
	return true
}

func (it *Iterator[K, V]) start() {
	it.started = true
	if it.walk.begin(it.Site, len(it.Map)); gate.Controlled() {
		it.chooser = new(chooser[K, V])
		it.chooser.load(&it.walk, maps.All(it.Map))
	} else {
		it.native.Reset(reflect.ValueOf(it.Map))
	}
}

func (it *Iterator[K, V]) choose() bool {
	entry := it.chooser.choose(&it.walk, maps.All(it.Map), it.present)
	if entry != nil {
		it.Key, it.Value = entry.Key, entry.Value
	}
	return entry != nil
}

func (it *Iterator[K, V]) present(entry *Entry[K, V]) (found bool) {
	if key := entry.Key; key != entry.Key { // NaN, which only clear can delete
		return len(it.Map) > 0
	}
	entry.Value, found = it.Map[entry.Key]
	return found
}
