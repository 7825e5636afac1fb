package clock

import "iter"

// A Vector counts, for each goroutine, its events that happen before an event
// or are that event. It takes room only for goroutines whose count is not zero.
//
// The zero Vector has seen nothing. A Vector is immutable, so it can be kept
// and shared freely. It shares memory with those that it was made from, and
// an operation on two takes time only for the parts that they do not share.
type Vector struct {
	_      [0]func() // equal vectors may differ in form; see Compare
	counts *tree
	// The goroutine that ticked last has at least this count, whatever counts
	// says. So a run of one goroutine's events allocates nothing.
	owner, count uint64
}

// Count returns how many events of goroutine v has seen.
func (v Vector) Count(goroutine uint64) uint64 {
	if goroutine == v.owner {
		return max(v.count, v.counts.get(goroutine))
	}
	return v.counts.get(goroutine)
}

// All yields each goroutine that v has seen, in increasing order, with its count.
func (v Vector) All() iter.Seq2[uint64, uint64] { return v.Beyond(Vector{}) }

// Beyond is [Vector.All] for only the goroutines of which v has seen more than base has.
func (v Vector) Beyond(base Vector) iter.Seq2[uint64, uint64] {
	return func(yield func(uint64, uint64) bool) { v.beyond(base, yield) }
}

func (v Vector) beyond(base Vector, yield func(goroutine, count uint64) bool) {
	own := v.Count(v.owner)
	ownDue := own > base.Count(v.owner)
	finished := v.counts.beyond(base.counts, func(goroutine, count uint64) bool {
		if ownDue && goroutine >= v.owner {
			ownDue = false
			if !yield(v.owner, own) {
				return false
			}
		}
		return goroutine == v.owner || goroutine == base.owner && count <= base.count || yield(goroutine, count)
	})
	if finished && ownDue {
		yield(v.owner, own)
	}
}

// Tick returns v with one more event of goroutine.
// A receive is a [Vector.Merge] with the send's vector and then a Tick.
func (v Vector) Tick(goroutine uint64) Vector {
	if goroutine != v.owner {
		v = Vector{counts: v.counts.raise(v.owner, v.count), owner: goroutine}
	}
	v.count = v.Count(goroutine) + 1
	return v
}

// Raise returns the vector that has seen all that v has, and at least count events of goroutine.
func (v Vector) Raise(goroutine, count uint64) Vector {
	if goroutine == v.owner {
		v.count = max(v.count, count)
	} else {
		v.counts = v.counts.raise(goroutine, count)
	}
	return v
}

// Merge returns the vector that has seen all that v or other has.
func (v Vector) Merge(other Vector) Vector {
	if v.counts == nil && v.count == 0 {
		return other
	}
	v.counts = v.counts.merge(other.counts)
	return v.Raise(other.owner, other.count)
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
	for range other.Beyond(v) {
		order |= Before
		break
	}
	for range v.Beyond(other) {
		order |= After
		break
	}
	return order
}
