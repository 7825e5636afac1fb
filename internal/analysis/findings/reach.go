package findings

import (
	"iter"
	"math/bits"
)

// A reach is a set of the objects that goroutines waited for at the end. Its
// size is fixed, so that following it through a run is linear. Objects share
// a bit if they are alike or too many, which can only hide a finding.
type reach [4]uint64

const reachBits = 64 * len(reach{})

func (r *reach) add(bit int)      { r[bit/64] |= 1 << (bit % 64) }
func (r *reach) has(bit int) bool { return r[bit/64]&(1<<(bit%64)) != 0 }

// merge adds other to r, and returns what is new.
func (r *reach) merge(other reach) (gained reach) {
	for i := range r {
		gained[i] = other[i] &^ r[i]
		r[i] |= other[i]
	}
	return gained
}

func (r reach) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range r {
			for ; word != 0; word &= word - 1 {
				if !yield(64*i + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
