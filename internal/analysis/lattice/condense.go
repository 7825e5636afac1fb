package lattice

import (
	"slices"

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
	open       int32 = -3 // it is on the stack
)

// A condenser finds the strongly connected components of "a cut that holds this must hold that", by Tarjan's
// algorithm. Beside an event's causes, such a cut must hold the next event while its goroutine's condition is false.
type condenser struct {
	*Lattice
	base       Cut
	conditions map[int]Local
	weights    map[eventgraph.Node]int64

	blocks  []block
	blockOf []int32  // by Node, once it is visited
	order   []uint32 // by Node: when it was visited, from 1
	visited uint32
	stack   []eventgraph.Node
	edges   []eventgraph.Node
}

// condense returns the blocks beyond base that the weights need, each after those that it needs.
func (l *Lattice) condense(base Cut, conditions []Local, weights []weight) []block {
	c := &condenser{
		Lattice: l, base: base, conditions: indexByLane(conditions), weights: make(map[eventgraph.Node]int64, len(weights)),
		blockOf: make([]int32, l.graph.Len()+1), order: make([]uint32, l.graph.Len()+1),
	}
	for _, w := range weights {
		c.weights[w.node] += w.amount
	}
	for _, w := range weights {
		if c.order[w.node] == 0 {
			c.visit(w.node)
		}
	}
	return c.blocks
}

// implied appends the events beyond the base that come with n. None stands for one that the run lacks.
func (c *condenser) implied(list []eventgraph.Node, n eventgraph.Node) []eventgraph.Node {
	begin := len(list)
	list = c.needs(list, n)
	kept := slices.DeleteFunc(list[begin:], func(other eventgraph.Node) bool { return c.ranks[other] <= c.base[c.laneOf(other)] })
	list = list[:begin+len(kept)]
	if condition, constrained := c.conditions[c.laneOf(n)]; constrained && !condition.holds(c.ranks[n]) {
		list = append(list, c.graph.Next(n))
	}
	return list
}

func (c *condenser) visit(root eventgraph.Node) {
	type frame struct {
		node  eventgraph.Node
		low   uint32
		edges int // where its edges begin
	}
	var frames []frame
	enter := func(n eventgraph.Node) {
		c.visited++
		c.order[n], c.blockOf[n], c.stack = c.visited, open, append(c.stack, n)
		frames = append(frames, frame{n, c.visited, len(c.edges)})
		c.edges = c.implied(c.edges, n)
	}
	for enter(root); len(frames) > 0; {
		top := &frames[len(frames)-1]
		if last := len(c.edges) - 1; last >= top.edges {
			next := c.edges[last]
			c.edges = c.edges[:last]
			switch {
			case next == eventgraph.None:
			case c.order[next] == 0:
				enter(next)
			case c.blockOf[next] == open:
				top.low = min(top.low, c.order[next])
			}
			continue
		}
		frames = frames[:len(frames)-1]
		if top.low == c.order[top.node] {
			c.close(top.node)
		} else {
			frames[len(frames)-1].low = min(frames[len(frames)-1].low, top.low)
		}
	}
}

// close takes root's component off the stack.
func (c *condenser) close(root eventgraph.Node) {
	begin := len(c.stack) - 1
	for c.stack[begin] != root {
		begin--
	}
	b, edges, possible := block{node: root}, len(c.edges), true
	for _, n := range c.stack[begin:] {
		b.weight += c.weights[n]
		c.edges = c.implied(c.edges, n)
		for _, other := range c.edges[edges:] {
			if other == eventgraph.None || c.blockOf[other] == impossible {
				possible = false
			} else if c.blockOf[other] >= 0 {
				b.needs = append(b.needs, c.blockOf[other])
			}
		}
		c.edges = c.edges[:edges]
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
	for _, n := range c.stack[begin:] {
		c.blockOf[n] = number
	}
	c.stack = c.stack[:begin]
}
