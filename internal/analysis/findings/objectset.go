package findings

import (
	"iter"
	"math/bits"
)

// A objectSet is a set of the objects that goroutines waited for at the end. Its
// size is fixed, so that following it through a run is linear. Objects share
// a bit if they are alike or too many, which can only hide a finding.
type objectSet [4]uint64

const objectSetBits = 64 * len(objectSet{})

func (r *objectSet) add(bit int)      { r[bit/64] |= 1 << (bit % 64) }
func (r *objectSet) has(bit int) bool { return r[bit/64]&(1<<(bit%64)) != 0 }

// merge adds other to r, and returns what is new.
func (r *objectSet) merge(other objectSet) (gained objectSet) {
	for i := range r {
		gained[i] = other[i] &^ r[i]
		r[i] |= other[i]
	}
	return gained
}

func (r objectSet) all() iter.Seq[int] {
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
