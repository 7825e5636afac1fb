package maporder

import (
	"cmp"
	"iter"
	"math/bits"
	"reflect"
	"slices"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/container"
)

// A source is a map of any sort, as a steered loop sees it.
// The map may lie on the stack, so a source is made afresh for each step, and no part of it may be stored.
type source[K comparable, V any] struct {
	address unsafe.Pointer // nil if no later loop will come back to it
	kind    reflect.Type   // tells apart the ways in which loops see one address
	size    int            // may be unknownSize
	all     iter.Seq2[K, V]
	find    func(K) (V, bool)
}

// An entry is a key that a map once had.
type entry[K comparable, V any] struct {
	hash uint64
	key  K
	// value is set only if the key does not equal itself, as NaN does not, and so cannot be looked up.
	value *V
}

// isUnequal reports whether key differs from itself.
func isUnequal[K comparable](key K) bool {
	same := key
	return key != same
}

// current returns the value that an entry's key has now, and whether the map still has it.
func (s *source[K, V]) current(e entry[K, V]) (value V, found bool) {
	if e.value == nil {
		return s.find(e.key)
	}
	for range s.all { // only clearing the map removes such a key
		return *e.value, true
	}
	return value, false
}

// A listing is the keys that a map had at one moment. Goroutines may share it, so it
// is read only in functions that the race detector does not see, and only added is written.
type listing[K comparable, V any] struct {
	entries []entry[K, V] // by hash
	// distinct says that each key can be told from any that the map may get later.
	distinct bool
	// added holds the keys that a sync.Map has got since, by their short hashes. That map's lock guards it.
	added container.Map[K]
}

// list takes time in proportion to the map's size.
func (s *source[K, V]) list() *listing[K, V] {
	entries, ranks := make([]entry[K, V], 0, s.size), make([]rank, 0, s.size)
	before, distinct := unidentified.Load(), true
	for key, value := range s.all {
		e := entry[K, V]{hash: hash(key), key: key}
		if isUnequal(key) {
			e.value, distinct = new(V), false
			*e.value = value
		}
		ranks = append(ranks, rank{e.hash, len(entries)})
		entries = append(entries, e)
	}
	sorted := make([]entry[K, V], len(entries))
	for i, r := range sortByHash(ranks) {
		sorted[i] = entries[r.index]
	}
	return &listing[K, V]{entries: sorted, distinct: distinct && unidentified.Load() == before}
}

// A rank stands for an entry while it is sorted. Sorting entries themselves would have
// every package compile a copy of the sort for each type of map that it ranges over.
type rank struct {
	hash  uint64
	index int
}

// sortByHash deals the entries into buckets by their hashes' first bits, which leaves only a few in each to compare.
func sortByHash(entries []rank) []rank {
	compare := func(a, b rank) int { return cmp.Compare(a.hash, b.hash) }
	if len(entries) <= small {
		slices.SortFunc(entries, compare)
		return entries
	}
	width := bits.Len(uint(len(entries)))
	next := make([]int, 1<<width+1) // the place for each bucket's next entry
	for i := range entries {
		next[entries[i].hash>>(64-width)+1]++
	}
	for bucket := 1; bucket < len(next); bucket++ {
		next[bucket] += next[bucket-1]
	}
	sorted := make([]rank, len(entries))
	for _, e := range entries {
		place := &next[e.hash>>(64-width)]
		sorted[*place] = e
		*place++
	}
	start := 0
	for _, end := range next {
		if end-start > 1 {
			slices.SortFunc(sorted[start:end], compare)
		}
		start = end
	}
	return sorted
}

// first returns the place of the first entry whose short hash is not below wanted.
//
//go:norace
func (l *listing[K, V]) first(w *iteration, wanted uint64) int {
	low, high := 0, len(l.entries)
	for low < high {
		middle := (low + high) / 2
		if w.shorten(l.entries[middle].hash) < wanted {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// at returns the entry at a place, if there is one and its short hash is the wanted one.
//
//go:norace
func (l *listing[K, V]) at(place int, w *iteration, wanted uint64) (e entry[K, V], ok bool) {
	if place < len(l.entries) && w.shorten(l.entries[place].hash) == wanted {
		return l.entries[place], true
	}
	return e, false
}

// add reports false if more keys have been added than were listed. Listing the map again has then been paid for.
//
//go:norace
func (l *listing[K, V]) add(shortHash uint64, key K) bool {
	if l.added.Len() > len(l.entries) {
		return false
	}
	l.added.Put(shortHash, &key)
	return true
}

//go:norace
func (l *listing[K, V]) addedKey(shortHash uint64) (key K, ok bool) {
	if added := l.added.Get(shortHash); added != nil {
		return *added, true
	}
	return key, false
}
