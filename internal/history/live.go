package history

import (
	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/logging/trace"
)

// LiveVector returns the vector clock that the running program gave the event, keyed by
// [Goroutine.Index]. It has none unless the program kept them and r comes from a walk with Live.
func (r Ref) LiveVector() (vector clock.Vector, ok bool) {
	if r.live == nil || !r.live.known {
		return clock.Vector{}, false
	}
	return r.live.vector, true
}

// Differs reports whether the event's live vector is at odds with its edges.
// It must come from a walk with both Vectors and Live.
func (e *Event) Differs() bool {
	if live, ok := e.LiveVector(); ok {
		if !e.HasVector() {
			return false
		}
		order := live.Compare(e.Vector())
		return order != clock.Equal && (order != clock.Before || !e.Goroutine.Process.network.hidesVectors)
	}
	return e.HasVector() && e.live != nil && e.live.unreadable
}

// A liveVector is what an event's Vector note says.
type liveVector struct {
	vector     clock.Vector
	known      bool
	unreadable bool // the note is malformed, or builds on an event that is not a direct cause
}

// A liveReader reads the Vector notes of a goroutine. Each follows its event, so it reads ahead of the walk.
type liveReader struct {
	cursor   *trace.Cursor
	ahead    *trace.Record
	previous *liveVector
}

// readLive fills in e.live, once e has its edges.
func (own *progress) readLive(e *Event) {
	g := e.Goroutine
	if own.notes == nil {
		cursor := g.Process.Trace.Cursor(g.number)
		own.notes = &liveReader{cursor, cursor.Next(), &liveVector{known: e.Seq == 0}}
	}
	l := own.notes
	for l.ahead != nil && (l.ahead.Kind != trace.Vector || l.ahead.Seq <= e.Seq) {
		l.ahead = l.cursor.Next()
	}
	if l.ahead != nil && l.ahead.Seq == e.Seq+1 {
		*e.live = l.decode(e, l.ahead.Payload)
	}
	l.previous = e.live
	if own.events == g.Events {
		own.notes = nil
	}
}

// decode reads a note, which gives the difference from an earlier event's vector; see docs/trace-format.md.
func (l *liveReader) decode(e *Event, payload []byte) liveVector {
	s, base := wire.Scanner{Data: payload}, l.previous
	if len(payload) > 0 {
		if number := s.Number(); number != 0 {
			base = e.directCause(number, s.Number())
		}
	}
	if base == nil || !base.known {
		return liveVector{unreadable: base == nil}
	}
	vector := base.vector
	for number := uint64(0); len(s.Data) > 0; {
		number += s.Number()
		g, increase := e.Goroutine.Process.GoroutineNumbered(number), s.Number()
		if g == nil || s.Failed {
			s.Fail()
			break
		}
		vector = vector.Raise(uint64(g.Index), base.vector.Count(uint64(g.Index))+increase)
	}
	return liveVector{vector.Tick(uint64(e.Goroutine.Index)), !s.Failed, s.Failed}
}

// directCause returns the live vector of an event that has an edge to e, or nil if that event has none.
func (e *Event) directCause(goroutine, seq uint64) *liveVector {
	is := func(r Ref) bool { return r.Exists() && r.Goroutine.number == goroutine && r.Seq == seq }
	if is(e.From) {
		return e.From.live
	}
	for _, cause := range e.After {
		if is(cause) {
			return cause.live
		}
	}
	return nil
}
