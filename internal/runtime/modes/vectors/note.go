package vectors

import (
	"encoding/binary"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// maxPair is the most room that two unsigned numbers take.
const maxPair = 2 * binary.MaxVarintLen64

// note writes the Vector note for g's latest event, before which it had seen so much.
//
// A whole vector in each note would make the trace grow with the square of the
// goroutines. So a note gives the difference from the goroutine's previous event
// or from a direct cause, whichever is the first to fit as the room doubles.
//
//go:norace
func note(g *goroutine.G, seen clock.Vector, previous, enabler, cause, observed stamp) {
	var small [12 + maxPair]byte
	for room := small[:]; ; room = make([]byte, 2*len(room)) {
		n, fits := encode(room, seen, stamp{vector: previous.vector})
		for _, base := range [...]*stamp{&cause, &enabler, &observed} {
			if !fits && base.goroutine != 0 {
				n, fits = encode(room, seen, *base)
			}
		}
		if fits {
			g.Note(&trace.Record{Kind: trace.Vector, Payload: room[:n]})
			return
		}
	}
}

// encode writes seen as its difference from base, which names no goroutine if it is the previous event.
func encode(room []byte, seen clock.Vector, base stamp) (n int, fits bool) {
	n = binary.PutUvarint(room, base.goroutine)
	if base.goroutine != 0 {
		n += binary.PutUvarint(room[n:], base.count-1)
	}
	var last uint64
	for number, count := range seen.Beyond(base.vector) {
		if len(room)-n < maxPair {
			return 0, false
		}
		n += binary.PutUvarint(room[n:], number-last)
		n += binary.PutUvarint(room[n:], count-base.vector.Count(number))
		last = number
	}
	if n == 1 {
		return 0, true // the commonest note has no payload
	}
	return n, true
}
