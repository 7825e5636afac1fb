package planner

import (
	"slices"

	"github.com/ddgen/ddgen/logging/trace"
)

// A replay takes real locks and counts real wait groups, so it must execute both halves of each use, or neither.

// pairLocks links each acquisition of a lock and its release to each other.
func (p *Planner) pairLocks(object int) {
	var holders []node
	for _, n := range p.graph.On(object) {
		switch p.kind(n) {
		case trace.Lock, trace.RLock:
			holders = append(holders, n)
		case trace.Unlock, trace.RUnlock:
			if len(holders) == 0 {
				if p.file.Horizon != 0 {
					p.links[n] = dropped
				}
				continue
			}
			i := max(0, slices.IndexFunc(holders, func(holder node) bool { return p.sameGoroutine(n, holder) }))
			p.links[n], p.links[holders[i]] = holders[i], n
			holders = slices.Delete(holders, i, i+1)
		}
	}
}

// findZeros notes the places among a wait group's events before which its count was zero.
func (p *Planner) findZeros(object int, deltas map[node]int64) {
	var count int64
	for place, n := range p.graph.On(object) {
		if !p.isUnbroken(object, place) { // the count is lost with the dropped events
			return
		}
		if count == 0 {
			p.zeros[object] = append(p.zeros[object], place)
		}
		count += deltas[n]
	}
}

const sharesGroup = "it shares a sync.WaitGroup with"

// followGroup adds the round of a wait group that n lies in: its events from one count of zero to the next.
func (c *closure) followGroup(n node, object int) {
	events, zeros := c.graph.On(object), c.zeros[object]
	place, _ := c.graph.Place(object, c.graph.Order(n))
	next, _ := slices.BinarySearch(zeros, place+1)
	from, to := 0, len(events)
	if next > 0 {
		from = zeros[next-1]
	}
	if next < len(zeros) {
		to = zeros[next]
	}
	switch kind := c.kind(n); {
	case kind == trace.Wait && (!c.whole() || c.file.Horizon != 0):
		c.needEarlier(n, sharesGroup)
	case !c.whole() && kind == trace.Add: // only a Wait needs the count to come down
	case !c.whole():
		for _, other := range events[from:place] {
			if c.kind(other) == trace.Add {
				c.need(other)
			}
		}
	case !c.isUnbroken(object, to-1):
		c.err = ErrDropped
	case !c.groupRounds[events[from]]:
		c.groupRounds[events[from]] = true
		for _, other := range events[from:to] {
			c.needFor(other, sharesGroup, n)
		}
	}
}
