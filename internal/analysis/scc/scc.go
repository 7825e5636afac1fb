// Package scc finds the strongly connected components of a directed graph.
//
// It is Tarjan's algorithm with Pearce's saving of one number for each node. It does not
// recurse, since a path through the events of a run may have many millions of nodes.
package scc

import "iter"

// A Node is a number from 0 up to the size of its graph, which is less than 1<<31.
type Node interface{ ~int | ~int32 | ~uint32 }

// Find calls found with each component that can be reached from roots, after all the other
// components that it reaches. It returns the component of each of those nodes, counted from 0.
//
// edge returns the target of n's edge number i, or false if n has no more than i edges.
// It may return n itself for a number that it has no use for. The search is depth first, and takes
// roots and edges in order. The last of a component's nodes is the one that it came to first.
// found may reorder the nodes, but must not keep the slice.
func Find[N Node](size int, roots iter.Seq[N], edge func(n N, i int) (N, bool), found func(nodes []N)) []uint32 {
	s := search[N]{edge: edge, found: found, low: make([]uint32, size)}
	for root := range roots {
		if s.low[root] == 0 {
			s.explore(root)
		}
	}
	for n := range s.low {
		s.low[n] &^= finished
	}
	return s.low
}

// Range yields the nodes from first up to end, for use as roots.
func Range[N Node](first, end N) iter.Seq[N] {
	return func(yield func(N) bool) {
		for n := first; n < end && yield(n); n++ {
		}
	}
}

// Targets yields the target of each of n's edges.
func Targets[N Node](n N, edge func(n N, i int) (N, bool)) iter.Seq[N] {
	return func(yield func(N) bool) {
		for i := 0; ; i++ {
			if target, more := edge(n, i); !more || !yield(target) {
				return
			}
		}
	}
}

type search[N Node] struct {
	edge  func(N, int) (N, bool)
	found func([]N)

	// low is 0 for a node that has not been visited, and then the least visiting number that it is known to
	// reach. Once its component is found it is finished plus the component's number. That is above every
	// visiting number, so an edge into a finished component never lowers anything.
	low                 []uint32
	visited, components uint32
	path                []frame[N]
	waiting             []N // have left the path, and are in no component yet
}

const finished = 1 << 31

// A frame is a node on the path of the search.
type frame[N Node] struct {
	node N
	edge uint32 // the next to follow
	root bool   // it has reached nothing that was visited before it
}

func (s *search[N]) explore(root N) {
	s.enter(root)
	for len(s.path) > 0 {
		top := &s.path[len(s.path)-1]
		target, more := s.edge(top.node, int(top.edge))
		switch {
		case !more:
			s.leave(*top)
		case s.low[target] == 0:
			s.enter(target) // the edge is looked at again on the way back
		default:
			top.edge++
			if s.low[target] < s.low[top.node] {
				s.low[top.node], top.root = s.low[target], false
			}
		}
	}
}

func (s *search[N]) enter(n N) {
	s.visited++
	s.low[n] = s.visited
	s.path = append(s.path, frame[N]{node: n, root: true})
}

func (s *search[N]) leave(f frame[N]) {
	s.path = s.path[:len(s.path)-1]
	s.waiting = append(s.waiting, f.node)
	if !f.root {
		return
	}
	begin := len(s.waiting) - 1
	for begin > 0 && s.low[s.waiting[begin-1]] >= s.low[f.node] {
		begin--
	}
	for _, n := range s.waiting[begin:] {
		s.low[n] = finished | s.components
	}
	s.components++
	s.found(s.waiting[begin:])
	s.waiting = s.waiting[:begin]
}
