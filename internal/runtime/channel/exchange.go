package channel

import (
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/race"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file does a case at once if it can be done. The case's record is locked.

// A party is one side of an exchange.
type party struct {
	g     *goroutine.G
	value unsafe.Pointer
	site  uint32
	index int32
}

//go:norace
func (w *waiter) party() party { return party{w.parking.g, w.cell.value, w.site, w.index} }

//go:norace
func (c *Case) party(g *goroutine.G) party { return party{g, c.value, c.site, c.index} }

//go:norace
func (c *Case) try(g *goroutine.G) outcome {
	if c.send {
		return c.trySend(g)
	}
	return c.tryReceive(g)
}

//go:norace
func (c *Case) trySend(g *goroutine.G) outcome {
	r, s := c.record, &c.record.State
	if s.receivers.first != nil && s.closedAt == 0 {
		if w := s.claim(&s.receivers, g); w != nil {
			c.element.move(w.cell.value, c.value)
			if race.Enabled {
				c.restateSend(w.parking)
			}
			meet(r, c.party(g), w.party())
			w.parking.serve(w)
			return completed
		}
	}
	result := trySend(c.element, c.channel, c.value)
	if result == completed {
		c.sentNatively(c.party(g))
		if race.Enabled {
			s.takeRoom().Acquire()
		}
	}
	return result
}

// sentNatively logs a send that went into the buffer or to an uninstrumented receiver.
//
//go:norace
func (c *Case) sentNatively(sender party) {
	r, s := c.record, &c.record.State
	length := 0
	if s.capacity > 0 {
		length = len(native(c.channel))
		s.align(length - 1)
	}
	if length == 0 {
		logSend(r, sender, trace.Foreign|s.unsure())
		return
	}
	if s.layout == nil {
		s.layout = layoutOf(c.element.kind())
	}
	extension := logSend(r, sender, s.unsure())
	s.stamps.Push(stamp{r.Order, s.layout.fingerprint(sender.value), extension})
}

//go:norace
func (s *state) unsure() trace.Flags {
	if s.shared {
		return trace.Unsure
	}
	return 0
}

//go:norace
func (c *Case) tryReceive(g *goroutine.G) outcome {
	r, s := c.record, &c.record.State
	s.received = true
	for {
		// A sender that waits on a full buffer is claimed first, or Go would move its value in unobserved.
		var w *waiter
		if s.senders.first != nil && s.closedAt == 0 {
			if w = s.claim(&s.senders, g); w != nil && s.capacity == 0 {
				c.element.move(c.value, w.cell.value)
				if race.Enabled {
					restateRendezvous(w.parking)
				}
				meet(r, w.party(), c.party(g))
				w.parking.serve(w)
				c.open = true
				return completed
			}
			s.disarm()
		}
		var ready bool
		if ready, c.open = c.element.tryReceive(c.channel, c.value); ready {
			c.receivedNatively(g, true)
		}
		if w != nil {
			c.refill(w)
		}
		if ready {
			return completed
		} else if w == nil {
			return notReady
		}
	}
}

// disarm takes the senders that are still queued out of their native selects.
//
//go:norace
func (s *state) disarm() {
	if !s.manyArmed {
		return
	}
	s.manyArmed = false
	for w := s.senders.first; w != nil; w = w.next {
		if s.mayDisarm(w) {
			w.arm(false)
		}
	}
}

// refill does the send of the claimed waiter w, for which a receive has just made room.
//
//go:norace
func (c *Case) refill(w *waiter) {
	p := w.parking
	p.relieve = c.record.State.senders.first != nil
	var sent bool
	if race.Enabled {
		sent = w.fetch()
	} else {
		sent = trySend(w.cell.element, c.channel, w.cell.value) == completed
	}
	if !sent { // uninstrumented code took the room, or closed the channel
		p.serve(nil)
		return
	}
	c.sentNatively(w.party())
	if race.Enabled {
		p.after = c.record.State.takeRoom()
	}
	p.serve(w)
}

// receivedNatively logs a receive that no claim was part of. It came from the
// buffer if buffered is set and the channel has one, and else straight from its sender.
//
//go:norace
func (c *Case) receivedNatively(g *goroutine.G, buffered bool) {
	r, s := c.record, &c.record.State
	event := trace.Record{Kind: trace.Recv, Site: c.site, Value: int64(c.index)}
	var sent stamp
	switch {
	case !c.open:
		event.Flags = trace.Closed
		blameClose(r, &event)
	case s.capacity == 0:
		event.Flags = trace.Foreign | s.unsure()
	default:
		if buffered {
			s.align(len(native(c.channel)) + 1)
			sent = s.stamps.Pop()
		}
		if sent.order == 0 {
			s.shared = true
			event.Flags = s.doubt()
		} else {
			s.shared = s.shared || sent.fingerprint != s.layout.fingerprint(c.value)
			event.Flags, event.Cause = s.unsure(), trace.Ref{Object: r.Number, Order: sent.order}
		}
		if race.Enabled {
			s.giveRoom(race.Release())
		}
	}
	if s.source != nil {
		event = s.source.Explain(g, event, c.value)
	}
	g.Log(&r.Object, &event)
	if courier != nil && sent.order != 0 {
		courier.Received(g, c.value, sent.extension)
	}
}

//go:norace
func logSend(r *record, sender party, flags trace.Flags) Extension {
	r.State.sent = true
	sender.g.Log(&r.Object, &trace.Record{Kind: trace.Send, Flags: flags, Site: sender.site, Value: int64(sender.index)})
	if courier != nil {
		return courier.Sent(sender.g, sender.value)
	}
	return nil
}

// meet logs both halves of a value's passing from hand to hand, so that
// neither is lost if the program ends before the parked party runs again.
//
//go:norace
func meet(r *record, sender, receiver party) {
	var flags trace.Flags
	if r.State.capacity == 0 {
		flags = trace.Direct
		r.Color = max(r.Color, receiver.g.Color) // neither half can be in a cut without the other
	}
	extension := logSend(r, sender, flags)
	receiver.g.Log(&r.Object, &trace.Record{Kind: trace.Recv, Site: receiver.site, Value: int64(receiver.index), Cause: r.Latest().Ref})
	if flags == trace.Direct {
		sender.g.Follow(r.Latest())
	}
	if courier != nil {
		courier.Received(receiver.g, receiver.value, extension)
	}
}
