package planner

import (
	"slices"

	"github.com/ddgen/ddgen/logging/trace"
)

// A replay takes real locks and counts real wait groups, so it must execute both halves of each use, or neither.

// pairLocks links each acquisition of a lock and its release to each other.
func (s *surveyor) pairLocks(o *object) {
	var holders []ref
	for _, at := range o.events {
		switch e := s.event(at); e.kind {
		case trace.Lock, trace.RLock:
			holders = append(holders, at)
		case trace.Unlock, trace.RUnlock:
			if len(holders) == 0 {
				if s.file.Horizon != 0 {
					e.link = dropped
				}
				continue
			}
			i := max(0, slices.IndexFunc(holders, func(holder ref) bool { return holder.lane == at.lane }))
			e.link, s.event(holders[i]).link = holders[i], at
			holders = slices.Delete(holders, i, i+1)
		}
	}
}

// findRests notes the places among a wait group's events before which its count was zero.
func (s *surveyor) findRests(o *object) {
	var count int64
	for i, at := range o.events {
		if s.event(at).order != uint64(i+1) { // the count is lost with the dropped events
			return
		}
		if count == 0 {
			o.rests = append(o.rests, i)
		}
		count += s.deltas[at]
	}
}

const sharesGroup = "it shares a sync.WaitGroup with"

// followGroup adds the events of a wait group between the two rests around one.
func (c *closure) followGroup(at ref, e *event, o *object) {
	place, _ := c.place(o, e.order)
	next, _ := slices.BinarySearch(o.rests, place+1)
	from, to := 0, len(o.events)
	if next > 0 {
		from = o.rests[next-1]
	}
	if next < len(o.rests) {
		to = o.rests[next]
	}
	progress := &c.reached[e.object]
	switch {
	case e.kind == trace.Wait && (!c.whole() || c.file.Horizon != 0):
		c.needEarlier(at, e, sharesGroup)
	case !c.whole() && e.kind == trace.Add: // only a Wait needs the count to come down
	case !c.whole():
		for _, other := range o.events[from:place] {
			if c.event(other).kind == trace.Add {
				c.need(other)
			}
		}
	case c.event(o.events[to-1]).order != uint64(to):
		c.err = ErrDropped
	case !progress.spells[from]:
		if progress.spells == nil {
			progress.spells = map[int]bool{}
		}
		progress.spells[from] = true
		for _, other := range o.events[from:to] {
			c.needFor(other, sharesGroup, at)
		}
	}
}
