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
	event  node
}

// observe notes n if it is an observation.
func (c *closure) observe(n node) {
	if !c.anyExposed || c.isWithinLoop(n) || c.isVouchedFor(n) || !c.graph.Label(n).Site.HasUserFrame() {
		return
	}
	var sees bool
	switch kind, link := c.kind(n), c.links[n]; kind {
	case trace.Recv, trace.Err:
		sees = (exists(link) || c.hasFlag(n, trace.Foreign)) && !c.sameGoroutine(n, link) && c.objectOf(n).Class != trace.ClassTimer
	case trace.Send:
		sees = c.hasFlag(n, trace.Direct)
	default:
		sees = checkpoint.Acquires(kind)
	}
	if sees {
		c.observations = append(c.observations, observation{c.moment(n), n})
	}
}

// settleObservations adds the exposed segments during which there was one.
func (c *closure) settleObservations() {
	seen := c.observations
	c.observations = nil
	slices.SortFunc(seen, func(a, b observation) int { return a.moment.Compare(b.moment) })
	for i := range c.goroutines {
		g, p := &c.goroutines[i], &c.progress[i]
		for k := 0; k < len(p.exposed) && len(seen) > 0; k++ {
			if !p.exposed[k] || g.borders[k].at == g.end(k) {
				continue
			}
			first, _ := slices.BinarySearchFunc(seen, c.moment(g.events[g.borders[k].at]), func(o observation, m checkpoint.Moment) int { return o.moment.Compare(m) })
			end := checkpoint.Last
			if g.end(k) < len(g.events) {
				end = c.moment(g.events[g.end(k)])
			}
			if first < len(seen) && seen[first].moment.Compare(end) <= 0 && c.graph.Index(seen[first].event) != i {
				c.needFor(g.events[g.end(k)-1], seenOutside, seen[first].event)
			}
		}
	}
}

const seenOutside = "its state may be seen, outside any loop with a checkpoint, by"
