package lattice

import (
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
)

// Least returns the least cut in which all conditions hold, or nil. No two may be on one goroutine.
//
// This is Garg and Waldecker's test of a weak conjunctive predicate: while a
// goroutine's condition is false, no cut from here on can do without its next event.
// It follows each edge at most once.
func (l *Lattice) Least(conditions []Local) history.Cut { return l.least(conditions, nil) }

// least is Least among the cuts that hold seeds.
func (l *Lattice) least(conditions []Local, seeds []eventgraph.Node) history.Cut {
	cut, byGoroutine, possible := slices.Clone(l.bottom), indexByGoroutine(conditions), true
	// advance appends the event that next makes a goroutine's condition hold, unless it holds in state.
	advance := func(list []eventgraph.Node, c Local, state uint32) []eventgraph.Node {
		next, ok := c.from(state)
		if !ok {
			possible = false
			return nil
		}
		if next > state {
			list = append(list, l.eventTo(c.Goroutine, next))
		}
		return list
	}
	seeds = slices.Clip(seeds)
	for _, c := range conditions {
		seeds = advance(seeds, c, l.StateAt(cut, c.Goroutine))
		if !possible {
			return nil
		}
	}
	l.graph.Extend(cut, seeds, func(list []eventgraph.Node, n eventgraph.Node) []eventgraph.Node {
		list = append(l.graph.Causes(list, n), l.graph.Handoff(n))
		if g := l.graph.Index(n); l.graph.Seq(n)+1 == cut[g] {
			if c, constrained := byGoroutine[g]; constrained {
				return advance(list, c, l.State(n))
			}
		}
		return list
	})
	if !possible {
		return nil
	}
	return cut
}

func indexByGoroutine(conditions []Local) map[int]Local {
	byGoroutine := make(map[int]Local, len(conditions))
	for _, c := range conditions {
		byGoroutine[c.Goroutine] = c
	}
	return byGoroutine
}

// First returns a least cut in which one of the conditions holds, or nil. Every path meets such a cut.
func (l *Lattice) First(conditions []Local) history.Cut {
	first := eventgraph.None
	for _, c := range conditions {
		state, holds := c.from(l.StateAt(l.bottom, c.Goroutine))
		if !holds {
			continue
		}
		if state == l.StateAt(l.bottom, c.Goroutine) {
			return slices.Clone(l.bottom)
		}
		if step := l.stepOf(l.eventTo(c.Goroutine, state)); first == eventgraph.None || step < first {
			first = step
		}
	}
	if first == eventgraph.None {
		return nil
	}
	return l.least(nil, []eventgraph.Node{first})
}

// Unavoidable reports whether every path meets a cut in which all conditions hold. No two may be on one goroutine.
//
// This is Garg and Waldecker's test of a strong conjunctive predicate. It holds if each
// goroutine has a span such that every span begins before any ends. A span that can end
// before another goroutine's begins cannot do so with that one's later spans either, and is dropped.
func (l *Lattice) Unavoidable(conditions []Local) bool {
	// The changes of a goroutine are the beginnings and ends of its spans in turn.
	// Its current span begins at change number begin, which is 0 if the span is there from the start.
	var watched []Changes
	var begin []uint32
	for _, c := range conditions {
		changes := Changes{Goroutine: c.Goroutine}
		for _, s := range c.Spans {
			changes.States = append(changes.States, s.First, s.Last+1)
		}
		watched, begin = append(watched, changes), append(begin, 1)
		if c.holds(l.StateAt(l.bottom, c.Goroutine)) {
			begin[len(begin)-1] = 0
		}
	}
	sequences := l.project(watched)
	endsTooSoon := func(i, other int) bool {
		if begin[other] == 0 || int(begin[i]) == len(sequences[i].steps) {
			return false
		}
		end := sequences[i].steps[begin[i]]
		return end.past.Count(uint64(other)) < uint64(begin[other]) || end.node == sequences[other].steps[begin[other]-1].node
	}
	var moved []int
	for i := range sequences {
		moved = append(moved, i)
		if int(begin[i]) > len(sequences[i].steps) {
			return false
		}
	}
	for len(moved) > 0 {
		i := moved[len(moved)-1]
		moved = moved[:len(moved)-1]
		for j := range sequences {
			dropped := i
			if endsTooSoon(j, i) {
				dropped = j
			} else if !endsTooSoon(i, j) {
				continue
			}
			begin[dropped] += 2
			if int(begin[dropped]) > len(sequences[dropped].steps) {
				return false
			}
			moved = append(moved, i, dropped)
			break
		}
	}
	return true
}
