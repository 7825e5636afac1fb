// Package groups divides a run into process interaction groups, after Yang and
// Marsland, "Distributed Debugging in the Large".
//
// A group is the events between two consistent cuts, where every message that is
// sent in it is also received in it. An atomic group holds no smaller one. The
// atomic groups are the strongly connected components of the event graph in
// which a send and its receive point at each other, and so they form a DAG.
package groups

import (
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Group is a group's place in its [Partition], from 0. Every group comes after those that precede it.
type Group uint32

// A Partition is the events of a run, each in one group.
type Partition struct {
	Graph *eventgraph.Graph

	tied    []bool                                // by Node: it shares a group with its goroutine's next event. nil for atoms
	readers map[eventgraph.Node][]eventgraph.Node // of each write to a connection; nil for atoms
	groupOf []uint32                              // by Node
	members []eventgraph.Node                     // of one group after another
	bounds  []uint32                              // where each group begins in members, and where the last ends
}

// Atoms returns the atomic groups.
func Atoms(graph *eventgraph.Graph) *Partition {
	p := &Partition{Graph: graph}
	p.divide()
	return p
}

// Len returns the number of groups.
func (p *Partition) Len() int { return len(p.bounds) - 1 }

// Of returns the group of an event.
func (p *Partition) Of(n eventgraph.Node) Group { return Group(p.groupOf[n]) }

// Events returns the events of g, causes first. The caller must not change them.
func (p *Partition) Events(g Group) []eventgraph.Node { return p.members[p.bounds[g]:p.bounds[g+1]] }

// ID returns the id of g, which is that of its first event.
func (p *Partition) ID(g Group) string { return p.Graph.Ref(p.Events(g)[0]).ID() }

// After appends to list, in order, the groups that have an edge to g.
// Precedence is the transitive closure of this.
func (p *Partition) After(list []Group, g Group) []Group {
	begin := len(list)
	add := func(cause eventgraph.Node) {
		if cause != eventgraph.None && p.Of(cause) != g && (len(list) == begin || list[len(list)-1] != p.Of(cause)) {
			list = append(list, p.Of(cause))
		}
	}
	for _, n := range p.Events(g) {
		add(p.Graph.Previous(n))
		for _, cause := range p.Graph.After(n) {
			add(cause)
		}
	}
	slices.Sort(list[begin:])
	return list[:begin+len(slices.Compact(list[begin:]))]
}

// IsOpen reports whether g has a message that nobody was seen to receive.
func (p *Partition) IsOpen(g Group) bool { return slices.ContainsFunc(p.Events(g), p.isOpen) }

func (p *Partition) isOpen(n eventgraph.Node) bool {
	label := p.Graph.Label(n)
	return label.IsMessage() && label.Flags&trace.Foreign == 0 && p.Graph.Mate(n) == eventgraph.None
}

// IsUnsure reports whether g has an event whose pairing is in doubt, or whose cause is lost.
func (p *Partition) IsUnsure(g Group) bool {
	return slices.ContainsFunc(p.Events(g), func(n eventgraph.Node) bool {
		label := p.Graph.Label(n)
		return label.Lost || label.Flags&trace.Unsure != 0
	})
}

// Bounds returns the consistent cuts at which g starts and ends, as counts of events.
// The start is all the groups that precede g, and the end adds g to that.
func (p *Partition) Bounds(g Group) (start, end map[*history.Goroutine]uint64) {
	var before []eventgraph.Node
	for _, earlier := range p.After(nil, g) {
		before = append(before, p.Events(earlier)[0])
	}
	return p.Graph.Past(before, p.companions), p.Graph.Past(p.Events(g)[:1], p.companions)
}

// companions appends the later events that must share a group with n.
func (p *Partition) companions(list []eventgraph.Node, n eventgraph.Node) []eventgraph.Node {
	if mate := p.Graph.Mate(n); mate > n {
		list = append(list, mate)
	}
	if p.tied != nil && p.tied[n] {
		list = append(list, p.Graph.Next(n))
	}
	return append(list, p.readers[n]...)
}
