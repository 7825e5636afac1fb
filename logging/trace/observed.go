package trace

import (
	"encoding/binary"
	"iter"
)

// Observed yields the objects that r looked at without being one of their events: the channels of a
// Default, and the context of an Err that found it alive. r's Lamport time places it among their events.
// A trace of format version 1 names none.
func (r *Record) Observed() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		if r.Kind != Default && r.Kind != Err {
			return
		}
		for rest := r.Payload; len(rest) > 0; {
			object, n := binary.Uvarint(rest)
			if n <= 0 || object != 0 && !yield(object) {
				return
			}
			rest = rest[n:]
		}
	}
}
