package planner

import (
	"slices"

	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// route turns a closed set of segments into what a replay follows.
func (c *closure) route() *checkpoint.Route {
	r := &checkpoint.Route{Partial: !c.whole(), Capacities: map[uint64]uint64{}}
	for i := range c.objects {
		if c.reached[i].touched || c.reached[i].filled {
			c.findGaps(r, &c.objects[i])
		}
	}
	for i := range c.progress {
		if c.progress[i].upTo != nil {
			r.Parts = append(r.Parts, c.part(int32(i)))
		}
	}
	return r
}

func (c *closure) findGaps(r *checkpoint.Route, o *object) {
	var done uint64
	for _, at := range o.events {
		if !c.has(at) {
			continue
		}
		order := c.event(at).order
		if order != done+1 {
			r.Gaps = append(r.Gaps, checkpoint.Gap{Object: o.number, After: done, Last: order - 1})
			c.progress[at.lane].executed[at.index] = afterGap
		}
		done = order
	}
	if o.class == trace.ClassChannel && !o.foreign && !c.has(c.find(o, 1)) {
		r.Capacities[o.number] = o.capacity
	}
}

func (c *closure) part(lane int32) checkpoint.Part {
	l, p := c.lanes[lane], &c.progress[lane]
	part := checkpoint.Part{Goroutine: l.number, Limit: checkpoint.Never, Cut: checkpoint.Never}
	if c.goal.Cut != nil {
		part.Cut = c.goal.Cut[l.number]
	}
	previous, unchecked := -1, uint64(0) // the loop that has been restored since the last check
	for k := range l.borders {
		b := &l.borders[k]
		if !p.needs(k) {
			continue
		}
		if k != previous+1 {
			from := &l.borders[previous+1]
			if check, ok := c.check(l, from); ok {
				part.Checks = append(part.Checks, check)
			}
			part.Jumps, unchecked = append(part.Jumps, c.jump(l, from, b)), b.Loop
			if !slices.Contains(c.restored, b.site) {
				c.restored = append(c.restored, b.site)
			}
		} else if b.role == checkpointed && (c.isFlat(b) || b.Loop == unchecked || l.number == c.goal.Only) {
			if check, ok := c.check(l, b); ok {
				part.Checks, unchecked = append(part.Checks, check), 0
			}
		}
		for i := b.at; i < p.upTo[k]; i++ {
			if step := c.step(ref{lane, i}); step.Action != checkpoint.Perform || step.After != (checkpoint.Moment{}) {
				part.Steps = append(part.Steps, step)
			}
		}
		previous = k
	}
	if previous < len(l.borders)-1 || p.upTo[previous] < l.end(previous) {
		part.Limit = l.seq(p.upTo[previous]-1) + 1
	}
	return part
}

func (c *closure) jump(l *lane, from, to *border) checkpoint.Jump {
	j := checkpoint.Jump{
		From: from.Head, Round: to.Round, Seq: l.seq(from.at-1) + 1, Resume: l.seq(to.at), Loops: to.Loops,
		Leave: to.moment, Arrive: to.moment, Flat: c.isFlat(to), State: to.State,
	}
	if from.at < to.at {
		j.Leave = l.events[from.at].moment()
	}
	if !j.Flat {
		capture, _ := c.captureAt(l, to)
		j.State = capture.State
	}
	return j
}

func (c *closure) check(l *lane, b *border) (checkpoint.Check, bool) {
	if b.role != checkpointed || c.distrusts(b) {
		return checkpoint.Check{}, false
	}
	if c.isFlat(b) {
		return checkpoint.Check{Head: b.Head, Flat: true, Sum: checkpoint.Sum(b.State)}, true
	}
	capture, _ := c.captureAt(l, b)
	if capture == nil || capture.Brood {
		return checkpoint.Check{}, false
	}
	return checkpoint.Check{Head: b.Head, Sum: checkpoint.Sum(capture.State)}, true
}

func (c *closure) step(at ref) checkpoint.Step {
	l, e := c.lanes[at.lane], c.event(at)
	step := checkpoint.Step{Seq: l.seq(at.index)}
	if c.progress[at.lane].executed[at.index] == afterGap {
		step.After = e.moment()
	}
	if e.object >= 0 && c.objects[e.object].class == trace.ClassChannel && !c.objects[e.object].foreign && e.flags&trace.Panicked == 0 {
		c.stepMessage(&step, at, e)
	}
	if c.goal.Cut != nil && at.index >= c.progress[at.lane].wantFrom {
		// A debugger chooses the order from here on, and may change the messages.
		if step.After != (checkpoint.Moment{}) {
			step.After = checkpoint.Last
		}
		step.Action, step.Value = checkpoint.Perform, nil
	}
	return step
}

func (c *closure) stepMessage(step *checkpoint.Step, at ref, e *event) {
	switch {
	case e.kind == trace.Recv && e.link != none && !c.has(e.link):
		c.unguarded = c.unguarded || c.lanes[at.lane].number == c.goal.Only && !c.isWithinLoop(at)
		message, logged := c.valueOf(e.link, at)
		step.After = e.moment()
		if e.flags&trace.Closed != 0 {
			step.Action = checkpoint.DeliverClosed
		} else if message != nil {
			step.Action, step.Value = checkpoint.DeliverDeep, message.Value
		} else {
			step.Action, step.Value = checkpoint.DeliverFlat, logged.value
		}
	case e.kind == trace.Send:
		if message, _ := c.valueOf(at, none); message != nil && message.Traits == 0 && len(message.Value) > 0 {
			step.Action, step.Value = checkpoint.Compare, message.Value
		}
		receive := c.receiverOf(e)
		if receive == none || c.has(receive) {
			return
		}
		// The sender goes on only after what its receiver did before.
		step.Action = checkpoint.Drop
		if e.flags&trace.Direct != 0 && receive != dropped {
			step.After = c.event(receive).moment()
			step.After.Tick++
		}
	}
}
