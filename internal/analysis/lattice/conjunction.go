package lattice

import (
	"slices"

	"github.com/ddgen/ddgen/internal/history/eventgraph"
)

// Least returns the least cut in which all conditions hold, if there is any. No two may be on one goroutine.
//
// This is Garg and Waldecker's test of a weak conjunctive predicate: while a
// goroutine's condition is false, no cut from here on can do without its next event.
// It follows each edge at most once.
func (l *Lattice) Least(conditions []Local) (Cut, bool) { return l.least(conditions, nil) }

// least is Least among the cuts that hold seeds.
func (l *Lattice) least(conditions []Local, seeds []eventgraph.Node) (Cut, bool) {
	cut, pending, byLane := slices.Clone(l.bottom), slices.Clone(seeds), indexByLane(conditions)
	advance := func(lane int, state uint32) bool {
		if c, constrained := byLane[lane]; constrained {
			state, constrained = c.from(state)
			if !constrained {
				return false
			}
		}
		for _, n := range l.lanes[lane][cut[lane]:state] {
			begin := len(pending)
			pending = l.needs(pending, n)
			kept := slices.DeleteFunc(pending[begin:], func(cause eventgraph.Node) bool { return l.laneOf(cause) == lane })
			pending = pending[:begin+len(kept)]
		}
		cut[lane] = state
		return true
	}
	for _, c := range conditions {
		if !advance(c.Lane, cut[c.Lane]) {
			return nil, false
		}
	}
	for len(pending) > 0 {
		n := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if lane := l.laneOf(n); l.ranks[n] > cut[lane] && !advance(lane, l.ranks[n]) {
			return nil, false
		}
	}
	return cut, true
}

func indexByLane(conditions []Local) map[int]Local {
	byLane := make(map[int]Local, len(conditions))
	for _, c := range conditions {
		byLane[c.Lane] = c
	}
	return byLane
}

// First returns a least cut in which one of the conditions holds, if there is any. Every path meets such a cut.
func (l *Lattice) First(conditions []Local) (Cut, bool) {
	first := eventgraph.None
	for _, c := range conditions {
		state, holds := c.from(l.bottom[c.Lane])
		if !holds {
			continue
		}
		if state == l.bottom[c.Lane] {
			return slices.Clone(l.bottom), true
		}
		if step := l.stepOf(l.lanes[c.Lane][state-1]); first == eventgraph.None || step < first {
			first = step
		}
	}
	if first == eventgraph.None {
		return nil, false
	}
	return l.least(nil, []eventgraph.Node{first})
}

// Unavoidable reports whether every path meets a cut in which all conditions hold. No two may be on one goroutine.
//
// This is Garg and Waldecker's test of a strong conjunctive predicate. It holds if each
// goroutine has a span such that every span begins before any ends. A span that can end
// before another goroutine's begins cannot do so with that one's later spans either, and is dropped.
func (l *Lattice) Unavoidable(conditions []Local) bool {
	// The changes of a lane are the beginnings and ends of its spans in turn.
	// Its current span begins at change number begin, which is 0 if the span is there from the start.
	var watched []Changes
	var begin []uint32
	for _, c := range conditions {
		changes := Changes{Lane: c.Lane}
		for _, s := range c.Spans {
			changes.States = append(changes.States, s.First, s.Last+1)
		}
		watched, begin = append(watched, changes), append(begin, 1)
		if c.holds(l.bottom[c.Lane]) {
			begin[len(begin)-1] = 0
		}
	}
	lanes := l.project(watched)
	endsTooSoon := func(i, other int) bool {
		if begin[other] == 0 || int(begin[i]) == len(lanes[i].steps) {
			return false
		}
		end := lanes[i].steps[begin[i]]
		return end.past.Count(uint64(other)) < uint64(begin[other]) || end.node == lanes[other].steps[begin[other]-1].node
	}
	var moved []int
	for i := range lanes {
		moved = append(moved, i)
		if int(begin[i]) > len(lanes[i].steps) {
			return false
		}
	}
	for len(moved) > 0 {
		i := moved[len(moved)-1]
		moved = moved[:len(moved)-1]
		for j := range lanes {
			dropped := i
			if endsTooSoon(j, i) {
				dropped = j
			} else if !endsTooSoon(i, j) {
				continue
			}
			begin[dropped] += 2
			if int(begin[dropped]) > len(lanes[dropped].steps) {
				return false
			}
			moved = append(moved, i, dropped)
			break
		}
	}
	return true
}
