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
	byTest       map[*history.Goroutine][]*history.Goroutine // releasable if any of that test's goroutines goes on
	byNewcomer   map[*history.Goroutine][]*history.Goroutine // releasable if one of them goes on that is not in a loop
	byLock       map[operation][]*history.Goroutine          // releasable once no blocker is left
	blockers     map[operation]int                           // how many are left; -1 if they are unknown
	blocks       map[*history.Goroutine][]operation
	liveChildren map[*history.Goroutine][]*history.Goroutine // by parent: the goroutines that go on
}

func newPropagation(p *process) *propagation {
	type byGoroutine = map[*history.Goroutine][]*history.Goroutine
	return &propagation{
		process: p, byTest: byGoroutine{}, byNewcomer: byGoroutine{}, liveChildren: byGoroutine{},
		byLock: map[operation][]*history.Goroutine{}, blockers: map[operation]int{}, blocks: map[*history.Goroutine][]operation{},
	}
}

func (s *propagation) propagate() {
	for _, g := range s.Goroutines {
		switch liveness := s.info(g).liveness; {
		case liveness == runnable:
			s.queue = append(s.queue, g)
		case liveness == stuck:
			s.fileWaiter(g)
		case liveness == parked && g.Block == nil && g.Origin != history.Main:
			s.byTest[s.topLevelTest(g)] = append(s.byTest[s.topLevelTest(g)], g) // nothing tells whom it waits for
		}
	}
	if s.waits != nil {
		for _, pending := range s.waits.callbacks {
			s.markLive(pending.armed.Goroutine, pending.mayHold)
		}
	}
	for again := true; again; again = s.releaseHandedLocks() {
		for len(s.queue) > 0 {
			g := s.queue[0]
			s.queue = s.queue[1:]
			s.releaseBy(g)
		}
	}
}

// fileWaiter files a waiting goroutine under whatever could release it.
func (s *propagation) fileWaiter(g *history.Goroutine) {
	for _, want := range g.Block.Wants {
		if !want.Object.Exists() || want.Object.Class() == trace.ClassTests {
			continue
		}
		op := operation{want.Kind, want.Object}
		if _, seen := s.blockers[op]; !seen {
			s.blockers[op] = -1
			if blockers, known := s.blockersOf(op); known {
				s.blockers[op] = len(blockers)
				for _, blocker := range blockers {
					s.blocks[blocker] = append(s.blocks[blocker], op)
				}
			}
		}
		bit := s.waits.bitOf(want.Object, g)
		s.info(g).mayHold.add(bit)
		if s.blockers[op] > 0 {
			s.byLock[op] = append(s.byLock[op], g)
			continue
		}
		s.byBit[bit] = append(s.byBit[bit], g)
		// The making of these is not recorded, or a context above it may be cancelled, so nothing tells who holds them.
		if !want.Object.Made() || want.Object.Class() == trace.ClassContext {
			test := s.topLevelTest(g)
			s.byTest[test] = append(s.byTest[test], g)
		} else if s.waits.published.has(bit) {
			test := s.topLevelTest(g)
			s.byNewcomer[test] = append(s.byNewcomer[test], g)
		}
	}
}

func (s *propagation) markReleasable(waiters ...*history.Goroutine) {
	for _, g := range waiters {
		if own := s.info(g); own.liveness == stuck || own.liveness == parked {
			own.liveness, s.queue = releasable, append(s.queue, g)
		}
	}
}

// releaseBy marks as releasable those that g could release.
func (s *propagation) releaseBy(g *history.Goroutine) {
	s.markLive(g, s.info(g).mayHold)
	for _, op := range s.blocks[g] {
		s.blockers[op]--
		if s.blockers[op] == 0 {
			s.markReleasable(s.byLock[op]...)
		}
	}
	if g.Parent == nil {
		return
	}
	if g.Origin == history.Test && waitsTo(g.Parent, trace.Join) {
		s.markReleasable(g.Parent)
	}
	s.liveChildren[g.Parent] = append(s.liveChildren[g.Parent], g)
}

// markLive notes that something of g's goes on, which may hold the objects in mayHold.
func (s *propagation) markLive(g *history.Goroutine, mayHold objectSet) {
	s.anyLive = true
	if gained := s.reached.merge(mayHold); gained != (objectSet{}) {
		for bit := range objectSetBits {
			if gained.has(bit) {
				s.markReleasable(s.byBit[bit]...)
			}
		}
	}
	test := s.topLevelTest(g)
	for _, key := range []*history.Goroutine{test, nil} {
		s.markReleasable(s.byTest[key]...)
		delete(s.byTest, key)
		if !s.info(g).loops {
			s.markReleasable(s.byNewcomer[key]...)
			delete(s.byNewcomer, key)
		}
	}
}

// releaseHandedLocks marks as releasable those who wait for a lock that its holder may have left
// for another to release: the holder has ended or waits for that very lock, the source allows
// others to unlock it, and a goroutine goes on that the holder has since started or sent to.
func (s *propagation) releaseHandedLocks() (changed bool) {
	for op, waiters := range s.byLock {
		holder := s.walk.State(op.object).Holder
		if op.kind == trace.Wait || s.blockers[op] <= 0 || !holder.Exists() {
			continue
		}
		if s.info(holder.Goroutine).liveness != exited && !slices.Contains(waiters, holder.Goroutine) {
			continue
		}
		passed := slices.ContainsFunc(s.liveChildren[holder.Goroutine], func(g *history.Goroutine) bool {
			return g.SpawnedAfter(holder) || g.Origin == history.Adopted
		})
		for _, pending := range s.waits.callbacks {
			passed = passed || pending.armed.Goroutine == holder.Goroutine
		}
		for receiver, sent := range s.waits.lastSent[holder.Goroutine] {
			passed = passed || s.info(receiver).liveness.canGoOn() && sent > holder.Seq
		}
		if passed && !s.sources.proof(holder.Site).Balanced {
			s.blockers[op], changed = 0, true
			s.markReleasable(waiters...)
		}
	}
	return changed
}
