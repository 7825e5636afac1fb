package channel

import (
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/epoch"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file does a case at once if it can be done. The case's record is locked.

// A party is one side of an exchange.
type party struct {
	g       *goroutine.G
	value   unsafe.Pointer
	element *Element
	site    uint32
	index   int32
	parked  bool
}

//go:norace
func (w *waiter) party() party {
	return party{w.parking.g, w.cell.value, &w.cell.element, w.site, w.index, true}
}

//go:norace
func (c *Case) party(g *goroutine.G) party {
	return party{g, c.value, &c.element, c.site, c.index, false}
}

// try does c with a waiting peer if there is one, and otherwise on the channel itself.
//
//go:norace
func (c *Case) try(g *goroutine.G) outcome {
	s := &c.record.State
	if s.confined && g.Bubble != 0 { // its debugger alternative is out of others' reach
		s.expose()
	}
	peers := s.peers(c.send)
	if w := peers.first; w != nil && s.confined && len(w.parking.waiters) == 1 {
		c.serveLone(g, w)
		return completed
	} else if w != nil && s.closedAt == 0 {
		if result := c.tryWaiters(g, peers); result != notReady {
			return result
		}
	}
	if s.confined {
		return c.tryConfined(g)
	}
	return c.tryNatively(g)
}

// tryWaiters does c with the first of peers that can be claimed.
//
//go:norace
func (c *Case) tryWaiters(g *goroutine.G, peers *waiters) outcome {
	s := &c.record.State
	if s.capacity > 0 && !c.send {
		return c.receiveAndRefill(g)
	}
	w := s.claim(peers, g)
	if w == nil {
		return notReady
	}
	if s.capacity == 0 && !s.confined && peers.yieldsToForeign() {
		held := s.hold(w, g)
		result := c.tryNatively(g)
		release(held)
		if result != notReady {
			w.parking.decide(repark)
			return result
		}
	}
	if c.send {
		c.element.move(w.cell.value, c.value)
		if race.Enabled {
			c.restateSend(w.parking)
		}
		meet(c.record, c.party(g), w.party())
	} else {
		c.element.move(c.value, w.cell.value)
		c.open = true
		if race.Enabled {
			restateRendezvous(w.parking)
		}
		meet(c.record, w.party(), c.party(g))
	}
	w.serve(true)
	return completed
}

//go:norace
func (c *Case) tryNatively(g *goroutine.G) outcome {
	if !c.send {
		var ready bool
		ready, c.open = c.element.tryReceive(c.channel, c.value)
		if !ready {
			return notReady
		}
		c.receivedNatively(g, true)
		return completed
	}
	result := trySend(c.element, c.channel, c.value)
	if result == completed {
		c.sentNatively(c.party(g))
		if race.Enabled {
			c.record.State.takeRoom().Acquire()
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
	if s.layout == nil && !s.trusted {
		s.layout = layoutOf(c.element.kind())
	}
	interval, extra := logSend(r, sender, s.unsure())
	s.stamps.Push(stamp{r.Order, s.fingerprint(sender.value), interval, extra})
}

//go:norace
func (s *state) unsure() trace.Flags {
	if s.shared {
		return trace.Unsure
	}
	return 0
}

// receiveAndRefill receives from a buffer on which senders wait. It claims the
// first of them beforehand, or Go would move its value in unobserved.
//
//go:norace
func (c *Case) receiveAndRefill(g *goroutine.G) outcome {
	s := &c.record.State
	for !s.contested || len(native(c.channel)) == 0 {
		w := s.claim(&s.senders, g)
		if w == nil {
			break
		}
		if s.confined {
			c.tryConfined(g)
			c.refillConfined(w)
			return completed
		}
		var held *parking
		if s.manyArmed {
			held = s.hold(w, g)
			s.disarm(w)
		}
		result := c.tryNatively(g)
		c.refill(w)
		release(held)
		if result == completed {
			return completed
		}
	}
	return notReady
}

// refill does the send of the claimed waiter w, for which a receive has just made room.
//
//go:norace
func (c *Case) refill(w *waiter) {
	s, p := &c.record.State, w.parking
	p.armsNext = w.next != nil
	var sent bool
	if race.Enabled {
		sent = w.fetch()
	} else {
		sent = trySend(w.cell.element, c.channel, w.cell.value) == completed
	}
	if !sent { // uninstrumented code took the room, as it would after every claim, or closed the channel
		s.shared, s.contested = true, true
	} else {
		c.sentNatively(w.party())
		if race.Enabled {
			p.after = s.takeRoom()
		}
	}
	w.serve(sent)
}

// receivedNatively logs a receive that no claim was part of. It came from the
// buffer if buffered is set and the channel has one, and else straight from its sender.
//
//go:norace
func (c *Case) receivedNatively(g *goroutine.G, buffered bool) {
	r, s := c.record, &c.record.State
	var flags trace.Flags
	var sent stamp
	cause := s.closedAt
	switch {
	case !c.open:
		flags = trace.Closed
		if cause == 0 {
			flags |= trace.Foreign
		}
	case s.capacity == 0:
		flags, cause = trace.Foreign|s.unsure(), 0
	default:
		if buffered {
			s.align(len(native(c.channel)) + 1)
			sent = s.stamps.Pop()
		}
		cause = sent.order
		if cause == 0 {
			s.shared = true
			flags = s.doubt()
		} else {
			s.shared = s.shared || sent.fingerprint != s.fingerprint(c.value)
			flags = s.unsure()
			if epoch.Picks(g, c.site, sent.interval) {
				logMessage(c.party(g))
			}
		}
		if race.Enabled {
			s.giveRoom(race.Release())
		}
	}
	if s.source != nil {
		c.logExplained(g, flags, cause)
	} else {
		g.LogStep(&r.Object, trace.Recv, flags, c.site, int64(c.index), cause)
	}
	if gate.Installed.Piggyback != nil && sent.order != 0 {
		gate.Installed.Piggyback.Received(g, c.value, sent.extra)
	}
}

// logExplained logs a receive from a channel that has a source.
//
//go:norace
func (c *Case) logExplained(g *goroutine.G, flags trace.Flags, cause uint64) {
	event := trace.Record{Kind: trace.Recv, Flags: flags, Site: c.site, Value: int64(c.index)}
	if cause != 0 {
		event.Cause = trace.Ref{Object: c.record.Number, Order: cause}
	}
	event = c.record.State.source.Explain(g, event, c.value)
	g.Log(&c.record.Object, &event)
}

// logSend returns the interval that goes with the message, and what the [gate.Piggyback] sends along, if there is one.
//
//go:norace
func logSend(r *record, sender party, flags trace.Flags) (interval logging.Interval, extra any) {
	r.State.sent = true
	if goroutine.Observers != nil && (!race.Enabled || !sender.parked || r.State.capacity == 0) { // or else runDelegated has announced it
		announce(sender)
	}
	sender.g.LogStep(&r.Object, trace.Send, flags, sender.site, int64(sender.index), 0)
	interval = epoch.Sent(sender.g, sender.site)
	if gate.Installed.Piggyback != nil {
		extra = gate.Installed.Piggyback.Sent(sender.g, sender.value)
	}
	return interval, extra
}

//go:norace
func logMessage(receiver party) {
	epoch.Log(receiver.g, receiver.site, (*receiver.element).kind(), receiver.value, Number)
}

//go:norace
func announce(sender party) {
	for _, observer := range goroutine.Observers {
		observer.Sending(sender.g, (*sender.element).kind(), sender.value)
	}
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
		for _, observer := range goroutine.Observers {
			observer.Meeting(receiver.g, &r.Object)
		}
	}
	interval, extra := logSend(r, sender, flags)
	if epoch.Picks(receiver.g, receiver.site, interval) {
		logMessage(receiver)
	}
	receiver.g.LogStep(&r.Object, trace.Recv, 0, receiver.site, int64(receiver.index), r.Order)
	if flags == trace.Direct {
		sender.g.Follow(r.Latest())
	}
	if gate.Installed.Piggyback != nil {
		gate.Installed.Piggyback.Received(receiver.g, receiver.value, extra)
	}
}
