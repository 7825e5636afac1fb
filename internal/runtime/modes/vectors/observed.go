package vectors

import (
	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file follows the edges that fix an outcome, such as those between a len and the
// sends and receives around it. The file of the same name in package history explains them.

// outcomes is the part of an [objectState] that those edges need.
type outcomes struct {
	turn  stamp // the latest of a timer's events, of a Cond's, or of the receives from a buffer; or that of a waiting writer
	polls *run  // the events that found a channel open or a context alive

	// An object's changes and its observations come in runs, and each event follows the run before its own.
	previous, current *run
	observing         bool
}

// maxRun is package history's maxPhase.
const maxRun = 16

// A run holds each goroutine's latest event of some sort. The nil run is empty.
type run struct {
	few  []stamp
	rest *mergeStack // of the goroutines beyond the first maxRun
}

//go:norace
func (r *run) add(event stamp) *run {
	if r == nil {
		r = new(run)
	}
	for i := range r.few {
		if r.few[i].goroutine == event.goroutine {
			r.few[i] = event
			return r
		}
	}
	if len(r.few) < maxRun {
		r.few = race.Append(r.few, event)
	} else {
		r.rest = r.rest.add(event.vector)
	}
	return r
}

// A role says what an event is to an object.
type role uint8

const (
	takesTurn    role = 1 << iota // it becomes the object's turn
	followsTurn                   // it follows that
	polls                         // it found the object open
	ends                          // it follows the polls
	observes                      // it joins a run of observations
	changes                       // it joins a run of changes
	replaces                      // it stands for all earlier changes
	sawOnlyDones                  // it is a Wait, and follows no run
)

//go:norace
func (p *objectState) roleOf(r *trace.Record) role {
	switch kind := r.Kind; {
	case r.Flags&trace.Panicked != 0:
		return 0
	case p.class == trace.ClassTimer:
		return takesTurn | followsTurn | changes | replaces
	case kind == trace.CondWait || kind == trace.Signal || kind == trace.Broadcast:
		return takesTurn | followsTurn
	case kind == trace.Close || kind == trace.Cancel && r.Value == 1:
		return ends
	case kind == trace.Busy && r.Value > 1: // a waiting writer kept it out
		return observes | followsTurn
	case kind == trace.Load || kind == trace.Len || kind == trace.Busy:
		return observes
	case kind == trace.Wait:
		return observes | sawOnlyDones
	case kind == trace.Store || p.class == trace.ClassMutex:
		return changes | replaces
	case kind == trace.Add || p.class == trace.ClassRWMutex || kind == trace.Send && p.capacity > 0:
		return changes
	case kind != trace.Recv || p.capacity == 0:
		return 0
	case r.Flags&trace.Closed != 0:
		return followsTurn
	case p.capacity == 1:
		return takesTurn | changes
	}
	return takesTurn | followsTurn | changes
}

// roleOfPoll is the role of a Default or an Err that looked at the object.
//
//go:norace
func (p *objectState) roleOfPoll() role {
	switch {
	case p.class == trace.ClassTimer:
		return observes
	case p.capacity > 0:
		return observes | polls
	}
	return polls
}

// A use is one of the objects that an event touches.
type use struct {
	object *objectState
	role   role
}

// gathered is what an event has seen so far, with the latest cause that added to it.
type gathered struct {
	vector clock.Vector
	latest stamp
}

func (g *gathered) follow(event stamp) {
	if g.vector.Count(event.goroutine) < event.count {
		g.vector, g.latest = g.vector.Merge(event.vector), event
	}
}

//go:norace
func (g *gathered) followAll(r *run) {
	if r == nil {
		return
	}
	for i := range r.few {
		g.follow(r.few[i])
	}
	g.vector = g.vector.Merge(r.rest.total())
}

// gather adds to seen what the event follows because of u.
//
//go:norace
func (u use) gather(seen *gathered) {
	o := &u.object.outcomes
	if u.role&followsTurn != 0 {
		seen.follow(o.turn)
	}
	if u.role&ends != 0 {
		seen.followAll(o.polls)
		o.polls = nil
	}
	if u.role&(observes|changes) == 0 {
		return
	}
	if observing := u.role&observes != 0; observing != o.observing {
		o.previous, o.current, o.observing = o.current, nil, observing
	}
	if u.role&sawOnlyDones != 0 {
		o.previous = nil
	}
	seen.followAll(o.previous)
}

// keep remembers the event, whose vector is now known, for those that will follow it.
//
//go:norace
func (u use) keep(event stamp) {
	o := &u.object.outcomes
	if u.role&takesTurn != 0 {
		o.turn = event
	}
	if u.role&polls != 0 {
		o.polls = o.polls.add(event)
	}
	if u.role&(observes|changes) == 0 {
		return
	}
	if u.role&replaces != 0 {
		o.previous = nil
		if o.current != nil {
			o.current.few = o.current.few[:0]
		}
	} else if o.previous != nil && o.previous.rest != nil {
		o.previous = (*run)(nil).add(event)
	}
	o.current = o.current.add(event)
}
