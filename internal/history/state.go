package history

import (
	"cmp"
	"slices"
	"sort"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/logging/trace"
)

// A State is what the events so far have made of an object.
type State struct {
	Object   Object
	Sent     uint64 // values
	Received uint64 // values
	Closed   bool   // a channel was closed, a context has ended, or a Once has run
	Closer   Ref    // the Close, Cancel or OnceDone that did it, if that was recorded
	Holder   Ref    // the Lock that holds a mutex, or the Once whose function runs
	Counter  int64  // of a WaitGroup
	Armed    bool   // a ticker runs, or a timer has a firing that nobody has seen yet
	Handed   bool   // a lock has been released by another goroutine than the one that took it
	Inexact  bool   // some of its events are lost or uninstrumented, so the counts may be off

	order       uint64 // of its latest event
	uses, reach uint32 // as in its objectRecord; uses counts down
	polls       uint32 // likewise
	observed    bool
	outcomes    outcomes
	capacity    uint64
	causes      container.Queue[cause] // by order
	room        container.Queue[Ref]   // receives that made room which no send has taken yet
	free        uint64                 // the sends that need no receive to make room
	knowsRoom   bool
	unlock      Ref
	readers     refSet // the RLocks that hold it
	releases    refSet // the RUnlocks since the last Lock, or the Dones of a WaitGroup's round
	waited      bool   // a Wait has returned since the last Done

	firings  int // that a timer still owes
	periodic bool
	scope    *scope // of a context

	// A Cond wakes its waiters in order: those whose ticket is at most woken.
	tickets, woken uint64
}

// A cause is an event that a later record may name.
type cause struct {
	Ref
	order       uint64
	undelivered bool // a message that no receive has claimed
	direct      bool
}

func (s *State) begin(object Object) {
	record := object.record()
	// A program that kept vectors could not foresee uninstrumented code, and its edges must be those that it knew.
	foreseen := record.foreign && !object.process.liveVectors
	*s = State{
		Object: object, Inexact: foreseen || record.declaration == 0,
		uses: record.uses, reach: record.reach, polls: record.polls, observed: record.observed, capacity: object.Capacity(),
		causes: s.causes, room: s.room, // only for their memory
	}
	s.causes.Clear()
	s.room.Clear()
	s.free, s.knowsRoom = s.capacity, s.capacity > 0 && !s.Inexact
}

// Buffered returns how many values wait in a channel.
func (s *State) Buffered() uint64 { return min(s.Sent-min(s.Received, s.Sent), s.capacity) }

// Holders returns the event by which each goroutine holds the object: one Lock or Once, or else each reader's latest RLock.
func (s *State) Holders() []Ref {
	if s.Holder.Exists() {
		return []Ref{s.Holder}
	}
	return s.readers.refs
}

// Final reports whether the event at hand is the last that needs the state.
// The states of objects that goroutines wait for at the end are never final: see [Walk.State].
func (s *State) Final() bool { return s.uses == 1 }

func (s *State) isHeld() bool { return s.Holder.Exists() || len(s.readers.refs) > 0 }

// find returns the object's event of that order, or nil.
func (s *State) find(order uint64) *cause {
	i, found := sort.Find(s.causes.Len(), func(i int) int { return cmp.Compare(order, s.causes.At(i).order) })
	if !found {
		return nil
	}
	return s.causes.At(i)
}

// advance applies an event, and adds to it the edges that follow from the object's order.
func (s *State) advance(e *Event, order uint64, own *progress) {
	if order != s.order+1 {
		s.Inexact, s.knowsRoom = true, false
		if s.order == 0 && s.Object.process.Trace.Horizon != 0 {
			s.resume(e)
		}
		switch e.Kind {
		case trace.Lock, trace.RLock, trace.Wait: // what let it pass may be in the gap
			e.Lost = true
		}
	}
	if order <= s.order {
		e.Lost = true // its place is unknown, and with it what it follows
		return
	}
	s.order = order
	if e.Has(trace.Foreign | trace.Unsure) {
		s.Inexact, s.knowsRoom = true, false
	}
	s.remember(e)
	if e.Has(trace.Panicked) {
		return
	}
	switch s.Object.Class() {
	case trace.ClassTimer:
		s.time(e)
	case trace.ClassContext:
		s.derive(e)
	}
	switch e.Kind {
	case trace.Send, trace.Recv:
		s.communicate(e)
	case trace.Lock, trace.Unlock, trace.RLock, trace.RUnlock:
		s.lock(e)
	case trace.Add, trace.Done, trace.Wait:
		s.count(e)
	case trace.Close, trace.Cancel, trace.OnceDone:
		s.close(e.Ref)
	case trace.Err:
		if len(e.After) > 0 && e.After[len(e.After)-1].Kind == trace.Cancel {
			s.close(e.After[len(e.After)-1])
		}
		s.Closed = s.Closed || e.Has(trace.Expired)
	case trace.Once:
		if e.Value == 1 {
			s.Holder = e.Ref
		}
	case trace.CondWait:
		s.tickets++
		own.ticket = s.tickets
	case trace.Signal:
		s.woken = min(s.woken+1, s.tickets)
	case trace.Broadcast:
		s.woken = s.tickets
	}
}

// remember keeps e if a later event may name it, and forgets what none can reach any more.
func (s *State) remember(e *Event) {
	if s.reach == 0 {
		return
	}
	for s.reach != forever && s.causes.Len() > 0 && s.order-s.causes.At(0).order >= uint64(s.reach) {
		s.causes.Drop()
	}
	switch e.Kind {
	case trace.Recv, trace.Load, trace.Len, trace.Err, trace.Once: // these only observe, and may be very many
	default:
		s.causes.Push(cause{Ref: e.Ref, order: s.order, undelivered: e.IsMessage(), direct: e.Has(trace.Direct)})
	}
}

func (s *State) close(by Ref) {
	if !s.Closed {
		s.Closer = by
	}
	s.Closed, s.Holder = true, Ref{}
}

// communicate counts messages. The kth receive makes the room for send k+capacity.
func (s *State) communicate(e *Event) {
	switch {
	case e.Kind == trace.Send:
		s.Sent++
		switch {
		case !s.knowsRoom:
		case s.free > 0:
			s.free--
		case s.room.Len() > 0:
			e.After = append(e.After, s.room.Pop())
		default:
			s.Inexact, s.knowsRoom = true, false
		}
	case e.Has(trace.Closed):
		s.Closed = true
	default:
		s.Received++
		if s.Received > s.Sent && !s.Inexact {
			s.Inexact, s.knowsRoom = true, false
		}
		if s.knowsRoom {
			s.room.Push(e.Ref)
		}
	}
}

func (s *State) lock(e *Event) {
	switch e.Kind {
	case trace.Unlock:
		s.Handed = s.Handed || s.Holder.Goroutine != e.Goroutine
		s.Holder, s.unlock = Ref{}, e.Ref
		return
	case trace.RUnlock:
		s.readers.remove(e.Goroutine)
		s.releases.add(e.Ref)
		return
	}
	if s.Holder.Exists() || e.Kind == trace.Lock && len(s.readers.refs) > 0 { // its release was not seen
		s.Handed = true
	}
	if s.unlock.Exists() {
		e.After = append(e.After, s.unlock)
	}
	if e.Kind == trace.RLock {
		s.readers.add(e.Ref)
		return
	}
	e.After = append(e.After, s.releases.refs...)
	s.Holder = e.Ref
	s.readers.clear()
	s.releases.clear()
}

// count follows a WaitGroup. The first Done after a Wait begins a new round.
func (s *State) count(e *Event) {
	switch e.Kind {
	case trace.Add:
		s.Counter += e.Value
	case trace.Done:
		s.Counter += e.Value
		if s.waited {
			s.releases.clear()
		}
		s.waited = false
		s.releases.add(e.Ref)
	case trace.Wait:
		s.waited = true
		if dones := slices.Clip(s.releases.refs); len(e.After) == 0 {
			e.After = dones // not copied: at a barrier, every goroutine waits for all
		} else {
			e.After = append(e.After, dones...)
		}
	}
}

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
