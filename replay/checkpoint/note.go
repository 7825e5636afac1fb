package checkpoint

import (
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/wire"
)

// A Head is one round of one execution of a loop, within a goroutine.
type Head struct {
	Loop  uint64 // counts the goroutine's entries into loops, from 1
	Round uint64 // from 1
}

// A Note is the payload of a Checkpoint in a trace.
type Note struct {
	Head
	Entered uint64 // how many events the goroutine had at the first arrival
	First   uint64 // the round of that arrival
	Loops   uint64 // how many loops it has entered by now
	Flat    bool
	State   []byte // if Flat, the assigned variables as package flatcodec encodes them
}

// Append adds the note to a payload, up to its state. The race detector sees none of that.
//
//go:norace
func (n *Note) Append(payload []byte) []byte {
	for _, number := range [...]uint64{n.Loop, n.Round, n.Entered, n.First, n.Loops - n.Loop, bit(n.Flat)} {
		for ; number >= 0x80; number >>= 7 {
			payload = race.Append(payload, byte(number)|0x80)
		}
		payload = race.Append(payload, byte(number))
	}
	return payload
}

// ParseNote reads a whole payload. The result refers to payload.
func ParseNote(payload []byte) (n Note, ok bool) {
	s := wire.Scanner{Data: payload}
	n.Loop, n.Round, n.Entered, n.First = s.Number(), s.Number(), s.Number(), s.Number()
	n.Loops, n.Flat = n.Loop+s.Number(), s.Number() != 0
	n.State = s.Data
	return n, !s.Failed && n.Loop != 0 && n.Round > n.First
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
