package findings

import (
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A wait for a connection's other end, or for a pool, can also be ended from the side: by whoever closes
// the connection, writes to it later, or cancels the waiter's context. This file says who might.

// awaitsOutside reports whether g goes on only if something comes from outside: a connection, bytes or a signal.
func awaitsOutside(g *history.Goroutine) bool {
	if waitsTo(g, trace.NetAccept) || slices.ContainsFunc(wantsOf(g), awaitsSignal) {
		return true
	}
	want := socketWant(g)
	s := want.Object.Socket()
	if s == nil || want.Kind == trace.NetRead && s.Peer != nil && (s.Peer.Shut || s.Peer.InFlight() > 0) {
		return false
	}
	return g.Block.Sleep == 0 || !waitsForUser(g)
}

// isAmong reports whether o is an awaited object, and in a set of them.
func (w *waits) isAmong(o history.Object, set objectSet) bool {
	if w == nil {
		return false
	}
	object := w.awaited[o]
	return object != nil && object.bit >= 0 && set.has(object.bit)
}

// timersReach returns the objects that the user's pending AfterFuncs may hold.
func (p *process) timersReach() objectSet { return p.byTimers }

// unpromptedReach returns the objects that the user's code may yet use if nothing more comes from outside.
func (p *process) unpromptedReach() objectSet { return p.unprompted }

// timerMayCancel reports whether a pending AfterFunc of the user's may cancel a context that g waits for, which is as good as a deadline.
func (p *process) timerMayCancel(g *history.Goroutine) bool {
	return slices.ContainsFunc(wantsOf(g), func(want history.Want) bool {
		o := want.Object
		if !o.Exists() || o.Class() != trace.ClassContext || p.waits.awaited[o] == nil {
			return false
		}
		if p.waits.awaited[o].belowUser { // nothing tells who holds the one above
			return p.timedTests[nil] || p.timedTests[p.topLevelTest(g)]
		}
		return makerOf(o) == byUser && p.waits.isAmong(o, p.byTimers)
	})
}

// noteTimers sums up the user's pending AfterFuncs.
func (p *process) noteTimers() {
	if p.waits == nil {
		return
	}
	p.timedTests = map[*history.Goroutine]bool{}
	for _, pending := range p.waits.callbacks {
		if !pending.armed.Site.Library {
			p.byTimers.merge(pending.mayHold)
			p.timedTests[p.topLevelTest(pending.armed.Goroutine)] = true
		}
	}
}

// mayInterrupt reports whether g's wait could be ended by one that holds the objects which reach returns for a process.
func (c *crossProcess) mayInterrupt(g *history.Goroutine, wait *crossWait, reach func(*process) objectSet) bool {
	holds := func(o history.Object) bool {
		p := c.processOf[o.Process()]
		return p.waits.isAmong(o, reach(p))
	}
	switch s := wait.socket; {
	case s == nil:
	case !wait.relays:
		return holds(s.Object) || holds(s.Peer.Object)
	case s.Object.Site().HasUserFrame() && holds(s.Object): // one that a library dialed in the background is not the user's to close
		return true
	}
	p := c.processOf[g.Process]
	if lent := p.loans.awaitedBy(g); len(lent) > 0 {
		held := reach(p)
		return slices.ContainsFunc(lent, func(l *loan) bool { return held.has(l.bit) })
	}
	return slices.ContainsFunc(g.Block.Wants, func(want history.Want) bool {
		_, hasCounterpart := counterparts[want.Kind]
		return hasCounterpart && want.Object.Exists() && makerOf(want.Object) == byUser && holds(want.Object)
	})
}
