package vectors

import (
	"unsafe"
	"weak"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/memory"
	"github.com/ddgen/ddgen/logging/trace"
)

// causes holds the events of an object that a later record may still name as its Cause.
// Sends are not among them: they travel with their messages.
type causes struct {
	latest   cause     // the Close, PipeClose, Store, OnceDone or Arm, of which only the latest is ever named
	several  *causeSet // Puts, Signals, Broadcasts and the events of tests
	sleepers uint64    // the waiters of a Cond that nothing has woken yet
	context  *context
	writes   container.Queue[cause] // of a pipe, from the latest that has been read from
}

type cause struct {
	stamp
	order  uint64
	claims uint64 // in a causeSet: how many more records can name it
	expiry uint64 // of a Put: the count of collections at which its pool has dropped it
}

const unlimited = 1<<64 - 1

// keep keeps an event if its kind can be a cause.
//
//go:norace
func (p *objectState) keep(event stamp, r *trace.Record) {
	c := cause{stamp: event, order: r.Order}
	switch r.Kind {
	case trace.Close, trace.Store, trace.OnceDone, trace.Arm:
		p.latest = c
	case trace.PipeWrite:
		p.writes.Push(c)
	case trace.PipeRead:
		for p.writes.Len() > 1 && p.writes.At(0).order < r.Cause.Order {
			p.writes.Drop()
		}
	case trace.PipeClose:
		if r.Value == trace.ShutWrite && p.latest.order == 0 {
			p.latest = c
		}
	case trace.Context:
		p.context = newContext(p.number, c)
	case trace.Cancel:
		if r.Value == 1 && p.context.cancel.Load() == nil {
			cancel := c
			p.context.cancel.Store(&cancel)
		}
	case trace.CondWait:
		p.sleepers++
	case trace.CondWake:
		if r.Flags&trace.Foreign != 0 {
			p.sleepers--
		}
	case trace.Signal, trace.Broadcast:
		c.claims = p.sleepers
		if r.Kind == trace.Signal {
			c.claims = min(c.claims, 1)
		}
		p.sleepers -= c.claims
	case trace.Put:
		c.claims = 1
	case trace.Parallel, trace.TestEnd:
		c.claims = unlimited
	}
	if c.claims > 0 {
		if p.several == nil {
			p.several = new(causeSet)
		}
		p.several.add(c, r.Kind == trace.Put)
	}
}

// find returns the event that a record names as its cause. p is the state of the record's own object, or nil.
//
//go:norace
func (p *objectState) find(ref trace.Ref) stamp {
	switch {
	case p == nil || p.number != ref.Object || p.context != nil:
		return findInContext(ref)
	case p.latest.order == ref.Order:
		return p.latest.stamp
	case p.several != nil:
		return p.several.claim(ref.Order)
	case p.writes.Len() > 0 && p.writes.At(p.writes.Len()-1).order == ref.Order:
		return p.writes.At(p.writes.Len() - 1).stamp
	}
	for i := range p.writes.Len() {
		if write := p.writes.At(i); write.order == ref.Order {
			return write.stamp
		}
	}
	return stamp{}
}

// A causeSet holds causes by their order.
type causeSet struct {
	causes      container.Map[cause]
	collections uint64       // no more than there have been since its first Put
	canary      memory.Watch // dies in the next
}

// poolLife is the count of collections that a pool's item cannot outlive:
// two, and one that was under way or had not been counted when it was put.
const poolLife = 3

//go:norace
func (s *causeSet) add(c cause, pooled bool) {
	c.expiry = unlimited
	if pooled && !gate.Controlled() { // under a controller a pool forgets nothing
		if s.collections == 0 || !s.canary.Alive() {
			s.collections++
			s.canary = memory.WatchHeap(unsafe.Pointer(new(*byte)))
		}
		c.expiry = s.collections + poolLife
	}
	if s.causes.Full() {
		s.causes.Keep(unexpired(s.collections).has)
	}
	s.causes.Put(c.order, &c)
}

type unexpired uint64

//go:norace
func (collections unexpired) has(c *cause) bool { return uint64(collections) < c.expiry }

//go:norace
func (s *causeSet) claim(order uint64) stamp {
	c := s.causes.Get(order)
	if c == nil {
		return stamp{}
	}
	c.claims--
	if c.claims == 0 {
		s.causes.Put(order, nil)
	}
	return c.stamp
}

// A context holds the only causes that the events of other objects name, and that without its lock.
type context struct {
	made   cause
	cancel race.Pointer[cause]
}

// contexts finds each by its object's number, and does not keep it alive.
var (
	contexts      container.Map[weak.Pointer[context]]
	contextsMutex race.SpinLock
)

//go:norace
func newContext(number uint64, made cause) *context {
	c := &context{made: made}
	pointer := weak.Make(c)
	contextsMutex.Lock()
	if contexts.Full() {
		contexts.Keep(isAlive)
	}
	contexts.Put(number, &pointer)
	contextsMutex.Unlock()
	return c
}

//go:norace
func isAlive(pointer *weak.Pointer[context]) bool { return pointer.Value() != nil }

//go:norace
func findInContext(ref trace.Ref) stamp {
	var c *context
	if pointer := contexts.Get(ref.Object); pointer != nil {
		c = pointer.Value()
	}
	if c == nil {
		return stamp{}
	}
	if cancel := c.cancel.Load(); cancel != nil && cancel.order == ref.Order {
		return cancel.stamp
	}
	return c.made.stamp
}
