package planner

import (
	"cmp"
	"slices"

	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A closure is the set of segments that a goal needs. It only grows.
type closure struct {
	*Planner
	goal     Goal
	index    *checkpoint.Index
	progress []progress       // by goroutine
	marks    []mark           // by node
	reached  []objectProgress // by object
	libraries
	loops       map[uint32]checkpoint.Loop // by site
	shared      map[int]bool               // whether several goroutines use an object, where that has been asked
	groupRounds map[node]bool              // the rounds of wait groups that are needed, by their first events

	work           [][]node // events that are needed, and whose own needs have yet to be followed
	dirty          []int    // goroutines whose gaps must be looked at again
	locks          []int    // objects that have an executed event
	events, wanted uint64
	wantsIndex     bool
	missedMessages bool // a sender runs only because its message is not logged
	anyExposed     bool
	observations   []observation // to be settled
	unguarded      bool
	restored       []uint32
	setbacks       []Setback
	noted          map[Setback]bool
	err            error
}

// A progress is what is needed of a goroutine.
type progress struct {
	upTo     []int // for each segment, the rank up to which it is executed, or -1; nil while none is
	wantFrom int   // the rank from which the goal asks for its events
	shares   bool  // some event of it is marked as sharing
	dirty    bool
	exposure
}

// A mark is a set of facts about an event.
type mark uint8

const (
	executed mark = 1 << iota
	afterGap      // it is executed, and its object's previous event is not
	sharing       // see markSharing
)

func (p *progress) needs(segment int) bool { return p.upTo != nil && p.upTo[segment] >= 0 }

type objectProgress struct {
	touched, filled bool
	guarded         bool // it is among the locks
	prefix          int  // how many of its first events are needed
}

func (p *Planner) newClosure(goal Goal, index *checkpoint.Index) *closure {
	c := &closure{
		Planner: p, goal: goal, index: index,
		progress: make([]progress, len(p.goroutines)), marks: make([]mark, len(p.links)), reached: make([]objectProgress, len(p.graph.Objects)),
		loops: map[uint32]checkpoint.Loop{}, shared: map[int]bool{}, groupRounds: map[node]bool{}, noted: map[Setback]bool{},
	}
	c.judgeLibraries()
	for i := range p.goroutines {
		c.progress[i].wantFrom = len(p.goroutines[i].events)
		c.findExposure(i)
	}
	if c.whole() {
		c.needFixtures()
	}
	return c
}

// whole reports whether the program is to come to its recorded end.
func (c *closure) whole() bool { return c.goal.Only == 0 }

// isPure reports whether the goal vouches for a package.
func (c *closure) isPure(importPath string) bool {
	return c.goal.Pure != nil && c.goal.Pure(importPath)
}

func (c *closure) progressOf(n node) *progress { return &c.progress[c.graph.Index(n)] }

// has reports whether n is executed.
func (c *closure) has(n node) bool { return n != dropped && c.marks[n]&executed != 0 }

// isWanted reports whether the goal asks for n itself.
func (c *closure) isWanted(n node) bool { return c.graph.Rank(n) >= c.progressOf(n).wantFrom }

// needFixtures adds what a replay cannot leave out, since uninstrumented code has a part in it.
func (c *closure) needFixtures() {
	deadlocked := !c.ended(&c.goroutines[0]) && c.file.Crash() != ""
	for i := range c.goroutines {
		g := &c.goroutines[i]
		unannounced := c.graph.Spawn(i) == none && len(g.events) > 0 && c.hasFlag(g.events[0], trace.Foreign)
		if i == 0 || unannounced || !c.ended(g) && !g.isCutOff() && (deadlocked || c.goal.Cut != nil) {
			c.finish(i)
		}
	}
	for i, o := range c.graph.Objects {
		if o.Class == trace.ClassTests || o.Class == trace.ClassChannel && o.Foreign {
			c.needWhole(i)
		}
	}
	if c.index != nil {
		c.needPinned()
	}
}

// wantFrom adds the events that the goal asks for, given its epoch.
func (c *closure) wantFrom(epoch uint64) {
	for i := range c.goroutines {
		g := &c.goroutines[i]
		if !c.whole() && g.number != c.goal.Only || c.whole() && g.isCutOff() {
			continue
		}
		p := &c.progress[i]
		first, _ := slices.BinarySearchFunc(g.events[:p.wantFrom], epoch, func(n node, epoch uint64) int { return cmp.Compare(c.graph.Epoch(n), epoch) })
		if c.goal.Cut != nil {
			first = c.graph.Held(i, c.goal.Cut[g.number])
			if c.graph.SeqAt(i, first) != c.goal.Cut[g.number] && first < len(g.events) {
				c.err = ErrDropped
			}
		}
		if first < p.wantFrom {
			for k := g.segmentOf(first); k < len(g.borders) && g.borders[k].at <= p.wantFrom; k++ {
				c.needSegment(i, k)
			}
			c.wanted, p.wantFrom = c.wanted+uint64(p.wantFrom)-uint64(first), first
		}
	}
	if epoch < c.file.Horizon && c.goal.Cut == nil {
		c.err = ErrDropped
	}
}

// need adds an event.
func (c *closure) need(n node) {
	switch {
	case n == dropped:
		c.err = ErrDropped
	case n == none:
	case !c.whole():
		c.extend(c.graph.Index(n), c.segmentOf(n), c.graph.Rank(n)+1)
	case !c.has(n):
		c.needSegment(c.graph.Index(n), c.segmentOf(n))
	}
}

func (c *closure) needSegment(i, k int) { c.extend(i, k, c.goroutines[i].end(k)) }

// finish has a goroutine executed to its end.
func (c *closure) finish(i int) { c.needSegment(i, len(c.goroutines[i].borders)-1) }

// extend has a segment executed up to a rank.
func (c *closure) extend(i, k, upTo int) {
	g, p := &c.goroutines[i], &c.progress[i]
	if p.upTo == nil {
		p.upTo = slices.Repeat([]int{-1}, len(g.borders))
		if c.whole() {
			c.finish(i)
		}
	}
	if p.upTo[k] >= upTo {
		return
	}
	if g.borders[k].role == beforeHole {
		c.err = ErrDropped
	}
	added := g.events[max(p.upTo[k], g.borders[k].at):upTo]
	for _, n := range added {
		c.marks[n] |= executed
	}
	p.upTo[k] = upTo
	c.events += uint64(len(added))
	c.work = append(c.work, added)
	c.touch(i)
	if k == len(g.borders)-1 && upTo == g.end(k) && c.whole() {
		c.needWaits(g.waits)
	}
}

func (c *closure) touch(i int) {
	if p := &c.progress[i]; !p.dirty {
		p.dirty, c.dirty = true, append(c.dirty, i)
	}
}

// close follows what has been added until nothing more is needed.
func (c *closure) close() {
	for c.err == nil {
		switch {
		case len(c.work) > 0:
			added := c.work[len(c.work)-1]
			c.work = c.work[:len(c.work)-1]
			for _, n := range added {
				c.follow(n)
			}
		case len(c.dirty) > 0:
			i := c.dirty[0]
			c.dirty, c.progress[i].dirty = c.dirty[1:], false
			c.bridge(i)
		default:
			c.settleObservations()
			for _, lock := range c.locks {
				c.guard(lock)
			}
			if len(c.work) == 0 && len(c.dirty) == 0 {
				return
			}
		}
	}
}

// bridge makes each gap between a goroutine's needed segments one that a jump can pass.
func (c *closure) bridge(i int) {
	g, p := &c.goroutines[i], &c.progress[i]
	k := len(g.borders) - 1
	for !p.needs(k) {
		k--
	}
	for k > 0 && c.err == nil {
		source := k // the border at which the gap begins
		if !p.needs(k-1) && c.canRestore(i, k) {
			for source > 0 && !p.needs(source-1) {
				source--
			}
			for g.borders[source].Loop != g.borders[k].Loop || g.borders[source].role == beforeHole {
				source++
			}
		}
		k = source - 1
		c.needSegment(i, k)
	}
}

func (c *closure) loopAt(site uint32) checkpoint.Loop {
	loop, ok := c.loops[site]
	if !ok {
		loop = checkpoint.ParseLoop(c.file.Site(site).Name)
		c.loops[site] = loop
	}
	return loop
}

func (c *closure) setBack(s Setback) {
	key := s
	key.Other = 0
	if !c.noted[key] {
		c.noted[key], c.setbacks = true, append(c.setbacks, s)
	}
}

// canRestore reports whether a jump can lead to a border, and if not, notes why.
func (c *closure) canRestore(i int, k int) bool {
	g := &c.goroutines[i]
	b := &g.borders[k]
	if b.role != checkpointed {
		return false
	}
	setback := Setback{Goroutine: g.number, Loop: b.site}
	capture, refusal := c.captureAt(g, b)
	switch doubt := c.doubtAt(b, capture); {
	case c.distrusts(b):
		setback.Reason = "it failed its check"
	case refusal.Reason != "" && !c.isFlat(b):
		setback.Reason, setback.Other = refusal.Reason, refusal.Other
	case doubt != "":
		setback.Reason, setback.Doubt = checkpoint.Doubt(doubt), checkpoint.PackageOf(doubt)
	case c.lacksLibraryDoubts():
		setback.Reason, setback.Doubt = "it may change state through a library, which the ddgen that recorded it did not look for", everyPackage
	case c.isFlat(b):
		return true
	case c.index == nil:
		c.wantsIndex, setback.Reason = true, "its state is not in the trace, and the run has no index"
	case capture == nil:
		setback.Reason = "the index lacks its state"
	case capture.HasDescendants && c.progress[i].mayBeChangedByChildren(g, k):
		setback.Reason = "goroutines that it started were still running, and may change its state"
	case capture.Fresh && c.progress[i].shares && slices.ContainsFunc(g.events[c.graph.Held(i, b.Entered):b.at], c.isSharing):
		setback.Reason = "it may hold memory that it shares with a goroutine that is replayed"
	default:
		return true
	}
	c.setBack(setback)
	return false
}

func (c *closure) isSharing(n node) bool { return c.marks[n]&sharing != 0 }

const everyPackage = "..."

// lacksLibraryDoubts reports whether the loops were analysed without regard to libraries' callbacks and state, as
// in format version 1, and nobody vouches for them. A trace that has dropped its beginning can only be restored.
func (c *closure) lacksLibraryDoubts() bool {
	return c.file.Version == 1 && c.file.Horizon == 0 && !c.isPure(everyPackage)
}

// doubtAt returns a function that a loop may call and that nobody vouches for, or "". capture may be nil.
func (c *closure) doubtAt(b *border, capture *checkpoint.Capture) string {
	doubts := c.loopAt(b.site).Doubts
	if capture != nil {
		doubts = slices.Concat(doubts, capture.Doubts)
	}
	for _, name := range doubts {
		if !c.isPure(checkpoint.PackageOf(name)) {
			return name
		}
	}
	return ""
}

func (c *closure) distrusts(b *border) bool {
	return len(c.goal.Distrusted) > 0 && slices.Contains(c.goal.Distrusted, c.file.Site(b.site).ID())
}

func (c *closure) isFlat(b *border) bool { return b.Flat && !c.goal.Edited }

// captureAt returns the state that the index has for a checkpoint, unless it refuses that.
func (c *closure) captureAt(g *goroutine, b *border) (*checkpoint.Capture, checkpoint.Refusal) {
	if c.index == nil {
		return nil, checkpoint.Refusal{}
	}
	at := checkpoint.Point{Goroutine: g.number, Head: b.Head}
	if refusal := cmp.Or(c.index.Refusals[at.Whole()], c.index.Refusals[at]); refusal.Reason != "" {
		return nil, refusal
	}
	return c.index.Captures[at], checkpoint.Refusal{}
}
