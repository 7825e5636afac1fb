package replay

import (
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/logging/trace"
)

// A condition is something that a goroutine waits for, or a set of such.
// They are met one after another, lowest first, and one that has been met is not looked at again.
type condition uint8

const (
	frontierPassed   condition = 1 << iota // on a route, all goroutines have come to everything earlier
	eraCome                                // the era of its event has begun
	turnCome                               // the events before its own on the object have been replayed
	descendantsEnded                       // the contexts that ended before the one that it cancels have done so
	exitWon                                // only exits are left, and its own is the one that the process took
	othersDone                             // all events have been replayed, or Relent has let it go
	deadlockDue                            // all that is left is the deadlock in which it was blocked
)

// Ready reports whether g may go on. If it may not, State says why, and the
// driver must not ask again until [Replay.NextWoken] has returned g.
//
//go:norace
func (g *Goroutine) Ready() bool {
	for g.unmet != 0 {
		first := g.unmet & -g.unmet
		if !g.meets(first) {
			onlyInBubbles := first == turnCome && !g.replay.Script.objects[g.next.Object].outsideBubbles
			g.waiting, g.Durable = true, g.bubble != 0 && g.block.durable && (onlyInBubbles || first == deadlockDue)
			return false
		}
		g.unmet &^= first
	}
	if g.whenReady != "" {
		g.State, g.whenReady = g.whenReady, ""
	}
	if g.Ended {
		g.replay.goroutines[g.Number] = nil
	}
	return true
}

// meets reports whether a condition holds for g. If not, it sees to it that g is woken when that changes.
// Where g must be entered in a list only once, its State tells whether it has been.
//
//go:norace
func (g *Goroutine) meets(c condition) bool {
	r, next := g.replay, &g.next
	switch c {
	case frontierPassed:
		if g.State != Following {
			g.State = Following
			r.route.frontier.await(g)
		}
		return !g.part.awaiting
	case eraCome:
		if r.era >= next.Era || r.abandoned {
			return true
		}
		if g.State != Sleeping {
			g.State, g.nextSleeper = Sleeping, r.sleepers.Get(next.Era)
			r.sleepers.Put(next.Era, g)
		}
	case turnCome:
		if r.objects[next.Object].done >= turn(next) {
			return true
		}
		g.State = Queued
		r.queued.Put(eventKey(next.Object, next.Order), g)
	case descendantsEnded:
		if r.MayEnd(next.Object) {
			return true
		}
		g.State = Cancelling
		r.cancellers.Put(next.Object, g)
	case exitWon:
		if g.State != Exiting {
			g.State, r.exiting = Exiting, race.Append(r.exiting, g)
			r.completeIfDone(g)
		}
		return r.over && r.firstToExit() == g
	case othersDone:
		return r.over || g.State != Exiting
	case deadlockDue:
		// A reader may have been blocked only by a waiting writer, and could get ahead of that now. So it never goes on.
		return g.State == Blocked && g.Kind != trace.RLock && r.Script.Ending == Deadlocked && r.remaining <= 0
	}
	return false
}

// wake has the driver wake g if it waits. It reports false if g waits durably, and by is nil or outside g's bubble.
//
//go:norace
func (g *Goroutine) wake(by *Goroutine) bool {
	if !g.waiting {
		return true
	}
	if g.Durable && (by == nil || by.bubble != g.bubble) {
		return false
	}
	g.waiting = false
	g.replay.woken.Push(g)
	return true
}

// passTurn counts g's event on its object. It wakes the goroutine that has the next, and the one after if that begins with it.
//
//go:norace
func (g *Goroutine) passTurn() *Divergence {
	r, object := g.replay, g.next.Object
	done := r.route.pastGap(object, g.next.Order)
	r.objects[object].done = done
	for order := done + 1; order <= done+2; order++ {
		if other := r.queued.Get(eventKey(object, order)); other != nil && turn(&other.next) <= done {
			r.queued.Put(eventKey(object, order), nil)
			if !other.wake(g) {
				return other.diverge("it shares this object with another synctest bubble, which a replay cannot order")
			}
		}
	}
	return nil
}

// MayEnd reports whether a context may end, because no event that is still to come needs it alive.
//
//go:norace
func (r *Replay) MayEnd(context uint64) bool { return r.objects[context].outlives <= 0 }

// releaseAncestors counts g's event on a context as replayed, now that it has taken effect.
//
//go:norace
func (g *Goroutine) releaseAncestors() {
	r, facts := g.replay, g.replay.Script.objects
	for above := facts[g.outlived.context].parent; above != 0; above = facts[above].parent {
		r.objects[above].outlives--
		if canceller := r.cancellers.Get(above); canceller != nil && r.MayEnd(above) {
			r.cancellers.Put(above, nil)
			canceller.wake(g)
		}
	}
	g.outlived.context = 0
	r.countStep(g.outlived.era, g)
}

// firstToExit returns, of the goroutines that raced to end the process, the one whose
// exit status the process had. If that was not recorded, it is the one that came first.
//
//go:norace
func (r *Replay) firstToExit() *Goroutine {
	first, exit := r.exiting[0], r.file.Exit
	for _, g := range r.exiting {
		if exit != nil && g.next.Value == int64(exit.Status) || exit == nil && g.next.Time < first.next.Time {
			first = g
		}
	}
	return first
}
