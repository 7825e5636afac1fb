package history

import "github.com/ddgen/ddgen/logging/trace"

// time follows a timer. It counts firings, because one may be logged after the Reset that follows it.
func (s *State) time(e *Event) {
	switch e.Kind {
	case trace.Arm, trace.Stop:
		if len(e.Payload) > 0 { // it was pending, so that firing will not come
			s.firings--
		}
		if e.Kind == trace.Arm {
			s.firings++
			s.periodic = e.Has(trace.Periodic)
		}
		if s.periodic {
			s.Armed = e.Kind == trace.Arm
			return
		}
	case trace.Recv, trace.Start:
		s.firings--
	}
	s.firings = max(s.firings, 0)
	if !s.periodic {
		s.Armed = s.firings > 0
	}
}

// A scope is a context's place in the tree of contexts. It outlives the context's State.
type scope struct {
	parent    *scope
	cancelled bool
	expires   bool // it has a deadline, or a parent that uninstrumented code can cancel
}

// derive follows a context.
func (s *State) derive(e *Event) {
	if s.scope == nil {
		s.scope = &scope{expires: e.Kind != trace.Context}
	}
	switch e.Kind {
	case trace.Context:
		s.scope.expires = e.Value > 0 || len(e.Payload) > 0 || e.Lost || e.Has(trace.Foreign|trace.Expired)
	case trace.Cancel:
		s.scope.cancelled = true
	}
}

// ending reports whether the context or one above it was cancelled, and whether one could end with no recorded event.
func (s *scope) ending() (cancelled, expires bool) {
	expires = s == nil
	for ; s != nil && !cancelled; s = s.parent {
		cancelled, expires = s.cancelled, expires || s.expires
	}
	return cancelled, expires
}
