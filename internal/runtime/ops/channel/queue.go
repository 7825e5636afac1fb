package channel

import "github.com/ddgen/ddgen/internal/runtime/goroutine"

// This file keeps a channel's waiters in line. The channel's record is locked.

// waiters is a queue in order of arrival.
type waiters struct {
	first, last *waiter
	count       int32
	claims      int32 // since uninstrumented code last had its turn
}

// peers returns those who wait for a send, or for a receive.
//
//go:norace
func (s *state) peers(send bool) *waiters {
	if send {
		return &s.receivers
	}
	return &s.senders
}

//go:norace
func (q *waiters) add(w *waiter) {
	w.queue, w.previous, w.next = q, q.last, nil
	if q.last == nil {
		q.first = w
	} else {
		q.last.next = w
	}
	q.last = w
	q.count++
}

//go:norace
func (w *waiter) unlink() {
	q := w.queue
	if q == nil {
		return
	}
	if w.previous == nil {
		q.first = w.next
	} else {
		w.previous.next = w.next
	}
	if w.next == nil {
		q.last = w.previous
	} else {
		w.next.previous = w.previous
	}
	q.count--
	w.queue, w.previous, w.next = nil, nil, nil
}

// claim takes the first waiter that is still waiting out of its native select.
// The caller must then serve it.
//
//go:norace
func (s *state) claim(q *waiters, g *goroutine.G) *waiter {
	for w := q.first; w != nil; {
		next := w.next
		switch {
		case !w.parking.reachableBy(g):
			s.shared = true // they can only meet natively
		case s.refills(w) && w.parking.intercept(), w.parking.seize():
			return w
		default:
			w.unlink()
		}
		w = next
	}
	return nil
}

// refills reports whether w waits only for room in the buffer. A native send then decides its fate in any case.
//
//go:norace
func (s *state) refills(w *waiter) bool {
	return s.capacity > 0 && w.queue == &s.senders && len(w.parking.waiters) == 1
}

// hold takes the armed waiters behind the claimed one out of their native
// selects, so that a native operation cannot meet them, and returns them for [release].
//
// Goroutines stand in the same order in all queues, so two holders never wait for each other.
//
//go:norace
func (s *state) hold(claimed *waiter, g *goroutine.G) (held *parking) {
	for w := claimed.next; w != nil; w = w.next {
		switch p := w.parking; {
		case !w.armed() || p == claimed.parking || p == held: // the cases of one select are neighbours
		case !p.reachableBy(g):
			s.shared = true
		case p.seize():
			p.nextHeld, held = held, p
		}
	}
	return held
}

//go:norace
func release(held *parking) {
	for held != nil {
		p := held
		held, p.nextHeld = p.nextHeld, nil
		p.decide(repark)
	}
}

// claimsPerTurn is how many claims for each waiter may overtake uninstrumented
// code that waits on an unbuffered channel, which only Go's own queue knows of.
const claimsPerTurn = 64

// yieldsToForeign counts a claim, and reports whether it must give way to any uninstrumented waiter.
//
//go:norace
func (q *waiters) yieldsToForeign() bool {
	q.claims++
	if q.claims/claimsPerTurn < q.count {
		return false
	}
	q.claims = 0
	return true
}

// A sender is armed if its case is in its native select. A receive from a full
// buffer lets Go move in the value of any armed sender, unobserved, so an
// instrumented receiver first claims one and disarms the rest. But an
// uninstrumented receiver finds only the armed ones. So the first is always
// armed, and the others are until disarming has cost maxDisarmed wake-ups.
const maxDisarmed = 256

// armsNewSender reports whether w, which is about to join the senders, is to be armed.
//
//go:norace
func (s *state) armsNewSender(w *waiter) bool {
	last := s.senders.last
	if s.capacity == 0 || last == nil {
		return true
	}
	armed := !s.mayDisarm(w) || last.armed() && (s.shared || s.disarmed < maxDisarmed)
	s.manyArmed = s.manyArmed || armed
	return armed
}

// disarm leaves the held senders behind the claimed one out of their next native selects.
//
//go:norace
func (s *state) disarm(claimed *waiter) {
	s.manyArmed = false
	for w := claimed.next; w != nil; w = w.next {
		if !s.mayDisarm(w) {
			s.manyArmed = true
		} else if w.armed() {
			w.setArmed(false)
			s.disarmed = min(s.disarmed+1, maxDisarmed)
		}
	}
}

// mayDisarm reports whether whoever leaves the queue before w will be able to arm it.
//
//go:norace
func (s *state) mayDisarm(w *waiter) bool {
	return w.parking.g.Bubble == 0 || w.parking.g.Bubble == s.bubble
}

// arm adds a waiting sender to its native select.
//
//go:norace
func (w *waiter) arm() {
	if w.armed() {
		return
	}
	w.setArmed(true)
	if w.parking.seize() {
		w.parking.decide(repark)
	}
}

//go:norace
func (w *waiter) armed() bool { return w.unarmed.Load() == 0 }

//go:norace
func (w *waiter) setArmed(armed bool) {
	if armed {
		w.unarmed.Publish(0)
	} else {
		w.unarmed.Publish(1)
	}
}
