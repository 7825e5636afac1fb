package channel

import (
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/epoch"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// A channel is confined if the rewriter has proved that no uninstrumented code can
// get it. Its record then knows all, and its waiters are left unarmed: a goroutine
// that waits only on such channels parks on its debugger alternative alone.
//
// While state.confined holds, the channel is open, none of its waiters is armed, and there is exactly
// one stamp for each value in the buffer. Whatever would break that exposes the channel, for good, under the same lock.

// mayConfine reports whether nothing but the program's own operations will
// use a channel that g makes, and nothing depends on where they wait.
//
//go:norace
func mayConfine(g *goroutine.G) bool {
	return !race.Enabled && knowsHeader && !gate.Controlled() && goroutine.Observers == nil && gate.Installed.Piggyback == nil && g.Bubble == 0
}

// expose ends the confinement of a channel, whose record is locked, and has its waiters wait on it natively.
//
//go:norace
func (s *state) expose() {
	if !s.confined {
		return
	}
	s.confined, s.manyArmed = false, s.senders.count > 1
	for w := s.senders.first; w != nil; w = w.next {
		w.arm()
	}
	for w := s.receivers.first; w != nil; w = w.next {
		w.arm()
	}
}

// serveClosed ends the confinement of a channel that has just been closed, and logs the receives of
// those who waited for nothing else. Each would otherwise wake only to queue for the record's lock.
// They go last, since one that ran on could still complete another case of a select that is not armed yet.
//
//go:norace
func serveClosed(r *record) {
	s := &r.State
	for w := s.senders.first; w != nil; w = w.next {
		w.arm()
	}
	for w := s.receivers.first; w != nil; w = w.next {
		if len(w.parking.waiters) > 1 {
			w.arm()
		}
	}
	for w := s.receivers.first; w != nil; {
		next := w.next
		if p := w.parking; !w.armed() && p.seize() {
			p.g.LogStep(&r.Object, trace.Recv, trace.Closed, w.site, int64(w.index), s.closedAt)
			p.closed = true
			w.serve(true)
		}
		w = next
	}
	s.expose()
}

// tryConfined is tryNatively for a channel whose stamps are known to be in step with its buffer.
//
//go:norace
func (c *Case) tryConfined(g *goroutine.G) outcome {
	r, s := c.record, &c.record.State
	if c.send {
		if s.stamps.Len() == s.capacity {
			return notReady
		}
		(*header)(c.channel).put(c.element, c.value)
		logBuffered(r, g, c.site, c.index)
		return completed
	}
	if s.stamps.Len() == 0 {
		return notReady
	}
	(*header)(c.channel).take(c.element, c.value)
	c.open = true
	logTaken(r, g, c.site, c.index, c.element, c.value)
	return completed
}

// serveLone does c with a peer that waits for nothing but this confined channel. Only the holder of the record's lock can end that
// wait, so the peer need not be seized, nor even have parked yet. As in Go's own channels, it is woken outside the lock; see wakeServed.
//
//go:norace
func (c *Case) serveLone(g *goroutine.G, w *waiter) {
	c.served = w.parking
	switch {
	case c.send:
		c.element.move(w.cell.value, c.value)
		meet(c.record, c.party(g), w.party())
	case c.record.State.capacity == 0:
		c.element.move(c.value, w.cell.value)
		c.open = true
		meet(c.record, w.party(), c.party(g))
	default:
		c.tryConfined(g)
		c.refillConfined(w)
		return
	}
	w.serve(true)
}

// wakeServed wakes the peer that serveLone has served, if there is one. It waits for one that has yet to park.
//
//go:norace
func (c *Case) wakeServed() {
	switch p := c.served; {
	case p == nil:
	case c.send:
		p.debugger <- struct{}{}
	default:
		<-p.debugger
	}
}

// refillConfined is refill for a confined channel.
//
//go:norace
func (c *Case) refillConfined(w *waiter) {
	(*header)(c.channel).put(w.cell.element, w.cell.value)
	logBuffered(c.record, w.parking.g, w.site, w.index)
	w.serve(true)
}

// logBuffered logs a send that went into the buffer of a confined channel.
//
//go:norace
func logBuffered(r *record, sender *goroutine.G, at uint32, index int32) {
	sender.LogStep(&r.Object, trace.Send, 0, at, int64(index), 0)
	added := r.State.stamps.Extend()
	added.order, added.interval = r.Order, epoch.Sent(sender, at)
}

// logTaken logs a receive of value from the buffer of a confined channel.
//
//go:norace
func logTaken(r *record, receiver *goroutine.G, at uint32, index int32, element Element, value unsafe.Pointer) {
	sent := r.State.stamps.At(0)
	if epoch.Picks(receiver, at, sent.interval) {
		epoch.Log(receiver, at, element.kind(), value, Number)
	}
	receiver.LogStep(&r.Object, trace.Recv, 0, at, int64(index), sent.order)
	r.State.stamps.Drop()
}
