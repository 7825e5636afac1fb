package findings

import (
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// settling is the spread of hope.
type settling struct {
	*process
	queue      []*history.Goroutine // go on, and have yet to pass that on
	reached    reach
	byBit      [reachBits][]*history.Goroutine             // hopeful if one that may hold that object goes on
	byFamily   map[*history.Goroutine][]*history.Goroutine // hopeful if any of that test's goroutines goes on
	byNewcomer map[*history.Goroutine][]*history.Goroutine // hopeful if one of them goes on that is not in a loop
	byLock     map[operation][]*history.Goroutine          // hopeful once no blocker is left
	blockers   map[operation]int                           // how many are left; -1 if they are unknown
	blocks     map[*history.Goroutine][]operation
	heirs      map[*history.Goroutine][]*history.Goroutine // by parent: the goroutines that go on
}

func newSettling(p *process) *settling {
	type byGoroutine = map[*history.Goroutine][]*history.Goroutine
	return &settling{
		process: p, byFamily: byGoroutine{}, byNewcomer: byGoroutine{}, heirs: byGoroutine{},
		byLock: map[operation][]*history.Goroutine{}, blockers: map[operation]int{}, blocks: map[*history.Goroutine][]operation{},
	}
}

func (s *settling) spreadHope() {
	for _, g := range s.Goroutines {
		if standing := s.actor(g).standing; standing == live {
			s.queue = append(s.queue, g)
		} else if standing == stuck {
			s.enlist(g)
		} else if standing == parked && g.Block == nil && g.Origin != history.Main {
			s.byFamily[s.family(g)] = append(s.byFamily[s.family(g)], g) // nothing tells whom it waits for
		}
	}
	s.anyLive = s.outsider != nil
	if s.waits != nil {
		for _, pending := range s.waits.callbacks {
			s.goOn(pending.armed.Goroutine, pending.knows)
		}
	}
	for again := true; again; again = s.passLocksOn() {
		for len(s.queue) > 0 {
			g := s.queue[0]
			s.queue = s.queue[1:]
			s.release(g)
		}
	}
}

// enlist files a waiting goroutine under whatever could release it.
func (s *settling) enlist(g *history.Goroutine) {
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
		s.actor(g).knows.add(bit)
		if s.blockers[op] > 0 {
			s.byLock[op] = append(s.byLock[op], g)
			continue
		}
		s.byBit[bit] = append(s.byBit[bit], g)
		// The making of these is not recorded, or a context above it may be cancelled, so nothing tells who holds them.
		if !want.Object.Made() || want.Object.Class() == trace.ClassContext {
			family := s.family(g)
			s.byFamily[family] = append(s.byFamily[family], g)
		} else if s.waits.published.has(bit) {
			family := s.family(g)
			s.byNewcomer[family] = append(s.byNewcomer[family], g)
		}
	}
}

func (s *settling) hope(waiters ...*history.Goroutine) {
	for _, g := range waiters {
		if own := s.actor(g); own.standing == stuck || own.standing == parked {
			own.standing, s.queue = hopeful, append(s.queue, g)
		}
	}
}

// release gives hope to those that g could release.
func (s *settling) release(g *history.Goroutine) {
	s.goOn(g, s.actor(g).knows)
	for _, op := range s.blocks[g] {
		s.blockers[op]--
		if s.blockers[op] == 0 {
			s.hope(s.byLock[op]...)
		}
	}
	if g.Parent == nil {
		return
	}
	if g.Origin == history.Test && waitsTo(g.Parent, trace.Join) {
		s.hope(g.Parent)
	}
	s.heirs[g.Parent] = append(s.heirs[g.Parent], g)
}

// goOn notes that something of g's goes on, which may hold the objects in knows.
func (s *settling) goOn(g *history.Goroutine, knows reach) {
	s.anyLive = true
	for bit := range s.reached.merge(knows).all() {
		s.hope(s.byBit[bit]...)
	}
	family := s.family(g)
	for _, key := range []*history.Goroutine{family, nil} {
		s.hope(s.byFamily[key]...)
		delete(s.byFamily, key)
		if !s.actor(g).loops {
			s.hope(s.byNewcomer[key]...)
			delete(s.byNewcomer, key)
		}
	}
}

// passLocksOn gives hope to those who wait for a lock that its holder may have left
// for another to release: the holder has ended or waits for that very lock, the source allows
// others to unlock it, and a goroutine goes on that the holder has since started or sent to.
func (s *settling) passLocksOn() (changed bool) {
	for op, waiters := range s.byLock {
		holder := s.walk.State(op.object).Holder
		if op.kind == trace.Wait || s.blockers[op] <= 0 || !holder.Exists() {
			continue
		}
		if s.actor(holder.Goroutine).standing != gone && !slices.Contains(waiters, holder.Goroutine) {
			continue
		}
		passed := slices.ContainsFunc(s.heirs[holder.Goroutine], func(g *history.Goroutine) bool {
			return g.SpawnedAfter(holder) || g.Origin == history.Adopted
		})
		for _, pending := range s.waits.callbacks {
			passed = passed || pending.armed.Goroutine == holder.Goroutine
		}
		for receiver, sent := range s.waits.told[holder.Goroutine] {
			passed = passed || s.actor(receiver).standing.goesOn() && sent > holder.Seq
		}
		if passed && !s.sources.proof(holder.Site).Balanced {
			s.blockers[op], changed = 0, true
			s.hope(waiters...)
		}
	}
	return changed
}
