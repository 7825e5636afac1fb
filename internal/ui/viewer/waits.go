package viewer

import (
	"cmp"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/analysis/source"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/ui/viewer/diagram"
	"github.com/ddgen/ddgen/logging/trace"
)

// fewWaiters is how many goroutines a wait-for graph draws one by one. With more, alike ones are one node.
const fewWaiters = 12

// A waitsBuilder fills in a wait-for graph.
type waitsBuilder struct {
	*Viewer
	*graph
	lines   source.Lines
	folded  bool
	counted map[waitKey]bool // the goroutines and objects that have a node
	sizes   map[int]int      // by node: how many of those it stands for
}

// A waitKey stands for a goroutine or an object, or for all that are alike.
type waitKey struct {
	goroutine *history.Goroutine
	object    history.Object
	fold      int32
	site      *trace.Site
	name      string
}

func (v *Viewer) waitsGraph() *graph {
	s := &waitsBuilder{
		Viewer: v, counted: map[waitKey]bool{}, sizes: map[int]int{},
		graph: newGraph("Wait-for graph", "What each stuck goroutine waits for, and who could end that wait. A deadlock's cycle is red."),
	}
	waits, waiters := slices.Clone(v.index.Waits), map[*history.Goroutine]bool{}
	for _, wait := range waits {
		for _, w := range wait.Waiters {
			waiters[w.Goroutine] = true
		}
	}
	if !v.index.Report.Has(findings.Deadlock) && !v.index.Report.Has(findings.Leak) {
		s.Note = "these goroutines still waited when the trace ended, but that is not known to be a deadlock or a leak"
	}
	s.folded = len(waiters) > fewWaiters
	slices.SortStableFunc(waits, func(a, b findings.Wait) int { return cmp.Compare(cycleRank(a), cycleRank(b)) })
	for i, wait := range waits {
		if len(s.Nodes) >= maxNodes {
			s.Note = "left out: " + display.Count(len(waits)-i, "more operation") + " that goroutines wait for"
			break
		}
		s.addWait(wait)
	}
	for node, size := range s.sizes {
		s.Nodes[node].Label = display.Times(s.Nodes[node].Label, size)
	}
	return s.graph
}

func cycleRank(wait findings.Wait) int {
	if slices.ContainsFunc(wait.Waiters, func(w findings.Waiter) bool { return w.InCycle }) {
		return 0
	}
	return 1
}

func (s *waitsBuilder) addWait(wait findings.Wait) {
	wants, enables := cmp.Or(verbs[wait.Kind].wants, "waits"), cmp.Or(verbs[wait.Kind].enables, "needs")
	for _, waiter := range wait.Waiters {
		from := s.goroutineNode(waiter.Goroutine)
		if wait.Kind == trace.Join {
			s.addEdge(from, s.goroutineNode(wait.Enablers[0].Goroutine), wants, false)
			return
		}
		s.addEdge(from, s.objectNode(wait), wants, waiter.InCycle)
	}
	for _, enabler := range wait.Enablers {
		s.addEdge(s.objectNode(wait), s.goroutineNode(enabler.Goroutine), enables, enabler.InCycle)
	}
}

// verbs has the labels of the edges into an operation and out of it.
var verbs = map[trace.Kind]struct{ wants, enables string }{
	trace.Send:       {"waits to send", "needs a receive by"},
	trace.Recv:       {"waits to receive", "needs a send by"},
	trace.Lock:       {"waits to lock", "held by"},
	trace.RLock:      {"waits to read-lock", "held or wanted by"},
	trace.Wait:       {"waits", "needs a Done by"},
	trace.CondWait:   {"waits", "needs a signal by"},
	trace.CondWake:   {"waits", "needs a signal by"},
	trace.Once:       {"waits", "being run by"},
	trace.Join:       {wants: "waits for its subtest"},
	trace.PipeRead:   {"waits to read", "needs a write by"},
	trace.PipeWrite:  {"waits to write", "needs a read by"},
	trace.AwaitExit:  {wants: "waits for its exit"},
	trace.OSSignal:   {wants: "waits for a signal"},
	trace.NetRead:    {"waits to read", "needs a write by"},
	trace.NetWrite:   {"waits to write", "needs a read by"},
	trace.NetWritten: {"waits to write", "needs a read by"},
}

// foldedNode returns the node of a goroutine or an object, which in a folded graph is that of all alike ones.
func (s *waitsBuilder) foldedNode(own, alike waitKey, describe func() graphNode) int {
	if !s.folded {
		alike = own
	}
	node := s.node(alike, describe)
	if !s.counted[own] {
		s.counted[own] = true
		s.sizes[node]++
	}
	return node
}

func (s *waitsBuilder) goroutineNode(g *history.Goroutine) int {
	lane := &s.index.Lanes[s.index.LaneOf(g)]
	alike := waitKey{fold: lane.Fold}
	if g.Block != nil {
		alike.site = g.Block.Site
	}
	return s.foldedNode(waitKey{goroutine: g}, alike, func() graphNode {
		node := graphNode{Label: s.names.Function(g), Details: []string{lane.EndState.String()}}
		if !s.folded {
			node.Label = s.names.Goroutine(g)
		}
		node.Link.Event = s.eventID(g, g.Last.Seq)
		if g.Block != nil {
			node.Link.Event = s.eventID(g, g.Events)
			node.Details = []string{display.Clip(s.lines.Of(g.Process, g.Block.Site), maxText), diagram.Base(s.names.Position(g.Block.Site))}
		}
		return node
	})
}

func (s *waitsBuilder) objectNode(wait findings.Wait) int {
	o := wait.Object
	if !o.Exists() {
		name := "a nil channel"
		if wait.Kind != trace.Send && wait.Kind != trace.Recv {
			name = "nothing"
		}
		return s.foldedNode(waitKey{name: name}, waitKey{name: name}, func() graphNode { return graphNode{Label: name, Round: true} })
	}
	return s.foldedNode(waitKey{object: o}, waitKey{fold: -1, site: o.Site(), name: o.Name()}, func() graphNode {
		node := graphNode{Label: s.names.Object(o), Details: []string{sortOf(o)}, Round: true, Hue: s.hueOf(o)}
		node.Link.Search = s.alikeSearch(o)
		if !s.folded {
			node.Link.Search = term("object", s.names.ID(o.Process(), o.ID()))
			node.Label += " (" + s.names.ID(o.Process(), o.ID()) + ")"
		}
		if len(wait.Enablers) == 0 {
			node.Details = append(node.Details, "no stuck goroutine was seen to serve it")
		}
		return node
	})
}

func sortOf(o history.Object) string {
	switch {
	case o.Class() != trace.ClassChannel:
		return o.Class().String()
	case o.Capacity() == 0:
		return "unbuffered channel"
	}
	return "channel, buffer of " + display.Number(o.Capacity())
}

func (s *waitsBuilder) addEdge(from, to int, label string, inCycle bool) {
	edge, _ := s.edge(from, to)
	edge.Label = cmp.Or(edge.Label, label)
	if inCycle {
		edge.Alarm, s.Nodes[from].Alarm, s.Nodes[to].Alarm = true, true, true
	}
}
