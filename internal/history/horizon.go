package history

import (
	"math"

	"github.com/ddgen/ddgen/logging/trace"
)

// A trace that was kept within a size has only its first epoch and its last ones.
// Its events are those of the last. The first still says who is who.

// readFirstEpoch learns the origins of the goroutines and objects of epoch 0, if later epochs were dropped.
func (s *scanner) readFirstEpoch() error {
	if s.Trace.Horizon == 0 {
		return nil
	}
	for _, number := range s.Trace.KeptGoroutines() {
		var counts creations
		cursor := s.Trace.Kept(number)
		for r := cursor.Next(); r != nil && r.Epoch == 0; r = cursor.Next() {
			s.readOrigin(s.goroutine(number), r, &counts)
		}
		if err := cursor.Err(); err != nil {
			return err
		}
	}
	s.openBacklogs()
	return nil
}

// uncounted stands for the count of a child or an object whose earlier siblings may have been dropped.
// Its id is then that of one whose origin is lost.
const uncounted = 0

// countAt returns count, or uncounted if g's earlier events are not all there.
func countAt(g *Goroutine, r *trace.Record, count uint32) uint32 {
	if r.Epoch != 0 && g.Midway() {
		return uncounted
	}
	return count
}

// Dropped reports whether all that is left of g is its origin, since its last events lay in epochs that were dropped.
func (g *Goroutine) Dropped() bool {
	return g.Process.Trace.Horizon != 0 && g.Events == 0 && g.Block == nil
}

// A backlog counts the values that lay in a channel's buffer where a trace's kept epochs begin.
// With that, a walk can still tell which receive made room for each send.
type backlog struct {
	first uint64   // the order of the channel's first kept event
	sends []uint64 // the orders of the sends that were received, and that may be before first
}

// openBacklogs begins one for each buffered channel of epoch 0. Of one made in a dropped epoch, the capacity is lost.
func (s *scanner) openBacklogs() {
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
