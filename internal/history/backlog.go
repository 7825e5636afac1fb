package history

import (
	"math"

	"github.com/ddgen/ddgen/logging/trace"
)

// A backlog counts the values that lay in a channel's buffer where a trace's kept epochs begin.
// With that, a walk can still tell which receive made room for each send.
type backlog struct {
	first uint64   // the order of the channel's first kept event
	sends []uint64 // the orders of the sends that were received, and that may be before first
}

// openBacklogs begins one for each buffered channel of epoch 0. Of one made in a dropped epoch, the capacity is lost.
func (s *surveyor) openBacklogs() {
	s.backlogs = map[uint64]*backlog{}
	for o := range s.Objects() {
		if o.Class() == trace.ClassChannel && o.Capacity() > 0 {
			s.backlogs[o.number] = &backlog{first: math.MaxUint64}
		}
	}
}

func (b *backlog) add(r *trace.Record) {
	b.first = min(b.first, r.Order)
	if r.Kind == trace.Recv && r.Flags == 0 && r.Cause.Object == r.Object && r.Cause.Order < b.first {
		b.sends = append(b.sends, r.Cause.Order)
	}
}

// values leaves out those that nobody ever received, which only makes the edges fewer.
func (b *backlog) values() (count uint64) {
	for _, order := range b.sends {
		if order < b.first {
			count++
		}
	}
	return count
}

// resume takes up an object at its first kept event, e.
func (s *State) resume(e *Event) {
	if e.Kind == trace.Unlock {
		s.Holder = e.Ref // its Lock was dropped
	}
	if b := s.Object.process.backlogs[s.Object.number]; b != nil && !s.Object.Foreign() {
		s.knowsRoom, s.free = true, s.capacity-min(b.values(), s.capacity)
	}
}

// Midway reports whether g had begun before the epochs that its trace has kept, so that its first events are missing.
func (g *Goroutine) Midway() bool { return g.Process.Trace.Horizon != 0 && !g.begun }
