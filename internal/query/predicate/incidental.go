package predicate

import (
	"path"
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

// A logger's mutex orders all goroutines that log, a library's pool those that happen to get each other's buffers, and an HTTP server's
// list of connections all that it serves. That order is an accident of timing, which is just what a search is to see through.
// This file loads a graph without it. Other libraries' locks stay, since they may be what a program relies on, as a semaphore's is.

// incidentalOrder is the edges that a graph has left out.
type incidentalOrder struct {
	edges []edge
	// kept are the loggers' locks under which the user's code ran, as a writer's does. They are locks like any other.
	kept map[history.Object]bool
	held map[*history.Goroutine][]history.Object
}

type edge struct{ cause, effect eventgraph.Node }

// load is [eventgraph.Load]. If it adds to kept, the graph lacks edges that matter, and must be loaded again.
func (o *incidentalOrder) load(run *history.Run, observe func(eventgraph.Node, *history.Event)) (*eventgraph.Graph, error) {
	o.edges, o.held = nil, map[*history.Goroutine][]history.Object{}
	b := eventgraph.NewBuilder(run, eventgraph.Objects)
	b.Reserve()
	for e, err := range run.Walk(history.Options{}).Events() {
		if err != nil {
			return nil, err
		}
		o.followLocks(e)
		if len(e.After) == 0 || !o.isIncidental(e) {
			observe(b.Add(e), e)
			continue
		}
		unordered := *e
		unordered.After, unordered.Synced = nil, nil
		n := b.Add(&unordered)
		for _, cause := range e.After {
			o.edges = append(o.edges, edge{b.Node(cause.Goroutine, cause.Seq), n})
		}
		observe(n, e)
	}
	return b.Graph, nil
}

func (o *incidentalOrder) isIncidental(e *history.Event) bool {
	switch {
	case !e.Folded || !e.Kind.GuardsMemory():
		return false
	case e.Kind == trace.Get, e.Kind == trace.Put:
		return true
	case e.Site.InLogging():
		return !o.kept[e.Object]
	}
	return isServing(e.Site) && !slices.ContainsFunc(e.After, func(cause history.Ref) bool { return !isServing(cause.Site) })
}

// isServing reports whether a site is in an HTTP server's own work. What the user's code asks of it, such as a Shutdown, is not.
func isServing(site *trace.Site) bool {
	at := site.Actual()
	return !site.HasUserFrame() && (at.Package == "net/http" || at.Package == "net/http/httptest") && path.Base(at.File) == "server.go"
}

func (o *incidentalOrder) followLocks(e *history.Event) {
	switch g := e.Goroutine; {
	case !e.Site.Library:
		for _, lock := range o.held[g] {
			o.kept[lock] = true
		}
	case isLock(e.Kind) && e.Site.InLogging():
		o.held[g] = append(o.held[g], e.Object)
	case isUnlock(e.Kind) && e.Site.InLogging():
		o.held[g] = slices.DeleteFunc(o.held[g], func(lock history.Object) bool { return lock == e.Object })
	}
}

// crosses reports whether a cut holds the effect of some edge without its cause, so that no replay can come to it.
func (o *incidentalOrder) crosses(graph *eventgraph.Graph, cut history.Cut) bool {
	return slices.ContainsFunc(o.edges, func(e edge) bool {
		return e.cause != eventgraph.None && graph.Holds(cut, e.effect) && !graph.Holds(cut, e.cause)
	})
}
