package groups

import (
	"strings"

	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

// Molecules returns larger groups, each a union of atoms: the smallest that
// also keep whole each critical section, and each round of a goroutine's loop.
// A request and its reply are then one group, and so is an item's way through a pipeline.
// A write to a connection shares its molecule with the reads of its bytes.
func Molecules(graph *eventgraph.Graph) *Partition {
	return (&Partition{Graph: graph}).tieMolecules().divide()
}

func (p *Partition) tieMolecules() *Partition {
	p.tied, p.readers = make([]bool, p.Graph.Len()+1), map[eventgraph.Node][]eventgraph.Node{}
	rounds := rounds{seen: map[operation]int{}}
	for _, g := range p.Graph.Run.Goroutines {
		events := p.eventsOf(g)
		p.tieRounds(events, &rounds)
		p.sections(events, p.tie)
	}
	for n := range p.held() {
		for _, cause := range p.Graph.After(n) {
			if p.label(n).Kind == trace.NetRead && p.label(cause).Kind == trace.NetWrite {
				p.readers[cause] = append(p.readers[cause], n)
			}
		}
	}
	return p
}

// communicates reports whether an event sends or receives, on a channel or a connection.
func communicates(label *eventgraph.Label) bool {
	return label.IsMessage() || label.IsDelivery() || label.Kind == trace.NetWrite || label.Kind == trace.NetRead && label.Flags&trace.Closed == 0
}

func (p *Partition) tie(stretch []eventgraph.Node) {
	for _, n := range stretch {
		p.tied[n] = true
	}
}

// tieRounds ties each round together, from its first message to its last.
func (p *Partition) tieRounds(events []eventgraph.Node, r *rounds) {
	r.begin()
	latest := -1
	for i, n := range events {
		if label := p.label(n); communicates(label) {
			if r.continues(label) && latest >= 0 {
				p.tie(events[latest:i])
			}
			latest = i
		}
	}
}

// sections visits the events from each outermost Lock up to its Unlock. It returns the Lock that has none, or None.
func (p *Partition) sections(events []eventgraph.Node, visit func([]eventgraph.Node)) eventgraph.Node {
	depth, begin := 0, 0
	for i, n := range events {
		switch p.label(n).Kind {
		case trace.Lock, trace.RLock:
			depth++
			if depth == 1 {
				begin = i
			}
		case trace.Unlock, trace.RUnlock:
			if depth == 1 {
				visit(events[begin:i])
			}
			depth = max(depth-1, 0)
		}
	}
	if depth == 0 {
		return eventgraph.None
	}
	return events[begin]
}

// rounds tells where a goroutine's loop comes round, which the trace does not
// record: at a send or receive that this round has already passed, or at a
// second receive by a select in one function.
type rounds struct {
	number   int
	seen     map[operation]int // the latest round that passed each
	selected *trace.Site       // this round's receive by a select
}

type operation struct {
	site *trace.Site
	kind trace.Kind
}

func (r *rounds) begin() { r.number, r.selected = r.number+1, nil }

// continues takes the next send or receive, and reports whether it belongs to the same round as the last.
func (r *rounds) continues(label *eventgraph.Label) bool {
	site := label.Site.Actual()
	selects := label.Kind == trace.Recv && strings.HasPrefix(site.Source, "case ")
	key := operation{label.Site, label.Kind}
	again := r.seen[key] == r.number ||
		selects && r.selected != nil && r.selected.Function == site.Function && r.selected.Package == site.Package
	if again {
		r.begin()
	}
	r.seen[key] = r.number
	if selects && r.selected == nil {
		r.selected = site
	}
	return !again
}
