package suggest

import (
	"go/ast"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file tells the events that the program's logic leads to from those that the schedule
// happened to allow. An event is steady if no select chose it, and the program did not end
// without waiting for it. Another run with the same input should have it too.

// A survey is what is known of one run's events.
type survey struct {
	graph   *eventgraph.Graph
	joined  []bool                      // by Node; see awaited
	chosen  map[*trace.Site]bool        // whether each go statement only ran because a select chose so
	patient map[*history.Goroutine]bool // it slept after its last go statement, or a goroutine that it descends from did
}

func newSurvey(graph *eventgraph.Graph) *survey {
	return &survey{graph, awaited(graph), map[*trace.Site]bool{}, map[*history.Goroutine]bool{}}
}

func isRoot(g *history.Goroutine) bool { return g.Origin == history.Main || g.Origin == history.Test }

// settles reports whether g had time for all its events, although nothing waited for them. Its parent must have been asked about.
func (s *survey) settles(g *history.Goroutine) bool {
	for _, n := range s.graph.Events(g.Index) {
		switch label := s.graph.Label(n); {
		case !isRoot(g), label.Folded:
		case label.Kind == trace.Go:
			s.patient[g] = false
		case label.Kind == trace.Sleep, label.Kind == trace.Recv && label.Object.Exists() && label.Object.Class() == trace.ClassTimer:
			s.patient[g] = true
		}
	}
	if g.Origin == history.Spawned {
		s.patient[g] = s.patient[g.Parent]
	}
	// A library that starts a goroutine, as for a request, tends to wait for it.
	return (s.patient[g] || g.Origin == history.Adopted || g.Site.Library) && (g.Last.Kind == trace.End || g.Block != nil)
}

// A choice follows one goroutine, to tell which of its events depend on what a select chose.
type choice struct {
	always   bool     // the goroutine itself does
	open     bool     // it may still be in a case
	function ast.Node // of that case
}

// decides reports whether a select chose the next event, which has that setting.
func (c *choice) decides(s *setting, own bool) bool {
	if s.isCase || s.isInSelect() {
		c.open, c.function = true, s.function
	} else if own || s.function == c.function {
		c.open = false
	}
	return c.always || c.open
}

// awaited returns, by Node, the events that a main goroutine or a test could not have ended without.
// Who had a lock first, or made room in a buffer, does not count: it may be otherwise next time.
func awaited(graph *eventgraph.Graph) []bool {
	needed := make([]bool, graph.Len()+1)
	for n := eventgraph.Node(graph.Len()); n > eventgraph.None; n-- {
		needed[n] = needed[n] || isRoot(graph.Goroutine(n))
		if !needed[n] {
			continue
		}
		needed[graph.Previous(n)], needed[graph.From(n)] = true, true
		for _, cause := range graph.Synced(n) {
			switch graph.Label(cause).Kind {
			case trace.Recv:
				needed[cause] = needed[cause] || graph.From(cause) == graph.Previous(n)
			case trace.Unlock, trace.RUnlock, trace.Store, trace.Put:
			default:
				needed[cause] = true
			}
		}
	}
	return needed
}
