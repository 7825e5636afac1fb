package clock

import (
	"cmp"
	"iter"
	"slices"
)

// A Vector counts, for each goroutine, its events that happen before an event
// or are that event. It takes room only for goroutines whose count is not zero.
//
// The zero Vector has seen nothing. A Vector is immutable, so it can be kept
// and shared freely.
type Vector struct {
	entries []entry // sorted by goroutine
}

type entry struct{ goroutine, count uint64 }

func (v Vector) find(goroutine uint64) (int, bool) {
	return slices.BinarySearchFunc(v.entries, goroutine, func(e entry, g uint64) int { return cmp.Compare(e.goroutine, g) })
}

// Count returns how many events of goroutine v has seen.
func (v Vector) Count(goroutine uint64) uint64 {
	if i, found := v.find(goroutine); found {
		return v.entries[i].count
	}
	return 0
}

// All yields each goroutine that v has seen, in increasing order, with its count.
func (v Vector) All() iter.Seq2[uint64, uint64] {
	return func(yield func(uint64, uint64) bool) {
		for _, e := range v.entries {
			if !yield(e.goroutine, e.count) {
				return
			}
		}
	}
}

// Tick returns v with one more event of goroutine.
// A receive is a [Vector.Merge] with the send's vector and then a Tick.
func (v Vector) Tick(goroutine uint64) Vector {
	i, found := v.find(goroutine)
	if !found {
		return Vector{slices.Concat(v.entries[:i], []entry{{goroutine, 1}}, v.entries[i:])}
	}
	entries := slices.Clone(v.entries)
	entries[i].count++
	return Vector{entries}
}

// Merge returns the vector that has seen all that v or other has.
func (v Vector) Merge(other Vector) Vector {
	switch v.Compare(other) {
	case Equal, After:
		return v
	case Before:
		return other
	}
	entries := make([]entry, 0, max(len(v.entries), len(other.entries)))
	v.zip(other, func(goroutine, mine, theirs uint64) {
		entries = append(entries, entry{goroutine, max(mine, theirs)})
	})
	return Vector{entries}
}

// An Order is how two events stand to each other in causal time.
type Order uint8

// The results of [Vector.Compare].
const (
	Equal      Order = iota // they are one event
	Before                  // the first happens before the second
	After                   // the second happens before the first
	Concurrent              // neither can have affected the other
)

func (o Order) String() string {
	return [...]string{"equal", "before", "after", "concurrent"}[o&Concurrent]
}

// Compare returns how the event at v stands to the event at other.
func (v Vector) Compare(other Vector) Order {
	order := Equal
	v.zip(other, func(_, mine, theirs uint64) {
		if mine < theirs {
			order |= Before
		} else if mine > theirs {
			order |= After
		}
	})
	return order
}

// zip visits, in increasing order, each goroutine that either vector has seen.
func (v Vector) zip(other Vector, visit func(goroutine, mine, theirs uint64)) {
	a, b := v.entries, other.entries
	for len(a) > 0 || len(b) > 0 {
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].goroutine < b[0].goroutine:
			visit(a[0].goroutine, a[0].count, 0)
			a = a[1:]
		case len(a) == 0 || b[0].goroutine < a[0].goroutine:
			visit(b[0].goroutine, 0, b[0].count)
			b = b[1:]
		default:
			visit(a[0].goroutine, a[0].count, b[0].count)
			a, b = a[1:], b[1:]
		}
	}
}
