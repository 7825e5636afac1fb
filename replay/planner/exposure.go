package planner

import (
	"slices"

	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A jump writes a loop's state all at once. Where other goroutines can reach that
// memory, none may be executed that looked at it while the rounds went by.

// An exposure is what the index says of a lane's loops. It is zero if there is no index.
type exposure struct {
	exposed   []bool   // for each segment: a loop around it changes memory that others may reach
	within    []uint64 // for each segment: up to which Seq it is within a loop whose state the index compared with the others'
	inherited bool     // such a loop started the goroutine
	changing  map[uint64]bool
}

func (c *closure) findExposure(lane int32) {
	l, x := c.lanes[lane], &c.progress[lane].exposure
	x.inherited = l.spawn != none && c.exposes(l.spawn)
	if c.index == nil || len(l.borders) == 1 {
		return
	}
	exposing, last := map[uint64]bool{}, map[uint64]int{}
	x.changing = map[uint64]bool{}
	unknown := map[uint64]bool{} // the loops that may reach more than the index found
	for k := range l.borders {
		b := &l.borders[k]
		at := checkpoint.Point{Goroutine: l.number, Head: b.Head}
		capture := c.index.Captures[at]
		if b.role != checkpointed || capture == nil {
			continue
		}
		// What it changes under a lock may be as before at every checkpoint.
		exposes := capture.Exposed || !exposing[b.Loop] && c.loopAt(b.site).Deep && c.writesShared(l, k-1)
		exposing[b.Loop], x.changing[b.Loop] = exposing[b.Loop] || exposes, x.changing[b.Loop] || capture.Exposed || capture.Fresh
		unknown[b.Loop] = unknown[b.Loop] || c.doubtAt(b, capture) != "" || !c.whole() && c.index.Refusals[at.Whole()].Reason != ""
		last[b.Loop] = k
		if !c.whole() { // the rounds after it are left out too
			last[b.Loop] = len(l.borders)
		}
	}
	exposedUntil, within := 0, uint64(0)
	for k, b := range l.borders {
		if b.role == firstHead {
			if exposing[b.Loop] {
				exposedUntil, c.anyExposed = max(exposedUntil, last[b.Loop]), true
			}
			if !unknown[b.Loop] {
				within = max(within, c.index.Lasts[checkpoint.Point{Goroutine: l.number, Head: b.Head}.Whole()])
			}
		}
		x.exposed, x.within = append(x.exposed, k < exposedUntil), append(x.within, within)
	}
}

// writesShared reports whether a segment takes a lock, or stores in an atomic variable, that other goroutines use too.
func (c *closure) writesShared(l *lane, k int) bool {
	return slices.ContainsFunc(l.events[l.borders[k].at:l.end(k)], func(e event) bool {
		return (e.kind == trace.Lock || e.kind == trace.Store) && e.object >= 0 && c.objects[e.object].shared
	})
}

// broods reports whether goroutines that are running at a checkpoint may be changing the loop's state.
// They are taken not to if it is the same at every checkpoint, and a later one shows that.
func (x *exposure) broods(l *lane, k int) bool {
	loop := l.borders[k].Loop
	return x.changing[loop] || !slices.ContainsFunc(l.borders[k+1:], func(b border) bool { return b.Loop == loop })
}

// exposes reports whether leaving an event out may leave it to a jump to change memory that others can reach.
func (c *closure) exposes(at ref) bool {
	x := &c.progress[at.lane].exposure
	return x.inherited || x.exposed != nil && x.exposed[c.lanes[at.lane].segmentOf(at.index)]
}

func (c *closure) isWithinLoop(at ref) bool {
	l, x := c.lanes[at.lane], &c.progress[at.lane].exposure
	return x.within != nil && l.seq(at.index) < x.within[l.segmentOf(at.index)]
}

// jumpOver returns the lane of the jump that passes over an event, or over the start of its goroutine,
// and the first event that it leaves out. The lane is -1 if the event is left out for another reason.
func (c *closure) jumpOver(at ref) ref {
	for c.progress[at.lane].upTo == nil {
		at = c.lanes[at.lane].spawn
		if at == none || c.has(at) {
			return none
		}
	}
	l, p := c.lanes[at.lane], &c.progress[at.lane]
	k := l.segmentOf(at.index)
	if !c.whole() && !slices.ContainsFunc(p.upTo[k+1:], func(upTo int32) bool { return upTo >= 0 }) {
		return none
	}
	for k > 0 && !p.needs(k-1) {
		k--
	}
	return ref{at.lane, l.borders[k].at}
}

func onlyReads(kind trace.Kind) bool {
	return kind == trace.RLock || kind == trace.RUnlock || kind == trace.Load || kind == trace.Busy
}

// guard adds the events on a lock or an atomic variable that an executed one may see the effect of,
// or whose goroutine's checkpoint may already have the executed one's.
func (c *closure) guard(number int32) {
	if c.index == nil && c.whole() { // only flat state is restored
		return
	}
	events := c.objects[number].events
	next, nextWrite := -1, -1 // executed
	own := map[int32]int{}    // each lane's next executed one
	for i, at := range slices.Backward(events) {
		reads := onlyReads(c.event(at).kind)
		rival := next
		if reads {
			rival = nextWrite
		}
		if !c.has(at) && rival >= 0 && (!c.whole() || c.exposes(at)) {
			jump := c.jumpOver(at)
			if shield, ok := own[jump.lane]; jump == none && !reads || jump != none && c.exposes(at) && (!ok || shield > rival) {
				c.needFor(at, sharesLock, events[rival])
			}
		}
		if c.has(at) {
			next, own[at.lane] = i, i
			if !reads {
				nextWrite = i
			}
		}
	}
	c.guardEarlier(events)
}

const sharesLock = "it shares a lock or an atomic variable with"

// guardEarlier is the part of guard for the executed events that come before one that is left out.
func (c *closure) guardEarlier(events []ref) {
	previous, previousWrite := none, none
	for _, at := range events {
		reads := onlyReads(c.event(at).kind)
		rival := previous
		if reads {
			rival = previousWrite
		}
		if !c.has(at) && rival != none && rival.lane != at.lane && c.exposes(at) {
			if jump := c.jumpOver(at); jump != none && c.event(jump).moment().Compare(c.event(rival).moment()) <= 0 {
				c.needFor(at, sharesLock, rival)
			}
		}
		if c.has(at) {
			if rival != none && rival.lane != at.lane {
				c.tieByLock(rival, at)
				c.tieByLock(at, rival)
			}
			previous = at
			if !reads {
				previousWrite = at
			}
		}
	}
}

// tieByLock notes that a goroutine outside any known loop may have taken a pointer into the state of the one that held a lock next to it.
func (c *closure) tieByLock(holder, other ref) {
	if c.exposes(holder) && !c.isWithinLoop(other) {
		c.tie(holder)
	}
}
