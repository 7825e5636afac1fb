package history

import (
	"slices"

	"github.com/ddgen/ddgen/logging/trace"
)

// Synchronisation does not explain every outcome. A len, a failed TryLock or a select's default waits
// for nobody, and yet it could not have come out as it did in every order. This file adds the edges
// that keep each such event after what it saw, and before what would have changed what it saw.
//
// Package vectors follows the same rules in the running program, and docs/reading-runs.md lists them.

// outcomes is the part of a [State] that those edges need.
type outcomes struct {
	latest Ref    // of the events that take turns: a timer's, a Cond's, or the receives from a buffer
	polls  refSet // the events that found a channel open or a context alive
	phases
}

// phases divides an object's events into runs of changes and runs of observations, in turn.
// Each event follows the run before its own, so the events of one run stay concurrent.
type phases struct {
	previous  []Ref  // each goroutine's latest of the run before
	current   refSet // the same for this run
	observing bool   // this is a run of observations
}

// maxPhase bounds the edges between two runs, which would else be the product of their sizes.
// After a run of more goroutines than this, the first event of the next stands in for them.
const maxPhase = 16

func (p *phases) begin(observing bool) {
	if p.observing != observing {
		p.previous, p.observing = append(p.previous[:0], p.current.refs...), observing
		p.current.clear()
	}
}

func (p *phases) add(e *Event, observing bool) {
	p.begin(observing)
	if _, again := p.current.find(e.Goroutine); !again {
		for _, earlier := range p.previous {
			e.follow(earlier)
		}
		if len(p.previous) > maxPhase {
			p.previous = []Ref{e.Ref}
		}
	}
	p.current.add(e.Ref)
}

// replace adds a change that follows all earlier ones anyway, and so stands for them.
func (p *phases) replace(e *Event) {
	p.add(e, false)
	p.previous = p.previous[:0]
	p.current.clear()
	p.current.add(e.Ref)
}

// follow adds an edge from an earlier event, unless it would plainly say nothing new.
func (e *Event) follow(earlier Ref) {
	covers := func(r Ref) bool { return r.Goroutine == earlier.Goroutine && r.Seq == earlier.Seq }
	if !earlier.Exists() || earlier.Goroutine == e.Goroutine || covers(e.From) {
		return
	}
	if len(e.After) > maxPhase || !slices.ContainsFunc(e.After, covers) {
		e.After = append(e.After, earlier)
	}
}

// ordersOutcomes reports whether the process's events get these edges. A program of the
// first format version kept its vectors without them, and its edges must be those that it knew.
func (p *Process) ordersOutcomes() bool { return !p.liveVectors || p.Trace.Version > 1 }

// linkOutcome adds the edges of this file to e, whose object's state has advanced.
func (w *Walk) linkOutcome(e *Event, r *trace.Record) {
	p := e.Goroutine.Process
	ordered := p.ordersOutcomes() && !w.options.SyncedOnly
	if r.Kind == trace.Default || r.Kind == trace.Err {
		e.Payload, e.Unplaced = nil, r.Kind == trace.Default && p.Trace.Version == 1
		for number := range r.Observed() {
			s := w.state(p.ObjectNumbered(number))
			if ordered {
				s.poll(e)
			}
			w.releasePolled(s)
		}
		return
	}
	s := e.State
	if s == nil || e.Has(trace.Panicked) {
		return
	}
	if r.Kind == trace.Busy {
		// Uninstrumented code held the lock, or a writer that is not named kept a TryRLock out by waiting.
		e.Unplaced = !s.Holder.Exists() && (len(s.readers.refs) == 0 && r.Value == 0 || r.Value == 1)
	}
	if ordered && namesWriter(r) {
		if writer := p.numbered.Get(uint64(r.Value - 1)); writer != nil && w.latest != nil {
			e.follow(w.latest[writer.Index]) // its wait is no event, and comes after this one
		}
	}
	if ordered {
		s.orderOutcome(e)
	} else if !p.ordersOutcomes() && (r.Kind == trace.Len || r.Kind == trace.Busy || s.Object.Class() == trace.ClassTimer) {
		e.Unplaced = true
	}
}

// namesWriter reports whether r is a TryRLock that failed because a known goroutine waited to write.
func namesWriter(r *trace.Record) bool { return r.Kind == trace.Busy && r.Value > 1 }

// poll orders an event that found the object not ready.
func (s *State) poll(e *Event) {
	class := s.Object.Class()
	if class == trace.ClassTimer || s.capacity > 0 {
		s.outcomes.add(e, true)
	}
	if class != trace.ClassTimer {
		s.outcomes.polls.add(e.Ref)
	}
}

// orderOutcome orders one of the object's own events.
func (s *State) orderOutcome(e *Event) {
	o, observed := &s.outcomes, s.observed
	switch class := s.Object.Class(); {
	case class == trace.ClassTimer:
		o.takeTurn(e)
		if observed {
			o.replace(e)
		}
	case e.Kind == trace.CondWait || e.Kind == trace.Signal || e.Kind == trace.Broadcast:
		o.takeTurn(e)
	case e.Kind == trace.Close || e.Kind == trace.Cancel && e.Value == 1:
		for _, poll := range o.polls.refs {
			e.follow(poll)
		}
		o.polls = refSet{}
	case e.Kind == trace.Send || e.Kind == trace.Recv:
		s.orderBuffer(e)
	case !observed:
	case e.Kind == trace.Load || e.Kind == trace.Len || e.Kind == trace.Busy:
		o.add(e, true)
	case e.Kind == trace.Store || class == trace.ClassMutex:
		o.replace(e)
	case class == trace.ClassRWMutex || e.Kind == trace.Add:
		o.add(e, false)
	case e.Kind == trace.Wait: // it follows the Dones already, and they the Adds
		o.begin(true)
		o.previous = o.previous[:0]
		o.add(e, true)
	}
}

// orderBuffer orders a send or a receive. What a receive gets, or whether
// it finds the channel closed, depends on the receives that came before it.
func (s *State) orderBuffer(e *Event) {
	o := &s.outcomes
	switch {
	case s.capacity == 0:
		return
	case e.Has(trace.Closed):
		e.follow(o.latest)
		return
	case e.Kind == trace.Recv && s.capacity == 1: // the receive before made the room for its message
		o.latest = e.Ref
	case e.Kind == trace.Recv:
		o.takeTurn(e)
	}
	if s.observed {
		o.add(e, false)
	}
}

func (o *outcomes) takeTurn(e *Event) {
	e.follow(o.latest)
	o.latest = e.Ref
}
