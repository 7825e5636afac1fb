package planner

import (
	"slices"

	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// route turns a closed set of segments into what a replay follows.
func (c *closure) route() *checkpoint.Route {
	r := &checkpoint.Route{Partial: !c.whole(), Capacities: map[uint64]uint64{}}
	for object, progress := range c.reached {
		if progress.touched || progress.filled {
			c.findGaps(r, object)
		}
	}
	for i := range c.progress {
		if c.progress[i].upTo != nil {
			r.Parts = append(r.Parts, c.part(i))
		}
	}
	return r
}

// findGaps adds the stretches of an object's events that are left out before an executed one.
func (c *closure) findGaps(r *checkpoint.Route, object int) {
	o := &c.graph.Objects[object]
	var done uint64
	for _, n := range c.graph.On(object) {
		if !c.has(n) {
			continue
		}
		order := c.graph.Order(n)
		if order != done+1 {
			r.Gaps = append(r.Gaps, checkpoint.Gap{Object: o.Number, After: done, Last: order - 1})
			c.marks[n] |= afterGap
		}
		done = order
	}
	if o.Class == trace.ClassChannel && !o.Foreign && !c.has(c.firstOn(object)) {
		r.Capacities[o.Number] = o.Capacity
	}
}

func (c *closure) part(i int) checkpoint.Part {
	g, p := &c.goroutines[i], &c.progress[i]
	part := checkpoint.Part{Goroutine: g.number, Limit: checkpoint.Never, Cut: checkpoint.Never}
	if c.goal.Cut != nil {
		part.Cut = c.goal.Cut[g.number]
	}
	previous, unchecked := -1, uint64(0) // the loop that has been restored since the last check
	for k := range g.borders {
		b := &g.borders[k]
		if !p.needs(k) {
			continue
		}
		if k != previous+1 {
			from := &g.borders[previous+1]
			if check, ok := c.check(g, from); ok {
				part.Checks = append(part.Checks, check)
			}
			part.Jumps, unchecked = append(part.Jumps, c.jump(i, from, b)), b.Loop
			if !slices.Contains(c.restored, b.site) {
				c.restored = append(c.restored, b.site)
			}
		} else if b.role == checkpointed && (c.isFlat(b) || b.Loop == unchecked || g.number == c.goal.Only) {
			if check, ok := c.check(g, b); ok {
				part.Checks, unchecked = append(part.Checks, check), 0
			}
		}
		for _, n := range g.events[b.at:p.upTo[k]] {
			if step := c.step(n); step.Action != checkpoint.Perform || step.After != (checkpoint.Moment{}) {
				part.Steps = append(part.Steps, step)
			}
		}
		previous = k
	}
	if previous < len(g.borders)-1 || p.upTo[previous] < g.end(previous) {
		part.Limit = c.countBefore(g, p.upTo[previous])
	}
	return part
}

// countBefore returns how many events g has had when it has done the last one below a rank.
func (c *closure) countBefore(g *goroutine, rank int) uint64 {
	if rank == 0 {
		return 0
	}
	return c.graph.Seq(g.events[rank-1]) + 1
}

func (c *closure) jump(i int, from, to *border) checkpoint.Jump {
	g := &c.goroutines[i]
	j := checkpoint.Jump{
		From: from.Head, Round: to.Round, Seq: c.countBefore(g, from.at), Resume: c.graph.SeqAt(i, to.at), Loops: to.Loops,
		Leave: to.moment, Arrive: to.moment, Flat: c.isFlat(to), State: to.State,
	}
	if from.at < to.at {
		j.Leave = c.moment(g.events[from.at])
	}
	if !j.Flat {
		capture, _ := c.captureAt(g, to)
		j.State = capture.State
	}
	return j
}

func (c *closure) check(g *goroutine, b *border) (checkpoint.Check, bool) {
	if b.role != checkpointed || c.distrusts(b) {
		return checkpoint.Check{}, false
	}
	if c.isFlat(b) {
		return checkpoint.Check{Head: b.Head, Flat: true, Sum: checkpoint.Sum(b.State)}, true
	}
	capture, _ := c.captureAt(g, b)
	if capture == nil || capture.HasDescendants {
		return checkpoint.Check{}, false
	}
	return checkpoint.Check{Head: b.Head, Sum: checkpoint.Sum(capture.State)}, true
}

func (c *closure) step(n node) checkpoint.Step {
	step := checkpoint.Step{Seq: c.graph.Seq(n)}
	if c.marks[n]&afterGap != 0 {
		step.After = c.moment(n)
	}
	if o := c.objectOf(n); o.Class == trace.ClassChannel && !o.Foreign && !c.hasFlag(n, trace.Panicked) {
		c.stepMessage(&step, n)
	}
	if c.goal.Cut != nil && c.isWanted(n) {
		// A debugger chooses the order from here on, and may change the messages.
		if step.After != (checkpoint.Moment{}) {
			step.After = checkpoint.Last
		}
		step.Action, step.Value = checkpoint.Perform, nil
	}
	return step
}

func (c *closure) stepMessage(step *checkpoint.Step, n node) {
	switch kind, link := c.kind(n), c.links[n]; {
	case kind == trace.Recv && link != none && !c.has(link):
		c.unguarded = c.unguarded || c.goroutineOf(n).number == c.goal.Only && !c.isWithinLoop(n)
		message, logged := c.valueOf(link, n)
		step.After = c.moment(n)
		if c.hasFlag(n, trace.Closed) {
			step.Action = checkpoint.DeliverClosed
		} else if message != nil {
			step.Action, step.Value = checkpoint.DeliverDeep, message.Value
		} else {
			step.Action, step.Value = checkpoint.DeliverFlat, logged.value
		}
	case kind == trace.Send:
		if message, _ := c.valueOf(n, none); message != nil && message.Traits == 0 && len(message.Value) > 0 {
			step.Action, step.Value = checkpoint.Compare, message.Value
		}
		receive := c.receiverOf(n)
		if receive == none || c.has(receive) {
			return
		}
		// The sender goes on only after what its receiver did before.
		step.Action = checkpoint.Drop
		if c.hasFlag(n, trace.Direct) && receive != dropped {
			step.After = c.moment(receive)
			step.After.Tick++
		}
	}
}
