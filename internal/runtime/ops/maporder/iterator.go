package maporder

import (
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/memory"
	"github.com/ddgen/ddgen/logging/trace"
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

// An iteration is the part of a loop over a map that does not depend on the map's type.
type iteration struct {
	g     *goroutine.G
	at    site.Text
	shift int // drops the bits of a hash that a map of this size does not need
}

// end is noted in place of a hash when the iteration runs out.
const end = 0

// unknownSize is the size of a map that does not count its entries, and longest is the shift for its hashes.
const unknownSize, longest = 0, 1

// begin logs the start of an iteration over size entries.
//
//go:norace
func (w *iteration) begin(at site.Text, size int) {
	w.g, w.at, w.shift = gate.Current(at), at, longest
	if size != unknownSize {
		// Two keys then share a hash in about one map in a hundred million.
		w.shift = max(longest, 64-26-2*bits.Len(uint(size)))
	}
	gate.Pass(w.g, at, nil, &trace.Record{Kind: trace.Range, Value: int64(size)})
}

func (w *iteration) shorten(hash uint64) uint64 { return max(hash>>w.shift, end+1) }

//go:norace
func (w *iteration) note(hash uint64) { w.g.Note(&trace.Record{Kind: trace.Key, Value: int64(hash)}) }

// steered reports whether a recording or a seed decides the order, rather than Go.
func steered() bool { return gate.Installed.Recording != nil || gate.Installed.Random != nil }
