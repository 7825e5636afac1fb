package timing

import (
	"reflect"
	"time"
	"unsafe"
	"weak"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// A Context is a context.Context. The runtime does not import that package, which a program may do without.
type Context interface {
	Deadline() (time.Time, bool)
	Done() <-chan struct{}
	Err() error
	Value(key any) any
}

// A Scope is the record of a context that can be cancelled.
// It refers to that context only weakly, since the context's channel leads back to it.
//
// Derive sets its fields before the context is published, and they are then read without a lock. The exceptions are
// cancel, which is stored once under the object's lock, and trigger.pinned, which is only ever set to nil again.
// self and kind are the address and the type of one of package context's structs, from which context rebuilds the interface.
type Scope struct {
	object     *object.Object
	linking    race.Mutex // guards the attaching of object to the channel
	site       site.Text
	parent     *Scope
	cancelling *race.Uint64 // shared by a whole tree of contexts; see takeTurn
	self       weak.Pointer[byte]
	kind       reflect.Type
	made       object.Stamp
	timed      bool                       // it has a deadline of its own
	cancel     race.Pointer[object.Stamp] // of the Cancel that ended it
	trigger    trigger                    // where time is not real
	alarm      *gate.Alarm
	passedOn   race.Uint64 // 1 once its [ownParent] has timed out
	recorded   uint64      // its number in the recording, if a replay holds its deadline
}

// A Deadline is when a new context is to expire: at a time, or after a timeout.
type Deadline struct {
	At      *time.Time
	Timeout time.Duration
}

// Derive makes a context from parent by calling derive, which must apply
// deadline unless that is nil. If derive is told to postpone, it must apply one a century away instead.
// The result is nil if the context needs no record.
//
//go:norace
func Derive(at site.Text, parent Context, deadline *Deadline, derive func(parent Context, postpone bool) Context) *Scope {
	if parent == nil {
		derive(parent, false)
		return nil
	}
	g := gate.Current(at)
	held := deadline != nil && g.Bubble == 0 && (gate.Installed.Clock != nil || gate.Installed.Recording != nil)
	// Package context calls the parent, and the parent's methods may have events of their own.
	inherited, inherits := time.Time{}, false
	if deadline != nil {
		inherited, inherits = parent.Deadline()
	}
	parentDone := parent.Done()
	own := newOwnParent(parent, parentDone, derive)
	if own != nil && deadline != nil && deadline.At != nil && deadline.At.Equal(inherited) {
		inherits = false // the child has a timer too, which may be first
	}
	ctx := derive(shownAs(parent, own, held), held)
	s := &Scope{site: at, kind: reflect.TypeOf(ctx).Elem()}
	if own != nil {
		own.restore(ctx)
	} else {
		s.parent = scopeOf(parent, parentDone)
	}
	s.self = weak.Make((*byte)(reflect.ValueOf(ctx).UnsafePointer()))
	if s.parent != nil {
		s.cancelling = s.parent.cancelling
	} else {
		s.cancelling = new(race.Uint64)
	}
	recorded := gate.Before(g, trace.Context, at, nil)
	event := trace.Record{Kind: trace.Context, Site: goroutine.Site(at)}
	if held {
		s.hold(ctx, recorded, *deadline, inherited, inherits)
	}
	if recorded != nil && replay.BornDead(recorded) {
		awaitEnd(g, ctx, recorded)
	}
	if deadline != nil {
		due, _ := ctx.Deadline()
		event.Payload, s.timed = encodeTime(g, due), !inherits || due.Before(inherited)
		event.Value = remaining(s.timed, due, recorded, clockOf(g))
	}
	s.object = channel.Reserve(g, object.Declaration{Class: trace.ClassContext, Site: at, Made: true}, s)
	switch err := quietErr(ctx); {
	case err != nil:
		event = s.explain(g, event, err)
	case s.parent != nil:
		g.Follow(s.parent.made)
		event.Cause = s.parent.made.Ref
	case parentDone != nil && own == nil:
		event.Flags = trace.Foreign
	}
	s.object.Lock()
	g.Log(s.object, &event)
	s.made = s.object.Latest()
	s.object.Unlock()
	if event.Flags&trace.Expired != 0 && event.Cause.Object == 0 && s.timed && s.parent != nil {
		g.Note(&trace.Record{Kind: trace.Expiry, Value: int64(s.object.Number), Cause: s.parent.made.Ref})
	}
	scopes.Obtain(reflect.ValueOf(ctx).UnsafePointer(), nil, object.Declaration{}, s)
	gate.After(g)
	if own != nil {
		own.watch(s, ctx)
	}
	return s
}

// shownAs returns the parent that package context is given. own may be nil.
func shownAs(parent Context, own *ownParent, held bool) Context {
	switch {
	case own != nil:
		own.timeless = held
		return own
	case held:
		return timeless{parent}
	}
	return parent
}

// remaining is a Context event's Value: the nanoseconds until its own deadline, or 0 if it has none.
func remaining(timed bool, due time.Time, recorded *trace.Record, clock gate.Clock) int64 {
	switch {
	case recorded != nil:
		return recorded.Value
	case !timed:
		return 0
	case clock != nil:
		return max(1, int64(due.Sub(clock.Now())))
	}
	return max(1, int64(time.Until(due)))
}

// quietErr asks one of package context's own contexts, without ordering anything for the race detector.
func quietErr(ctx Context) error {
	race.Disable()
	defer race.Enable()
	return ctx.Err()
}

func isTimeout(err error) bool {
	timeout, ok := err.(interface{ Timeout() bool }) // a context's error is never wrapped
	return ok && timeout.Timeout()
}

// explain returns r, which saw the context end with err, with the event that brought that about.
//
//go:norace
func (s *Scope) explain(g *goroutine.G, r trace.Record, err error) trace.Record {
	expired := isTimeout(err) && !s.isTimeoutPassedOn()
	r.Flags |= trace.Foreign
	if expired {
		r.Flags |= trace.Expired
		passTime(g)
		s = s.expiredBy()
	}
	for ; s != nil; s = s.parent {
		cause := s.cancel.Load()
		if expired && s.timed {
			cause = &s.made
		} else if expired || cause == nil {
			continue
		}
		g.Follow(*cause)
		r.Flags, r.Cause = r.Flags&^trace.Foreign, cause.Ref
		break
	}
	return r
}

// Explain implements [channel.Source].
//
//go:norace
func (s *Scope) Explain(g *goroutine.G, r trace.Record, _ unsafe.Pointer) trace.Record {
	if ctx := s.context(); ctx != nil {
		return s.explain(g, r, quietErr(ctx))
	}
	return s.explain(g, r, nil)
}

// context returns nil once the context has been collected.
//
//go:norace
func (s *Scope) context() Context {
	self := s.self.Value()
	if self == nil {
		return nil
	}
	return reflect.NewAt(s.kind, unsafe.Pointer(self)).Interface().(Context)
}

// Reproduce implements [channel.Source].
func (s *Scope) Reproduce(g *goroutine.G, r *trace.Record, _ unsafe.Pointer) bool {
	expire(g, r)
	return false
}

// Err stands in for ctx.Err and for context.Cause: it returns what ask does.
//
//go:norace
func Err(at site.Text, ctx Context, ask func() error) error {
	answer := ask() // first, as it may have events of its own
	g := gate.Current(at)
	if recorded := gate.Before(g, trace.Err, at, nil); recorded != nil && recorded.Value == 0 {
		answer = nil
	} else if recorded != nil && answer == nil {
		awaitEnd(g, ctx, recorded)
		answer = ask()
	} else if answer == nil && gate.Installed.Clock != nil { // others may have run meanwhile
		answer = ask()
	}
	if answer == nil {
		logAlive(g, at, ctx)
		gate.After(g)
		return nil
	}
	event := trace.Record{Kind: trace.Err, Value: 1}
	if s := scopeOf(ctx, ctx.Done()); s != nil {
		event = s.Explain(g, event, nil)
	} else {
		event.Flags = trace.Foreign
	}
	gate.Log(g, at, nil, &event)
	gate.After(g)
	return answer
}

// awaitEnd waits in a replay until ctx has ended, as it had by the recorded event.
func awaitEnd(g *goroutine.G, ctx Context, recorded *trace.Record) {
	expire(g, recorded)
	if done := ctx.Done(); done != nil {
		<-done
	}
}
