package history

import "github.com/ddgen/ddgen/logging/trace"

// A trace that was kept within a size has only its first epoch and its last ones.
// Its events are those of the last. The first still says who is who.

// readOpening learns the origins of the goroutines and objects of epoch 0, if later epochs were dropped.
func (s *surveyor) readOpening() error {
	if s.Trace.Horizon == 0 {
		return nil
	}
	for _, number := range s.Trace.KeptGoroutines() {
		var spawned uint32
		var declared [2]uint32 // made, and touched first
		cursor := s.Trace.Kept(number)
		for r := cursor.Next(); r != nil && r.Epoch == 0; r = cursor.Next() {
			switch g := s.goroutine(number); r.Kind {
			case trace.Start:
				s.start(g, r)
			case trace.Go:
				spawned++
				s.spawn(g, r, spawned)
			case trace.Declare:
				s.declare(g, r, &declared[r.Flags&trace.Foreign])
			}
		}
		if err := cursor.Err(); err != nil {
			return err
		}
	}
	s.openBacklogs()
	return nil
}

// uncounted stands for the count of a child or an object whose elder siblings may have been dropped.
// Its id is then that of one whose origin is lost.
const uncounted = 0

// countAt returns count, or uncounted if g's earlier events are not all there.
func (s *surveyor) countAt(g *Goroutine, r *trace.Record, count uint32) uint32 {
	if r.Epoch != 0 && s.Trace.Horizon != 0 && !g.begun {
		return uncounted
	}
	return count
}

// Dropped reports whether all that is left of g is its origin, since its last events lay in epochs that were dropped.
func (g *Goroutine) Dropped() bool {
	return g.Process.Trace.Horizon != 0 && g.Events == 0 && g.Block == nil
}
