package planner

import (
	"slices"

	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// The index knows what memory the loops with checkpoints reach. Any other code may read whatever it can
// synchronise with, however indirectly. So when it synchronises, no loop whose memory is exposed may be in a jump.

// An observation is an executed event by which such code may come to see memory.
type observation struct {
	moment checkpoint.Moment
	at     ref
}

func (c *closure) observe(at ref, e *event) {
	if !c.anyExposed || c.isWithinLoop(at) {
		return
	}
	switch e.kind {
	case trace.Recv, trace.Err:
		if e.link.lane < 0 && e.flags&trace.Foreign == 0 || e.link.lane == at.lane || e.object >= 0 && c.objects[e.object].class == trace.ClassTimer {
			return
		}
	case trace.Send:
		if e.flags&trace.Direct == 0 {
			return
		}
	default:
		if !checkpoint.Acquires(e.kind) {
			return
		}
	}
	c.observations = append(c.observations, observation{e.moment(), at})
}

// settleObservations adds the exposed segments during which there was one.
func (c *closure) settleObservations() {
	seen := c.observations
	c.observations = nil
	slices.SortFunc(seen, func(a, b observation) int { return a.moment.Compare(b.moment) })
	for i, l := range c.lanes {
		p := &c.progress[i]
		for k := 0; k < len(p.exposed) && len(seen) > 0; k++ {
			if !p.exposed[k] || l.borders[k].at == l.end(k) {
				continue
			}
			first, _ := slices.BinarySearchFunc(seen, l.events[l.borders[k].at].moment(), func(o observation, m checkpoint.Moment) int { return o.moment.Compare(m) })
			end := checkpoint.Last
			if int(l.end(k)) < len(l.events) {
				end = l.events[l.end(k)].moment()
			}
			if first < len(seen) && seen[first].moment.Compare(end) <= 0 && seen[first].at.lane != int32(i) {
				c.needFor(ref{int32(i), l.end(k) - 1}, seenOutside, seen[first].at)
			}
		}
	}
}

const seenOutside = "its state may be seen, outside any loop with a checkpoint, by"
