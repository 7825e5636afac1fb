package groups

import (
	"iter"
	"slices"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

// A library's locks and pools order nearly all events of a busy program, and would make one group of many.
// So the groups that people read hold only the events that are shown, with the edges between
// the user's own events and the messages that libraries pass on. A call is one event, and sends nothing itself.

// ShownAtoms is [Atoms] with libraries folded.
func ShownAtoms(graph *eventgraph.Graph) *Partition { return folded(graph).divide() }

// ShownMolecules is [Molecules] with libraries folded.
func ShownMolecules(graph *eventgraph.Graph) *Partition { return folded(graph).tieMolecules().divide() }

func folded(graph *eventgraph.Graph) *Partition {
	p := &Partition{Graph: graph}
	if !graph.Run.HasLibraries() {
		return p
	}
	p.shown, p.calls = make([]eventgraph.Node, graph.Len()+1), map[*trace.Site]*eventgraph.Label{}
	for n := eventgraph.Node(1); int(n) <= graph.Len(); n++ {
		p.shown[n] = n
		if !graph.Label(n).IsShown() {
			p.shown[n] = p.shown[graph.Previous(n)]
		}
	}
	return p
}

// Folds reports whether p leaves out any of the graph's events.
func (p *Partition) Folds() bool { return p.shown != nil }

// Holds reports whether n is in any group.
func (p *Partition) Holds(n eventgraph.Node) bool {
	return n != eventgraph.None && (p.shown == nil || p.shown[n] == n)
}

// held yields the events that are in groups, in order.
func (p *Partition) held() iter.Seq[eventgraph.Node] {
	return func(yield func(eventgraph.Node) bool) {
		for n := eventgraph.Node(1); int(n) <= p.Graph.Len(); n++ {
			if p.Holds(n) && !yield(n) {
				return
			}
		}
	}
}

// eventsOf returns those of a goroutine's events that are in groups.
func (p *Partition) eventsOf(g *history.Goroutine) []eventgraph.Node {
	events := p.Graph.Events(g.Index)
	if p.shown == nil {
		return events
	}
	return slices.DeleteFunc(slices.Clone(events), func(n eventgraph.Node) bool { return !p.Holds(n) })
}

func (p *Partition) isFolded(n eventgraph.Node) bool {
	return p.shown != nil && p.Graph.Label(n).Folded
}

// label is that of the graph, except that an event which stands for a call is only that.
func (p *Partition) label(n eventgraph.Node) *eventgraph.Label {
	label := p.Graph.Label(n)
	if p.shown == nil || !label.Folded {
		return label
	}
	at := label.Site
	if p.calls[at] == nil {
		call := &trace.Site{Package: at.Package, Function: at.Function, File: at.File, Line: at.Line, Name: at.Callee}
		p.calls[at] = &eventgraph.Label{Kind: trace.Call, Site: call, Folded: true, EndsCall: true}
	}
	return p.calls[at]
}

func (p *Partition) previous(n eventgraph.Node) eventgraph.Node {
	if p.shown == nil {
		return p.Graph.Previous(n)
	}
	return p.shown[p.Graph.Previous(n)]
}

func (p *Partition) next(n eventgraph.Node) eventgraph.Node {
	n = p.Graph.Next(n)
	for n != eventgraph.None && !p.Holds(n) {
		n = p.Graph.Next(n)
	}
	return n
}

func (p *Partition) mate(n eventgraph.Node) eventgraph.Node {
	if mate := p.Graph.Mate(n); mate != eventgraph.None && !p.isFolded(n) && !p.isFolded(mate) {
		return mate
	}
	return eventgraph.None
}

// cause enumerates the causes of n other than its previous event and its send. Some may be None.
func (p *Partition) cause(n eventgraph.Node, i int) (cause eventgraph.Node, more bool) {
	after := p.Graph.After(n)
	switch {
	case i < len(after) && (p.isFolded(n) || p.isFolded(after[i])):
		return eventgraph.None, true
	case i < len(after):
		return after[i], true
	case p.shown == nil:
		return eventgraph.None, false
	}
	if via := p.Graph.Via(n); i-len(after) < len(via) {
		return p.shown[via[i-len(after)]], true
	}
	return eventgraph.None, false
}

// pasts returns, for each group, all that happens before its events, by way of libraries too.
func (p *Partition) pasts() []clock.Vector {
	graph := p.Graph
	var causes []eventgraph.Node
	lastUse := make([]eventgraph.Node, graph.Len()+1)
	for n := eventgraph.Node(1); int(n) <= graph.Len(); n++ {
		causes = graph.Causes(causes[:0], n)
		for _, cause := range causes {
			lastUse[cause] = n
		}
	}
	pasts, needed := make([]clock.Vector, p.Len()), map[eventgraph.Node]clock.Vector{}
	for n := eventgraph.Node(1); int(n) <= graph.Len(); n++ {
		var past clock.Vector
		causes = graph.Causes(causes[:0], n)
		for _, cause := range causes {
			past = past.Merge(needed[cause])
			if lastUse[cause] == n {
				delete(needed, cause)
			}
		}
		past = past.Raise(uint64(graph.Index(n)), graph.Seq(n)+1)
		if lastUse[n] != eventgraph.None {
			needed[n] = past
		}
		if p.Holds(n) {
			pasts[p.Of(n)] = pasts[p.Of(n)].Merge(past)
		}
	}
	return pasts
}
