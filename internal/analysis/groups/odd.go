package groups

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

const (
	// rarity is how many times commoner than a step or a shape another must be, to make it odd.
	rarity = 20
	// reach is how many events of a goroutine are searched, each way, for the loop that a step interrupts.
	reach = 32
	// usualShapes bounds the shapes that a rare molecule is compared with.
	usualShapes = 64
)

// An Oddity is something that a few groups do and the like of them do not.
type Oddity struct {
	What, Why string // clean
	Count     int    // how often it happens
	First     Group

	class oddClass
	usual int // how often the usual thing happens
	step  *Step
	shape *Shape // if no one step is at fault
}

// Marks reports whether the groups of a shape have the oddity.
func (o *Oddity) Marks(shape *Shape) bool {
	return o.shape == shape || slices.Contains(shape.Steps, o.step)
}

type oddClass uint8

// The classes, the most suspect first.
const (
	panics oddClass = iota
	unreceived
	otherReceiver
	incomplete
	interruption
	doubtful
)

// findOddities judges steps rather than shapes, for the most part. Which
// messages cross, and so share a group, is a matter of timing and means little.
func (c *Catalog) findOddities() {
	commonest := map[*Act]*Step{} // by send
	for _, step := range c.steps.all {
		if usual := commonest[step.Act]; step.Act.IsMessage() && (usual == nil || step.Count > usual.Count) {
			commonest[step.Act] = step
		}
	}
	byStep := map[*Step]*Oddity{}
	for _, step := range c.steps.all {
		if odd := c.oddStep(step, commonest[step.Act]); odd != nil {
			odd.step, odd.What, odd.Count, odd.First = step, step.Text(c.names), step.Count, c.Partition.Of(step.First)
			byStep[step], c.Oddities = odd, append(c.Oddities, odd)
		}
	}
	for _, shape := range c.Shapes {
		var worst *Oddity
		for _, step := range shape.Steps {
			if odd := byStep[step]; odd != nil && (worst == nil || odd.class < worst.class) {
				worst = odd
			}
		}
		if worst == nil && c.Partition.tied != nil {
			worst = c.oddMolecule(shape)
			if worst != nil {
				c.Oddities = append(c.Oddities, worst)
			}
		}
		if worst != nil {
			shape.Odd = worst.Why
		}
	}
	slices.SortStableFunc(c.Oddities, func(a, b *Oddity) int {
		return cmp.Or(cmp.Compare(a.class, b.class), cmp.Compare(b.usual/b.Count, a.usual/a.Count))
	})
}

// oddStep says why a step is odd, or returns nil. usual is the commonest step with the same send.
func (c *Catalog) oddStep(step, usual *Step) *Oddity {
	last := cmp.Or(step.Receive, step.Act)
	switch {
	case step.Count == 0 || c.Partition.isFolded(step.First):
		return nil // a call that now and then has to wait inside a library is no news
	case step.Act.Flags&trace.Panicked != 0:
		return &Oddity{class: panics, Why: "it panicked"}
	case step.isOpen():
		return &Oddity{class: unreceived, Why: "nobody was seen to receive it, so its group is open"}
	case last.Lost:
		return &Oddity{class: doubtful, Why: "the trace lacks its cause, so its group may be too small"}
	case last.Flags&trace.Unsure != 0:
		return &Oddity{class: doubtful, Why: "uninstrumented code shares the channel, so its group may be wrong"}
	case usual != nil && usual.Receive != nil && usual.Count >= rarity*step.Count:
		why := fmt.Sprintf("%s others from that send went to %s", display.Number(usual.Count), usual.Receive.who(c.names))
		return &Oddity{class: otherReceiver, Why: why, usual: usual.Count}
	}
	loop := c.loopAround(step.First, rarity*step.Count)
	if mate := c.Partition.mate(step.First); loop == nil && mate != eventgraph.None {
		loop = c.loopAround(mate, rarity*step.Count)
	}
	if loop == nil {
		return nil
	}
	why := fmt.Sprintf("it interrupts %s of: %s", display.Count(loop.Count, "repeat"), loop.Text(c.names))
	return &Oddity{class: interruption, Why: why, usual: loop.Count}
}

// loopAround returns the commonest step that n's goroutine takes both shortly
// before and shortly after n, if that happens at least so often in the run.
// So what a goroutine does once before or after its loop is not odd.
func (c *Catalog) loopAround(n eventgraph.Node, often int) (loop *Step) {
	nearby := func(move func(eventgraph.Node) eventgraph.Node) (steps []*Step) {
		for at := move(n); at != eventgraph.None && len(steps) < reach; at = move(at) {
			steps = append(steps, c.steps.of(at))
		}
		return steps
	}
	before := nearby(c.Partition.previous)
	for _, step := range nearby(c.Partition.next) {
		if step.Count >= often && (loop == nil || step.Count > loop.Count) && slices.Contains(before, step) {
			loop = step
		}
	}
	return loop
}

// oddMolecule finds a rare shape odd if it is a common one with something left out, such as a request with no reply.
// One that has all of a commoner shape is whole, whatever else it has from several such molecules that timing merged.
func (c *Catalog) oddMolecule(shape *Shape) *Oddity {
	for _, usual := range c.Shapes[:min(len(c.Shapes), usualShapes)] {
		if !shape.HasMessage || !usual.HasMessage || usual.Count < rarity*shape.Count || shape.includes(usual) {
			return nil
		}
		if !usual.includes(shape) {
			continue
		}
		missing := usual.Steps[slices.IndexFunc(usual.Steps, func(s *Step) bool { return !slices.Contains(shape.Steps, s) })]
		why := fmt.Sprintf("the %s of shape %d also have: %s", display.Count(usual.Count, "molecule"), usual.Number, missing.Text(c.names))
		return &Oddity{What: shape.Title, Why: why, Count: shape.Count, First: shape.First, class: incomplete, usual: usual.Count, shape: shape}
	}
	return nil
}

// includes reports whether s has every step of other.
func (s *Shape) includes(other *Shape) bool {
	return !slices.ContainsFunc(other.Steps, func(step *Step) bool { return !slices.Contains(s.Steps, step) })
}
