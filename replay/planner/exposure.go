package planner

import (
	"slices"

	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A jump writes a loop's state all at once. Where other goroutines can reach that
// memory, none may be executed that looked at it while the rounds went by.

// An exposure is what the index says of a goroutine's loops. It is zero if there is no index.
type exposure struct {
	exposed   []bool   // for each segment: a loop around it changes memory that others may reach
	within    []uint64 // for each segment: up to which Seq it is within a loop whose state the index compared with the others'
	inherited bool     // such a loop started the goroutine
	changing  map[uint64]bool
}

func (c *closure) findExposure(i int) {
	g, x := &c.goroutines[i], &c.progress[i].exposure
	spawn := c.graph.Spawn(i)
	x.inherited = spawn != none && c.exposes(spawn)
	if c.index == nil || len(g.borders) == 1 {
		return
	}
	exposing, last := map[uint64]bool{}, map[uint64]int{}
	x.changing = map[uint64]bool{}
	unknown := map[uint64]bool{} // the loops that may reach more than the index found
	for k := range g.borders {
		b := &g.borders[k]
		at := checkpoint.Point{Goroutine: g.number, Head: b.Head}
		capture := c.index.Captures[at]
		if b.role != checkpointed || capture == nil {
			continue
		}
		// What it changes under a lock may be as before at every checkpoint.
		exposes := capture.Exposed || !exposing[b.Loop] && c.loopAt(b.site).Deep && c.writesShared(g, k-1)
		exposing[b.Loop], x.changing[b.Loop] = exposing[b.Loop] || exposes, x.changing[b.Loop] || capture.Exposed || capture.Fresh
		unknown[b.Loop] = unknown[b.Loop] || c.doubtAt(b, capture) != "" || !c.whole() && c.index.Refusals[at.Whole()].Reason != ""
		last[b.Loop] = k
		if !c.whole() { // the rounds after it are left out too
			last[b.Loop] = len(g.borders)
		}
	}
	exposedUntil, within := 0, uint64(0)
	for k, b := range g.borders {
		if b.role == firstHead {
			if exposing[b.Loop] {
				exposedUntil, c.anyExposed = max(exposedUntil, last[b.Loop]), true
			}
			if !unknown[b.Loop] {
				within = max(within, c.index.Lasts[checkpoint.Point{Goroutine: g.number, Head: b.Head}.Whole()])
			}
		}
		x.exposed, x.within = append(x.exposed, k < exposedUntil), append(x.within, within)
	}
}

// writesShared reports whether a segment takes a lock, or stores in an atomic variable, that other goroutines use too.
func (c *closure) writesShared(g *goroutine, k int) bool {
	return slices.ContainsFunc(g.events[g.borders[k].at:g.end(k)], func(n node) bool {
		kind := c.kind(n)
		return (kind == trace.Lock || kind == trace.Store) && !c.isVouchedFor(n) && c.isShared(c.graph.ObjectOf(n))
	})
}

// isShared reports whether several goroutines use an object.
func (c *closure) isShared(object int) bool {
	shared, known := c.shared[object]
	if !known {
		events := c.graph.On(object)
		shared = slices.ContainsFunc(events, func(n node) bool { return !c.sameGoroutine(n, events[0]) })
		c.shared[object] = shared
	}
	return shared
}

// mayBeChangedByChildren reports whether goroutines that are running at a checkpoint may be changing the loop's state.
// They are taken not to if it is the same at every checkpoint, and a later one shows that.
func (x *exposure) mayBeChangedByChildren(g *goroutine, k int) bool {
	loop := g.borders[k].Loop
	return x.changing[loop] || !slices.ContainsFunc(g.borders[k+1:], func(b border) bool { return b.Loop == loop })
}

// exposes reports whether leaving an event out may leave it to a jump to change memory that others can reach.
func (c *closure) exposes(n node) bool {
	x := &c.progressOf(n).exposure
	return x.inherited || x.exposed != nil && x.exposed[c.segmentOf(n)]
}

func (c *closure) isWithinLoop(n node) bool {
	x := &c.progressOf(n).exposure
	return x.within != nil && c.graph.Seq(n) < x.within[c.segmentOf(n)]
}

// jumpOver returns the first event that is left out by the jump that passes over n, or
// over the start of n's goroutine. It returns none if n is left out for another reason.
func (c *closure) jumpOver(n node) node {
	for c.progressOf(n).upTo == nil {
		n = c.graph.Spawn(c.graph.Index(n))
		if n == none || c.has(n) {
			return none
		}
	}
	g, p, k := c.goroutineOf(n), c.progressOf(n), c.segmentOf(n)
	if !c.whole() && !slices.ContainsFunc(p.upTo[k+1:], func(upTo int) bool { return upTo >= 0 }) {
		return none
	}
	for k > 0 && !p.needs(k-1) {
		k--
	}
	return g.events[g.borders[k].at]
}

func onlyReads(kind trace.Kind) bool {
	return kind == trace.RLock || kind == trace.RUnlock || kind == trace.Load || kind == trace.Busy
}

// guard adds the events on a lock or an atomic variable that an executed one may see the effect of,
// or whose goroutine's checkpoint may already have the executed one's.
func (c *closure) guard(object int) {
	if c.index == nil && c.whole() { // only flat state is restored
		return
	}
	events := c.graph.On(object)
	next, nextWrite := -1, -1 // the places of executed events
	nextOwn := map[int]int{}  // the same for each goroutine
	for place, n := range slices.Backward(events) {
		reads := onlyReads(c.kind(n))
		conflict := next
		if reads {
			conflict = nextWrite
		}
		if !c.has(n) && conflict >= 0 && (!c.whole() || c.exposes(n)) {
			needed := !reads
			if jump := c.jumpOver(n); jump != none {
				// The jump does no harm if its goroutine uses the object again no later than the conflict.
				own, usesAgain := nextOwn[c.graph.Index(jump)]
				needed = c.exposes(n) && (!usesAgain || own > conflict)
			}
			if needed {
				c.needFor(n, sharesLock, events[conflict])
			}
		}
		if c.has(n) {
			next, nextOwn[c.graph.Index(n)] = place, place
			if !reads {
				nextWrite = place
			}
		}
	}
	c.guardEarlier(events)
}

const sharesLock = "it shares a lock or an atomic variable with"

// guardEarlier is the part of guard for the executed events that come before one that is left out.
func (c *closure) guardEarlier(events []node) {
	previous, previousWrite := none, none
	for _, n := range events {
		reads := onlyReads(c.kind(n))
		conflict := previous
		if reads {
			conflict = previousWrite
		}
		contested := conflict != none && !c.sameGoroutine(n, conflict)
		if !c.has(n) && contested && c.exposes(n) {
			if jump := c.jumpOver(n); jump != none && c.moment(jump).Compare(c.moment(conflict)) <= 0 {
				c.needFor(n, sharesLock, conflict)
			}
		}
		if c.has(n) {
			if contested {
				c.shareByLock(conflict, n)
				c.shareByLock(n, conflict)
			}
			previous = n
			if !reads {
				previousWrite = n
			}
		}
	}
}

// shareByLock notes that a goroutine outside any known loop may have taken a pointer into the state of the one that held a lock next to it.
func (c *closure) shareByLock(holder, other node) {
	if c.exposes(holder) && !c.isWithinLoop(other) {
		c.markSharing(holder)
	}
}
