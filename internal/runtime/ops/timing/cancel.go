package timing

import (
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/memory"
	"github.com/ddgen/ddgen/logging/trace"
)

// Cancel logs a call of the context's cancel function, and makes it.
//
//go:norace
func (s *Scope) Cancel(ctx Context, cancel func()) { s.cancelAt(s.site, ctx, cancel) }

//go:norace
func (s *Scope) cancelAt(at site.Text, ctx Context, cancel func()) {
	g := gate.Current(at)
	recorded := gate.Before(g, trace.Cancel, at, s.object)
	var overtakenBy uint64
	switch {
	case recorded != nil && recorded.Value == 0:
		awaitEnd(g, ctx, recorded)
	case recorded != nil:
		expireBelow(recorded.Object)
		overtakenBy = gate.Script().ExpiredBy(recorded.Object)
	case !gate.Installed.Serial && quietErr(ctx) == nil && s.takeTurn():
		defer s.cancelling.Store(0)
		s.awaitAncestors(ctx)
	}
	var err error
	if overtakenBy == 0 {
		err = quietErr(ctx)
	}
	s.logCancel(g, at, err)
	if s.alarm != nil {
		gate.Installed.Clock.Clear(s.alarm)
	}
	if overtakenBy != 0 {
		letExpire(g, overtakenBy)
		<-ctx.Done()
	}
	cancel()
	s.trigger.pinned = nil
	if err == nil {
		s.noteExpiry(g)
	}
	gate.After(g)
}

// noteExpiry says which deadline has ended the context, if one has.
//
//go:norace
func (s *Scope) noteExpiry(g *goroutine.G) {
	if s.nearestTimed() == nil || s.isTimeoutPassedOn() {
		return
	}
	if ctx := s.context(); ctx != nil && isTimeout(quietErr(ctx)) {
		g.Note(&trace.Record{Kind: trace.Expiry, Value: int64(s.expiredBy().object.Number)})
	}
}

// logCancel is given the error that the context had before the call.
//
//go:norace
func (s *Scope) logCancel(g *goroutine.G, at site.Text, err error) {
	event := trace.Record{Kind: trace.Cancel, Site: goroutine.Site(at)}
	s.object.Lock()
	defer s.object.Unlock()
	if err != nil {
		event = s.explain(g, event, err)
	} else {
		event.Value = 1
	}
	g.Log(s.object, &event)
	if stamp := s.object.Latest(); err == nil && s.cancel.Load() == nil {
		s.cancel.Store(&stamp)
	}
}

// patience is how many times a cancel pauses for another goroutine. It must give up in
// the end, since package context calls the program's own contexts, which may block.
const patience = 1000

// takeTurn lets one cancel at a time into a tree of contexts, so that the one that is logged as
// ending a context is the one whose cause it gets. It reports whether the caller has the turn,
// which it must then give up by storing 0. One that gives up waiting goes on without it, and only that attribution is at risk.
//
//go:norace
func (s *Scope) takeTurn() bool {
	for tries := range patience {
		if s.cancelling.CompareAndSwap(0, 1) {
			return true
		}
		race.Pause(tries)
	}
	return false
}

// awaitAncestors lets a deadline that is on its way down the tree arrive.
//
//go:norace
func (s *Scope) awaitAncestors(ctx Context) {
	for timed := s.parent.nearestTimed(); timed != nil; timed = timed.parent.nearestTimed() {
		above := timed.context()
		for tries := 0; above != nil && tries < patience && quietErr(above) != nil && quietErr(ctx) == nil; tries++ {
			race.Pause(tries)
		}
	}
}

// nearestTimed returns the context whose deadline s has, or nil.
//
//go:norace
func (s *Scope) nearestTimed() *Scope {
	for s != nil && !s.timed {
		s = s.parent
	}
	return s
}

// expiredBy returns the context whose deadline has ended s, or nil. That is the
// nearest with one, unless an ancestor's came so soon after that its cause got there first.
//
//go:norace
func (s *Scope) expiredBy() *Scope {
	timed := s.nearestTimed()
	if timed == nil {
		return nil
	}
	for cause := timed.ownCause(); cause != nil; {
		above := timed.parent.nearestTimed()
		if above == nil || above.ownCause() != cause {
			break
		}
		timed = above
	}
	return timed
}

// ownCause identifies the cause of a context that has ended, or is nil if that is only its error.
//
//go:norace
func (s *Scope) ownCause() unsafe.Pointer {
	ctx := s.context()
	if ctx == nil {
		return nil
	}
	err := quietErr(ctx)
	if err == nil {
		return nil
	}
	// An error may be of a type that cannot be compared, so this compares the words of interfaces.
	cause := *field[error](ctx, "cause")
	if reflect.TypeOf(cause) == reflect.TypeOf(err) && memory.DataWord(cause) == memory.DataWord(err) {
		return nil
	}
	return memory.DataWord(cause)
}
