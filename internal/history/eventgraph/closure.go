package eventgraph

import (
	"cmp"
	"slices"

	"github.com/ddgen/ddgen/internal/history"
)

// Holds reports whether n lies before a cut. None lies before every cut.
func (g *dag) Holds(cut history.Cut, n Node) bool { return n == None || g.Seq(n) < cut[g.Index(n)] }

// Last returns a goroutine's last event before a cut, of those that the graph holds, or None.
func (g *dag) Last(cut history.Cut, goroutine int) Node {
	if held := g.Held(goroutine, cut[goroutine]); held > 0 {
		return g.sequences[goroutine].nodes[held-1]
	}
	return None
}

// Frontier returns the Last event of each goroutine that has one, in increasing order.
func (g *dag) Frontier(cut history.Cut) (frontier []Node) {
	for goroutine := range cut {
		if last := g.Last(cut, goroutine); last != None {
			frontier = append(frontier, last)
		}
	}
	slices.Sort(frontier)
	return frontier
}

// Extend adds seeds to cut, with the earlier events of their goroutines and all that any added event needs. It returns cut.
// If cut held all that its own events need, it is then the least such cut above it that holds seeds.
//
// needs appends to a list the events that a cut must hold if it holds n: for a consistent cut, Causes.
// They may be later than n, or None. It is called once for each added event, when cut already holds
// that. The list is what remains to be added, so needs can give up by returning nil.
func (g *dag) Extend(cut history.Cut, seeds []Node, needs func(list []Node, n Node) []Node) history.Cut {
	for pending := slices.Clone(seeds); len(pending) > 0; {
		last := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if g.Holds(cut, last) {
			continue
		}
		goroutine := g.Index(last)
		added := g.Events(goroutine)[g.Held(goroutine, cut[goroutine]) : g.Rank(last)+1]
		cut[goroutine] = g.Seq(last) + 1
		for _, n := range added {
			kept := len(pending)
			pending = needs(pending, n)
			if pending == nil {
				return cut
			}
			for _, needed := range pending[kept:] {
				if !g.Holds(cut, needed) {
					pending[kept] = needed
					kept++
				}
			}
			pending = pending[:kept]
		}
	}
	return cut
}

// Past returns the least consistent cut that holds seeds.
func (g *Graph) Past(seeds ...Node) history.Cut {
	followed := map[Node]bool{} // barriers
	return g.Extend(g.Run.Start(), seeds, func(list []Node, n Node) []Node {
		if barrier := g.Barrier(n); barrier != None {
			if followed[barrier] {
				return append(list, g.From(n))
			}
			followed[barrier] = true
		}
		return append(append(list, g.From(n)), g.After(n)...)
	})
}

// ResetLine returns all that happens before an event, without the event.
// Each goroutine's last event in it is that goroutine's latest to precede the event.
func (g *Graph) ResetLine(n Node) history.Cut { return g.Past(g.Causes(nil, n)...) }

// Without returns the greatest consistent cut that lacks seeds. Beyond it lies their future: they, and all that they happen before.
func (g *Graph) Without(seeds ...Node) history.Cut {
	cut := g.Run.End()
	for i, s := range g.sequences { // a builder may have added a node for a last Block
		cut[i] = max(cut[i], s.seq(uint32(len(s.nodes))))
	}
	if len(seeds) == 0 {
		return cut
	}
	future := NewSweep(g, make([]uint8, len(g.nodes))) // 1 for the events in it
	for _, n := range seeds {
		future.Values[n] = 1
	}
	for n := slices.Min(seeds); int(n) < len(g.nodes); n++ {
		if future.Values[n] != 0 || future.MaxOfCauses(n) != 0 {
			future.Values[n] = 1
			cut[g.Index(n)] = min(cut[g.Index(n)], g.Seq(n))
		}
	}
	return cut
}

// A Sweep helps to work out a value for each event from those of its causes, going through the events causes first.
type Sweep[T cmp.Ordered] struct {
	Values []T // by Node; that of None is the least that MaxOfCauses returns

	graph    *Graph
	barriers map[Node]T
}

// NewSweep returns a sweep over values, which has a place for None and for each event.
func NewSweep[T cmp.Ordered](g *Graph, values []T) *Sweep[T] {
	return &Sweep[T]{Values: values, graph: g, barriers: map[Node]T{}}
}

// MaxOfCauses returns the greatest value among the direct causes of n. Their values must not change afterwards.
func (s *Sweep[T]) MaxOfCauses(n Node) T {
	return max(s.Values[s.graph.Previous(n)], s.Values[s.graph.From(n)], s.MaxOfAfter(n))
}

// MaxOfAfter is MaxOfCauses for After alone.
func (s *Sweep[T]) MaxOfAfter(n Node) T {
	barrier := s.graph.Barrier(n)
	if barrier != None {
		if greatest, known := s.barriers[barrier]; known {
			return greatest
		}
	}
	greatest := s.Values[None]
	for _, cause := range s.graph.After(n) {
		greatest = max(greatest, s.Values[cause])
	}
	if barrier != None {
		s.barriers[barrier] = greatest
	}
	return greatest
}
