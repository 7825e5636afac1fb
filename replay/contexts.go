package replay

import (
	"slices"

	"github.com/ddgen/ddgen/logging/trace"
)

// A context that ends gives its error and cause to those derived from it, unless
// they have ended already. So a replay must end each tree of contexts from the
// leaves up, which the order of events on each one does not ensure.

type contextFacts struct {
	parent    uint64
	expiredBy uint64 // the value of its Expiry note
	outlives  int    // the events below it for which isOutlived keeps it alive
	ended     bool   // by its own cancel function
	cancelled bool   // it was seen to have ended other than by a deadline
	expired   bool   // its own deadline was seen to have ended it
	doomed    bool   // one of those two holds for an ancestor
}

// readContext notes what r says about contexts. previous is the object of the goroutine's latest event.
func (s *Script) readContext(r *trace.Record, previous uint64) {
	facts, expired := &s.objects[r.Object], uint64(0)
	switch r.Kind {
	case trace.Cancel, trace.Recv:
		facts.cancelled = facts.cancelled || r.Flags&trace.Expired == 0
		facts.ended = facts.ended || endsContext(r)
	case trace.Context:
		// Numbers rise from parent to child, so no damage can make a cycle.
		if !BornDead(r) && r.Cause.Object < r.Object {
			facts.parent = r.Cause.Object
		}
	case trace.Expiry:
		expired = uint64(r.Value)
		s.objects[previous].expiredBy = expired
		if r.Cause.Object != 0 && r.Cause.Object < previous {
			s.objects[previous].parent = r.Cause.Object
		}
	}
	if r.Flags&trace.Expired != 0 {
		expired = r.Cause.Object
	}
	if expired != 0 {
		s.objects = grown(s.objects, expired)
		s.objects[expired].expired = true
	}
}

// relateContexts passes counts up each tree of contexts, and then causes of ending down it.
func (s *Script) relateContexts() {
	s.expiredBelow = map[uint64][]uint64{}
	for context := range slices.Backward(s.objects) {
		facts := &s.objects[context]
		if facts.parent == 0 {
			continue
		}
		parent := &s.objects[facts.parent]
		parent.outlives += facts.outlives
		if facts.ended {
			parent.outlives++
		}
		if facts.expired {
			parent.outlives++
			for above := facts.parent; above != 0; above = s.objects[above].parent {
				s.expiredBelow[above] = append(s.expiredBelow[above], uint64(context))
			}
		}
	}
	for context := range s.objects {
		if facts := &s.objects[context]; facts.parent != 0 {
			parent := s.objects[facts.parent]
			facts.doomed = parent.doomed || parent.cancelled || parent.expired
		}
	}
}

// Cancelled reports whether a context is known to have ended other than by its own deadline.
func (s *Script) Cancelled(context uint64) bool {
	facts := s.objects[context]
	return !facts.expired && (facts.cancelled || facts.doomed)
}

// ExpiredBelow returns the contexts derived from one whose own deadlines were seen to end them, children before their parents.
func (s *Script) ExpiredBelow(context uint64) []uint64 { return s.expiredBelow[context] }

// ExpiredBy returns the value of the [trace.Expiry] note of a context or an AfterFunc, or 0.
func (s *Script) ExpiredBy(object uint64) uint64 { return s.objects[object].expiredBy }

// isOutlived reports whether the ancestors of r's context must stay alive until r has taken effect.
//
//go:norace
func (s *Script) isOutlived(r *trace.Record) bool {
	return endsContext(r) || r.Kind == trace.Context && s.objects[r.Object].expired
}
