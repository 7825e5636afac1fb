package automaton

import "slices"

// A choice is the node that takes an event, and how many behaviors go on from the event before.
type choice struct {
	node int32
	kept int
}

// Parse tells in which behavior each watched event of a stretch lies, and how
// many of the behaviors around the previous one it is still within. The stretch
// must match the pattern, or at least be a beginning of a match.
//
// Where there are several ways, it prefers as package regexp does: the earlier
// alternative, and one more repetition. A pass from the end finds the nodes from
// which the rest can be matched, so the pass from the start never has to go back.
func (a *Automaton) Parse(symbols []Symbol, visit func(index int, context *Context, kept int)) {
	if !a.HasBehaviors {
		for i, symbol := range symbols {
			if symbol != Unwatched {
				visit(i, nil, 0)
			}
		}
		return
	}
	var few [16]*State
	viable := few[:0]
	if len(symbols) > len(few) {
		viable = make([]*State, 0, len(symbols))
	}
	s := a.ending(symbols)
	for _, symbol := range slices.Backward(symbols) {
		if symbol != Unwatched {
			s = a.previous(s, symbol)
			viable = append(viable, s)
		}
	}
	at, depth := a.entry, 0
	for i, symbol := range symbols {
		if symbol != Unwatched {
			s, viable = viable[len(viable)-1], viable[:len(viable)-1]
			chosen := a.choose(at, s)
			taker := &a.nodes[chosen.node]
			visit(i, taker.context, min(depth, chosen.kept))
			at, depth = taker.next, taker.context.Depth()
		}
	}
}

// ending returns the backward state after the last of symbols.
func (a *Automaton) ending(symbols []Symbol) *State {
	s := a.Start()
	for _, symbol := range symbols {
		if symbol != Unwatched {
			s = a.Next(s, symbol)
		}
	}
	if !s.Accepts {
		return a.backward.state(slices.Clone(s.nodes))
	}
	if a.backward.start == nil {
		a.backward.start = a.backward.state([]int32{accept})
	}
	return a.backward.start
}

// previous returns the nodes that take symbol and then lead to one of s.
func (a *Automaton) previous(s *State, symbol Symbol) *State {
	if known, ok := s.edges.get(symbol); ok {
		return known
	}
	if a.before == nil {
		a.before = make([][]int32, len(a.nodes))
		for i, n := range a.nodes {
			for _, next := range [...]int32{n.next, n.other} {
				if next != nowhere {
					a.before[next] = append(a.before[next], int32(i))
				}
			}
		}
	}
	var takers []int32
	pending, work := slices.Clone(s.nodes), 2*stateSize
	for a.search++; len(pending) > 0; {
		n := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		for _, earlier := range a.before[n] {
			work++
			switch {
			case !a.visit(earlier):
			case a.nodes[earlier].pattern == nil:
				pending = append(pending, earlier)
			case a.takes(earlier, symbol):
				takers = append(takers, earlier)
			}
		}
	}
	a.spend(nodeWork * work)
	previous := a.backward.state(takers)
	s.edges.put(symbol, previous)
	return previous
}

// choose returns the most preferred of the viable nodes that from leads to.
func (a *Automaton) choose(from int32, viable *State) choice {
	if known, ok := viable.choices.get(from); ok {
		return known
	}
	pending := []choice{{from, a.nodes[from].context.Depth()}}
	for a.search++; ; a.spend(nodeWork) {
		c := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if !a.visit(c.node) {
			continue
		}
		n := &a.nodes[c.node]
		c.kept = min(c.kept, n.context.Depth())
		if n.pattern == nil {
			pending = append(pending, choice{n.other, c.kept}, choice{n.next, c.kept})
		} else if _, found := slices.BinarySearch(viable.nodes, c.node); found {
			viable.choices.put(from, c)
			return c
		}
	}
}
