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
	progress []progress // of each lane
	reached  []objectProgress
	loops    map[uint32]checkpoint.Loop // by site

	work           []stretch
	dirty          []int32 // lanes whose gaps must be looked at again
	locks          []int32 // with an executed event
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

// A progress is what is needed of a lane.
type progress struct {
	upTo     []int32 // for each segment, the index up to which it is executed, or -1; nil while none is
	executed []mark  // for each event
	wantFrom int32
	tied     []bool // for each event; see tie
	dirty    bool
	exposure
}

type mark uint8

const (
	skipped mark = iota
	executed
	afterGap // and its object's previous event is not
)

func (p *progress) needs(segment int) bool { return p.upTo != nil && p.upTo[segment] >= 0 }

type objectProgress struct {
	touched, filled bool
	spells          map[int]bool // of a wait group: the stretches between rests that are needed, by their first places
	prefix          int          // how many of its first events are needed
}

// A stretch is events that are needed, and whose own needs have yet to be followed.
type stretch struct{ lane, from, to int32 }

func (p *Planner) newClosure(goal Goal, index *checkpoint.Index) *closure {
	c := &closure{
		Planner: p, goal: goal, index: index, progress: make([]progress, len(p.lanes)), reached: make([]objectProgress, len(p.objects)),
		loops: map[uint32]checkpoint.Loop{}, noted: map[Setback]bool{},
	}
	for i, l := range p.lanes {
		c.progress[i].wantFrom = int32(len(l.events))
		c.findExposure(int32(i))
	}
	if c.whole() {
		c.needFixtures()
	}
	return c
}

// whole reports whether the program is to come to its recorded end.
func (c *closure) whole() bool { return c.goal.Only == 0 }

// needFixtures adds what a replay cannot leave out, since uninstrumented code has a part in it.
func (c *closure) needFixtures() {
	main := c.lanes[0]
	deadlocked := !main.ended() && c.file.Crash() != ""
	for i, l := range c.lanes {
		unannounced := l.spawn == none && len(l.events) > 0 && l.events[0].flags&trace.Foreign != 0
		if i == 0 || unannounced || !l.ended() && (deadlocked || c.goal.Cut != nil) {
			c.finish(int32(i))
		}
	}
	for i := range c.objects {
		if o := &c.objects[i]; o.class == trace.ClassTests || o.class == trace.ClassChannel && o.foreign {
			c.needPrefix(int32(i), len(o.events), "", none)
		}
	}
	if c.index != nil {
		c.needPinned()
	}
}

// wantFrom adds the events that the goal asks for, given its epoch.
func (c *closure) wantFrom(epoch uint64) {
	for i, l := range c.lanes {
		if !c.whole() && l.number != c.goal.Only {
			continue
		}
		p := &c.progress[i]
		first, _ := slices.BinarySearchFunc(l.events[:p.wantFrom], epoch, func(e event, epoch uint64) int { return cmp.Compare(uint64(e.epoch), epoch) })
		if c.goal.Cut != nil {
			first = int(l.index(c.goal.Cut[l.number]))
			if l.seq(int32(first)) != c.goal.Cut[l.number] && first < len(l.events) {
				c.err = ErrDropped
			}
		}
		if int32(first) < p.wantFrom {
			for k := l.segmentOf(int32(first)); k < len(l.borders) && l.borders[k].at <= p.wantFrom; k++ {
				c.needSegment(int32(i), k)
			}
			c.wanted, p.wantFrom = c.wanted+uint64(p.wantFrom)-uint64(first), int32(first)
		}
	}
	if epoch < c.file.Horizon && c.goal.Cut == nil {
		c.err = ErrDropped
	}
}

// need adds an event.
func (c *closure) need(at ref) {
	switch {
	case at == dropped:
		c.err = ErrDropped
	case at == none:
	case c.whole():
		c.needSegment(at.lane, c.lanes[at.lane].segmentOf(at.index))
	default:
		c.extend(at.lane, c.lanes[at.lane].segmentOf(at.index), at.index+1)
	}
}

func (c *closure) needSegment(lane int32, k int) { c.extend(lane, k, c.lanes[lane].end(k)) }
func (c *closure) finish(lane int32)             { c.needSegment(lane, len(c.lanes[lane].borders)-1) }

func (c *closure) has(at ref) bool {
	return at.lane >= 0 && c.progress[at.lane].executed != nil && c.progress[at.lane].executed[at.index] != skipped
}

// extend has a segment executed up to an index.
func (c *closure) extend(lane int32, k int, upTo int32) {
	l, p := c.lanes[lane], &c.progress[lane]
	if p.upTo == nil {
		p.upTo, p.executed = slices.Repeat([]int32{-1}, len(l.borders)), make([]mark, len(l.events))
		if c.whole() {
			c.finish(lane)
		}
	}
	if p.upTo[k] >= upTo {
		return
	}
	if l.borders[k].role == beforeHole {
		c.err = ErrDropped
	}
	from := max(p.upTo[k], l.borders[k].at)
	for i := from; i < upTo; i++ {
		p.executed[i] = executed
	}
	p.upTo[k], c.events, c.work = upTo, c.events+uint64(upTo-from), append(c.work, stretch{lane, from, upTo})
	c.touch(lane)
	if k == len(l.borders)-1 && upTo == l.end(k) && c.whole() {
		c.needWaits(l.waits)
	}
}

func (c *closure) touch(lane int32) {
	if p := &c.progress[lane]; !p.dirty {
		p.dirty, c.dirty = true, append(c.dirty, lane)
	}
}

// close follows what has been added until nothing more is needed.
func (c *closure) close() {
	for c.err == nil {
		switch {
		case len(c.work) > 0:
			s := c.work[len(c.work)-1]
			c.work = c.work[:len(c.work)-1]
			for i := s.from; i < s.to; i++ {
				c.follow(ref{s.lane, i})
			}
		case len(c.dirty) > 0:
			lane := c.dirty[0]
			c.dirty, c.progress[lane].dirty = c.dirty[1:], false
			c.bridge(lane)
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

// bridge makes each gap between a lane's needed segments one that a jump can pass.
func (c *closure) bridge(lane int32) {
	l, p := c.lanes[lane], &c.progress[lane]
	k := len(l.borders) - 1
	for !p.needs(k) {
		k--
	}
	for k > 0 && c.err == nil {
		source := k // the border at which the gap begins
		if !p.needs(k-1) && c.canRestore(lane, k) {
			for source > 0 && !p.needs(source-1) {
				source--
			}
			for l.borders[source].Loop != l.borders[k].Loop || l.borders[source].role == beforeHole {
				source++
			}
		}
		k = source - 1
		c.needSegment(lane, k)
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
func (c *closure) canRestore(lane int32, k int) bool {
	l := c.lanes[lane]
	b := &l.borders[k]
	if b.role != checkpointed {
		return false
	}
	setback := Setback{Goroutine: l.number, Loop: b.site}
	capture, refusal := c.captureAt(l, b)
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
	case capture.Brood && c.progress[lane].broods(l, k):
		setback.Reason = "goroutines that it started were still running, and may change its state"
	case capture.Fresh && c.progress[lane].tied != nil && slices.Contains(c.progress[lane].tied[l.index(b.Entered):b.at], true):
		setback.Reason = "it may hold memory that it shares with a goroutine that is replayed"
	default:
		return true
	}
	c.setBack(setback)
	return false
}

const everyPackage = "..."

// lacksLibraryDoubts reports whether the loops were analysed without regard to libraries' callbacks and state, as
// in format version 1, and nobody vouches for them. A trace that has dropped its beginning can only be restored.
func (c *closure) lacksLibraryDoubts() bool {
	return c.file.Version == 1 && c.file.Horizon == 0 && (c.goal.Pure == nil || !c.goal.Pure(everyPackage))
}

// doubtAt returns a function that a loop may call and that nobody vouches for, or "". capture may be nil.
func (c *closure) doubtAt(b *border, capture *checkpoint.Capture) string {
	doubts := c.loopAt(b.site).Doubts
	if capture != nil {
		doubts = slices.Concat(doubts, capture.Doubts)
	}
	for _, name := range doubts {
		if c.goal.Pure == nil || !c.goal.Pure(checkpoint.PackageOf(name)) {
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
func (c *closure) captureAt(l *lane, b *border) (*checkpoint.Capture, checkpoint.Refusal) {
	if c.index == nil {
		return nil, checkpoint.Refusal{}
	}
	at := checkpoint.Point{Goroutine: l.number, Head: b.Head}
	if refusal := cmp.Or(c.index.Refusals[at.Whole()], c.index.Refusals[at]); refusal.Reason != "" {
		return nil, refusal
	}
	return c.index.Captures[at], checkpoint.Refusal{}
}
