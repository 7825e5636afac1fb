package groups

import (
	"slices"

	"github.com/ddgen/ddgen/internal/history/eventgraph"
)

// A search is Tarjan's algorithm for strongly connected components, without
// recursion, and with Pearce's one number for each node.
//
// It follows the edges from an event to what it needs: its causes, and the later
// events that must share its group. A component is finished after all that it
// reaches, so the groups come out causes first.
type search struct {
	*Partition
	low     []uint32 // by Node: 0 if unvisited, its low link, or finished plus its group
	visited uint32
	path    []frame
	waiting []eventgraph.Node // visited, left, and not yet in a group
}

const finished = 1 << 31

// A frame is a node on the search's path.
type frame struct {
	node eventgraph.Node
	edge uint32 // the next to follow
	root bool   // it has reached nothing that was visited before it
}

func (p *Partition) divide() {
	events := p.Graph.Len()
	p.members, p.bounds = make([]eventgraph.Node, 0, events), make([]uint32, 1, events+1)
	s := search{Partition: p, low: make([]uint32, events+1)}
	for n := eventgraph.Node(1); int(n) <= events; n++ {
		if s.low[n] == 0 {
			s.explore(n)
		}
	}
	for n := range s.low {
		s.low[n] &^= finished
	}
	p.groupOf = s.low
}

// need returns the node at the end of one of n's edges, which may be None, and whether there is such an edge.
func (s *search) need(n eventgraph.Node, edge uint32) (eventgraph.Node, bool) {
	switch edge {
	case 0:
		return s.Graph.Previous(n), true
	case 1:
		return s.Graph.Mate(n), true
	case 2:
		if s.tied != nil && s.tied[n] {
			return s.Graph.Next(n), true
		}
		return eventgraph.None, true
	}
	i, after := int(edge-3), s.Graph.After(n)
	if i < len(after) {
		return after[i], true
	}
	if readers := s.readers[n]; i-len(after) < len(readers) {
		return readers[i-len(after)], true
	}
	return eventgraph.None, false
}

func (s *search) enter(n eventgraph.Node) {
	s.visited++
	s.low[n], s.path = s.visited, append(s.path, frame{node: n, root: true})
}

func (s *search) explore(start eventgraph.Node) {
	for s.enter(start); len(s.path) > 0; {
		top := &s.path[len(s.path)-1]
		needed, more := s.need(top.node, top.edge)
		switch {
		case !more:
			s.leave(*top)
			s.path = s.path[:len(s.path)-1]
		case needed == eventgraph.None:
			top.edge++
		case s.low[needed] == 0:
			s.enter(needed) // the edge is looked at again on the way back
		default:
			top.edge++
			if s.low[needed] < s.low[top.node] {
				s.low[top.node], top.root = s.low[needed], false
			}
		}
	}
}

func (s *search) leave(f frame) {
	s.waiting = append(s.waiting, f.node)
	if !f.root {
		return
	}
	begin := len(s.waiting) - 1
	for begin > 0 && s.low[s.waiting[begin-1]] >= s.low[f.node] {
		begin--
	}
	component := s.waiting[begin:]
	slices.Sort(component)
	for _, n := range component {
		s.low[n] = finished | uint32(s.Len())
	}
	s.members, s.waiting = append(s.members, component...), s.waiting[:begin]
	s.bounds = append(s.bounds, uint32(len(s.members)))
}
