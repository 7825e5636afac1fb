package findings

import (
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A propagation finds the releasable goroutines, as a least fixed point over the runnable ones.
type propagation struct {
	*process
	queue        []*history.Goroutine // go on, and have yet to pass that on
	reached      objectSet
	byBit        [objectSetBits][]*history.Goroutine         // releasable if one that may hold that object goes on
	byTest       map[*history.Goroutine][]*history.Goroutine // releasable if any of that test's goroutines goes on in the user's code
	byLibrary    map[*history.Goroutine][]*history.Goroutine // the same, but a library's goroutine will do too
	byNewcomer   map[*history.Goroutine][]*history.Goroutine // releasable if one of them goes on that is not in a loop
	byLock       map[operation][]*history.Goroutine          // releasable once no blocker is left
	blockers     map[operation]int                           // how many are left; -1 if they are unknown
	blocks       map[*history.Goroutine][]operation
	liveChildren map[*history.Goroutine][]*history.Goroutine // by parent: the goroutines that go on

	prompted   bool // those that wait for something from outside have been let go on
	userGoesOn bool // the user's code may run again
}

func newPropagation(p *process) *propagation {
	type byGoroutine = map[*history.Goroutine][]*history.Goroutine
	return &propagation{
		process: p, byTest: byGoroutine{}, byLibrary: byGoroutine{}, byNewcomer: byGoroutine{}, liveChildren: byGoroutine{},
		byLock: map[operation][]*history.Goroutine{}, blockers: map[operation]int{}, blocks: map[*history.Goroutine][]operation{},
	}
}

// propagate begins with what goes on by itself, and then adds the goroutines that wait for something from outside.
func (p *propagation) propagate() {
	if p.waits != nil {
		p.waits.creditStarters()
	}
	refilled := p.poolIsRefilled()
	var outside []*history.Goroutine
	for _, g := range p.Goroutines {
		switch liveness := p.info(g).liveness; {
		case liveness == runnable && awaitsOutside(g):
			outside = append(outside, g)
		case liveness == runnable:
			p.queue = append(p.queue, g)
		case liveness == stuck && refilled && waitsForPool(g),
			liveness == stuck && len(p.loans.awaitedBy(g)) > 0 && p.timerMayCancel(g):
			p.markReleasable(g)
		case liveness == stuck:
			p.fileWaiter(g)
		case liveness == parked && g.Block == nil && g.Origin != history.Main:
			p.byTest[p.topLevelTest(g)] = append(p.byTest[p.topLevelTest(g)], g) // nothing tells whom it waits for
		}
	}
	if p.waits != nil {
		for _, pending := range p.waits.callbacks {
			p.markLive(pending.armed.Goroutine, pending.mayHold, !pending.armed.Site.Library)
		}
	}
	p.drain()
	p.queue, p.prompted = outside, true
	p.drain()
}

func (p *propagation) drain() {
	for again := true; again; again = p.releaseHandedLocks() {
		for len(p.queue) > 0 {
			g := p.queue[0]
			p.queue = p.queue[1:]
			p.releaseBy(g)
		}
	}
}

// fileWaiter files a waiting goroutine under whatever could release it.
func (p *propagation) fileWaiter(g *history.Goroutine) {
	if awaited := p.loans.awaitedBy(g); len(awaited) > 0 { // to be cancelled would be no better
		p.fileUnderLoans(g, awaited)
		return
	}
	for _, want := range g.Block.Wants {
		if !want.Object.Exists() || want.Object.Class() == trace.ClassTests {
			continue
		}
		op := operation{want.Kind, want.Object}
		if _, seen := p.blockers[op]; !seen {
			p.blockers[op] = -1
			if blockers, known := p.blockersOf(op); known {
				p.blockers[op] = len(blockers) + len(p.returnedHolders(op)) // those never let go
				for _, blocker := range blockers {
					p.blocks[blocker] = append(p.blocks[blocker], op)
				}
			}
		}
		bit := p.waits.bitOf(want.Object, g)
		p.waits.hold(g, want.Site, bit, false)
		if p.blockers[op] > 0 {
			p.byLock[op] = append(p.byLock[op], g)
			continue
		}
		p.byBit[bit] = append(p.byBit[bit], g)
		// The making of some is not recorded, and a context above another may be cancelled, so nothing tells who holds those.
		switch test, o, object := p.topLevelTest(g), want.Object, p.waits.awaited[want.Object]; {
		case !o.Made() && o.IsLibrary(), object.inherits:
			p.byLibrary[test] = append(p.byLibrary[test], g)
		case !o.Made(), o.Class() == trace.ClassContext && (object.parent || !o.IsLibrary()):
			p.byTest[test] = append(p.byTest[test], g)
		case p.waits.published.has(bit):
			p.byNewcomer[test] = append(p.byNewcomer[test], g)
		}
	}
}

func (p *propagation) fileUnderLoans(g *history.Goroutine, awaited []*loan) {
	var filed objectSet
	for _, lent := range awaited {
		if !filed.has(lent.bit) {
			filed.add(lent.bit)
			p.byBit[lent.bit] = append(p.byBit[lent.bit], g)
		}
	}
}

func (p *propagation) markReleasable(waiters ...*history.Goroutine) {
	for _, g := range waiters {
		if own := p.info(g); own.liveness == stuck || own.liveness == parked {
			own.liveness, p.queue = releasable, append(p.queue, g)
		}
	}
}

// releaseBy marks as releasable those that g could release.
func (p *propagation) releaseBy(g *history.Goroutine) {
	reach, runsUserCode := p.info(g).mayHold, true
	if p.waits != nil {
		reach, runsUserCode = p.waits.reachOf(g)
	}
	p.markLive(g, reach, runsUserCode)
	for _, op := range p.blocks[g] {
		p.blockers[op]--
		if p.blockers[op] == 0 {
			p.markReleasable(p.byLock[op]...)
		}
	}
	if g.Parent == nil {
		return
	}
	if g.Origin == history.Test && waitsTo(g.Parent, trace.Join) {
		p.markReleasable(g.Parent)
	}
	p.liveChildren[g.Parent] = append(p.liveChildren[g.Parent], g)
}

// markLive notes that something of g's goes on, which may hold the objects in mayHold.
func (p *propagation) markLive(g *history.Goroutine, mayHold objectSet, runsUserCode bool) {
	p.anyLive, p.userGoesOn = true, p.userGoesOn || runsUserCode
	if runsUserCode && !p.prompted {
		p.unprompted.merge(mayHold)
	}
	if gained := p.reached.merge(mayHold); gained != (objectSet{}) {
		for bit := range objectSetBits {
			if gained.has(bit) {
				p.markReleasable(p.byBit[bit]...)
			}
		}
	}
	test := p.topLevelTest(g)
	for _, key := range []*history.Goroutine{test, nil} {
		p.markReleasable(p.byLibrary[key]...)
		delete(p.byLibrary, key)
		if !runsUserCode {
			continue
		}
		p.markReleasable(p.byTest[key]...)
		delete(p.byTest, key)
		if !p.info(g).loops {
			p.markReleasable(p.byNewcomer[key]...)
			delete(p.byNewcomer, key)
		}
	}
}

// releaseHandedLocks marks as releasable those who wait for a lock that its holder may have left
// for another to release: the holder has ended, has returned or waits for that very lock, the source allows
// others to unlock it, and a goroutine goes on that the holder has since started or sent to.
//
// What one request left locked, a later one may unlock. That is expected if the user's code goes on by itself,
// or if a request could still come from outside and some function does nothing with the lock but unlock it.
func (p *propagation) releaseHandedLocks() (changed bool) {
	for op, waiters := range p.byLock {
		holder := p.walk.State(op.object).Holder
		if op.kind == trace.Wait || p.blockers[op] <= 0 || !holder.Exists() {
			continue
		}
		returned := p.hasReturned(holder)
		if !returned && p.info(holder.Goroutine).liveness != exited && !slices.Contains(waiters, holder.Goroutine) {
			continue
		}
		counts := func(g *history.Goroutine) bool { return op.object.IsLibrary() || mayBeInUserCode(g) }
		passed := slices.ContainsFunc(p.liveChildren[holder.Goroutine], func(g *history.Goroutine) bool {
			return (g.SpawnedAfter(holder) || g.Origin == history.Adopted) && counts(g)
		})
		for _, pending := range p.waits.callbacks {
			passed = passed || pending.armed.Goroutine == holder.Goroutine && (op.object.IsLibrary() || !pending.armed.Site.Library)
		}
		for receiver, sent := range p.waits.lastSent[holder.Goroutine] {
			passed = passed || p.info(receiver).liveness.canGoOn() && sent > holder.Seq && counts(receiver)
		}
		passed = passed || returned && p.userGoesOn && (!p.prompted || p.sources.hasStrayUnlock(holder.Site))
		if passed && !p.sources.proof(holder.Site).Balanced {
			p.blockers[op], changed = 0, true
			p.markReleasable(waiters...)
		}
	}
	return changed
}
