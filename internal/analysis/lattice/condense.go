package lattice

import (
	"maps"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/scc"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
)

// A block is events that a cut which meets some conditions holds all or none of.
type block struct {
	node   eventgraph.Node // one of them
	weight int64
	needs  []int32 // earlier blocks
}

// What a condenser may know of an event beside its block.
const (
	free       int32 = -1 // it adds nothing, and needs no block
	impossible int32 = -2 // no cut that meets the conditions holds it
	unplaced   int32 = -3 // its component is being placed
)

// A condenser finds the strongly connected components of "a cut that holds this must hold that".
// Beside an event's causes, such a cut must hold the next event while its goroutine's condition is false.
type condenser struct {
	*Lattice
	base       history.Cut
	conditions map[int]Local
	weights    map[eventgraph.Node]int64

	blocks  []block
	blockOf []int32 // by Node, once its component is found
}

// condense returns the blocks beyond base that the weights need, each after those that it needs.
func (l *Lattice) condense(base history.Cut, conditions []Local, weights map[eventgraph.Node]int64) []block {
	c := &condenser{Lattice: l, base: base, conditions: indexByGoroutine(conditions), weights: weights, blockOf: make([]int32, l.graph.Len()+1)}
	scc.Find(len(c.blockOf), slices.Values(slices.Sorted(maps.Keys(weights))), c.implied, c.place)
	return c.blocks
}

// mustGoOn reports whether the condition of n's goroutine is false after n.
func (c *condenser) mustGoOn(n eventgraph.Node) bool {
	condition, constrained := c.conditions[c.graph.Index(n)]
	return constrained && !condition.holds(c.State(n))
}

// implied enumerates for [scc.Find] the events beyond the base that come with n.
func (c *condenser) implied(n eventgraph.Node, i int) (eventgraph.Node, bool) {
	var other eventgraph.Node
	switch after := c.graph.After(n); {
	case i == 0:
		if c.mustGoOn(n) {
			other = c.graph.Next(n)
		}
	case i <= len(after):
		other = after[len(after)-i]
	case i == len(after)+1:
		other = c.graph.From(n)
	case i == len(after)+2:
		other = c.graph.Previous(n)
	case i == len(after)+3:
		other = c.graph.Handoff(n)
	default:
		return n, false
	}
	if c.graph.Holds(c.base, other) {
		return n, true
	}
	return other, true
}

// place makes a block of a component, unless it can do without one of its own.
func (c *condenser) place(events []eventgraph.Node) {
	for _, n := range events {
		c.blockOf[n] = unplaced
	}
	b, possible := block{node: events[len(events)-1]}, true
	for _, n := range events {
		b.weight += c.weights[n]
		if c.graph.Next(n) == eventgraph.None && c.mustGoOn(n) {
			possible = false
		}
		for other := range scc.Targets(n, c.implied) {
			if c.blockOf[other] == impossible {
				possible = false
			} else if c.blockOf[other] >= 0 {
				b.needs = append(b.needs, c.blockOf[other])
			}
		}
	}
	slices.Sort(b.needs)
	b.needs = slices.Compact(b.needs)
	number := int32(len(c.blocks))
	switch {
	case !possible:
		number = impossible
	case b.weight == 0 && len(b.needs) == 0:
		number = free
	case b.weight == 0 && len(b.needs) == 1: // it may as well be part of that one
		number = b.needs[0]
	default:
		c.blocks = append(c.blocks, b)
	}
	for _, n := range events {
		c.blockOf[n] = number
	}
}
