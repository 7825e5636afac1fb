// Package groups divides a run into process interaction groups, after Yang and
// Marsland, "Distributed Debugging in the Large".
//
// A group is the events between two consistent cuts, where every message that is
// sent in it is also received in it. An atomic group holds no smaller one. The
// atomic groups are the strongly connected components of the event graph in
// which a send and its receive point at each other, and so they form a DAG.
package groups

import (
	"cmp"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/scc"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Group is a group's place in its [Partition], from 0. Every group comes after those that precede it.
type Group uint32

// A Partition is the events of a run, each in one group. With libraries folded it has only those that are shown.
type Partition struct {
	Graph *eventgraph.Graph

	tied    []bool                                // by Node: it shares a group with its goroutine's next event. nil for atoms
	readers map[eventgraph.Node][]eventgraph.Node // of each write to a connection; nil for atoms
	shown   []eventgraph.Node                     // by Node: its goroutine's latest event up to it that is shown. nil if nothing is folded
	calls   map[*trace.Site]*eventgraph.Label     // see label
	groupOf []uint32                              // by Node
	events  []eventgraph.Node                     // of one group after another
	bounds  []uint32                              // where each group begins in events, and where the last ends
}

// Atoms returns the atomic groups.
func Atoms(graph *eventgraph.Graph) *Partition { return (&Partition{Graph: graph}).divide() }

// divide finds the groups. A component is found after all that it needs, so they come out causes first.
func (p *Partition) divide() *Partition {
	size := p.Graph.Len() + 1
	count := 0
	for range p.held() {
		count++
	}
	p.events, p.bounds = make([]eventgraph.Node, 0, count), make([]uint32, 1, count+1)
	p.groupOf = scc.Find(size, p.held(), p.need, func(group []eventgraph.Node) {
		slices.Sort(group)
		p.events = append(p.events, group...)
		p.bounds = append(p.bounds, uint32(len(p.events)))
	})
	return p
}

// need enumerates for [scc.Find] the events that a cut between groups must hold
// if it holds n: its causes, and the later events that must share its group.
func (p *Partition) need(n eventgraph.Node, i int) (eventgraph.Node, bool) {
	switch {
	case i == 0:
		return cmp.Or(p.previous(n), n), true
	case i == 1:
		return cmp.Or(p.mate(n), n), true
	case i == 2 && p.tied != nil && p.tied[n]:
		return cmp.Or(p.next(n), n), true
	case i == 2:
		return n, true
	}
	i -= 3
	readers := p.readers[n]
	if i < len(readers) {
		return readers[i], true
	}
	cause, more := p.cause(n, i-len(readers))
	return cmp.Or(cause, n), more
}

// Len returns the number of groups.
func (p *Partition) Len() int { return len(p.bounds) - 1 }

// Of returns the group of an event that p [Partition.Holds].
func (p *Partition) Of(n eventgraph.Node) Group { return Group(p.groupOf[n]) }

// Events returns the events of g, causes first. The caller must not change them.
func (p *Partition) Events(g Group) []eventgraph.Node { return p.events[p.bounds[g]:p.bounds[g+1]] }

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
		add(p.previous(n))
		for i := 0; ; i++ {
			cause, more := p.cause(n, i)
			if !more {
				break
			}
			add(cause)
		}
	}
	slices.Sort(list[begin:])
	return list[:begin+len(slices.Compact(list[begin:]))]
}

// IsOpen reports whether g has a message that nobody was seen to receive.
func (p *Partition) IsOpen(g Group) bool { return slices.ContainsFunc(p.Events(g), p.isOpen) }

func (p *Partition) isOpen(n eventgraph.Node) bool {
	label := p.label(n)
	return label.IsMessage() && label.Flags&trace.Foreign == 0 && p.Graph.Mate(n) == eventgraph.None
}

// IsUnsure reports whether g has an event whose pairing is in doubt, or whose cause is lost.
func (p *Partition) IsUnsure(g Group) bool {
	return slices.ContainsFunc(p.Events(g), func(n eventgraph.Node) bool {
		label := p.label(n)
		return label.Lost || label.Flags&trace.Unsure != 0
	})
}

// Bounds returns the consistent cuts at which g starts and ends.
// The start is all the groups that precede g, and the end adds g to that.
// With libraries folded, both also hold what those events need by way of libraries, and the start lacks what needs g so.
func (p *Partition) Bounds(g Group) (start, end history.Cut) {
	var before []eventgraph.Node
	for _, earlier := range p.After(nil, g) {
		before = append(before, p.Events(earlier)[0])
	}
	needs := func(list []eventgraph.Node, n eventgraph.Node) []eventgraph.Node {
		if !p.Holds(n) {
			return list
		}
		return slices.AppendSeq(list, scc.Targets(n, p.need))
	}
	start = p.Graph.Extend(p.Graph.Run.Start(), before, needs)
	end = p.Graph.Extend(slices.Clone(start), p.Events(g)[:1], needs)
	if p.shown != nil {
		start = p.Graph.Past(p.Graph.Frontier(start)...).Meet(p.Graph.Without(p.Events(g)...))
		end = p.Graph.Past(p.Graph.Frontier(end)...)
	}
	return start, end
}
