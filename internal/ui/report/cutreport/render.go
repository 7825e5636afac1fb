// Package cutreport answers questions about the order of a run's events: why one
// happened, how two stand to each other, and what a cut holds.
package cutreport

import (
	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/analysis/source"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

const (
	maxRows   = 20 // of a table
	maxSource = 70 // characters
)

// A Page prints answers about one run. The caller flushes it.
type Page struct {
	*display.Page
	cuts.Resolver
	JSON   bool
	Unfold bool // tell of events in libraries as themselves, and not as the user's calls

	lines source.Lines
}

func (p *Page) id(n eventgraph.Node) string {
	return p.Names.ID(p.Graph.Goroutine(n).Process, p.Graph.Ref(n).ID())
}

// action says what an event did, as in "recv jobs".
func (p *Page) action(n eventgraph.Node) string {
	label := p.Graph.Label(n)
	if p.isCall(n) && label.EndsCall {
		return p.Names.Callee(label.Site)
	} else if p.isCall(n) {
		return "in " + p.Names.Callee(label.Site)
	}
	text := label.Action()
	if label.Object.Exists() && label.Object.Class() != trace.ClassTests {
		text += " " + p.Names.Object(label.Object)
	} else if label.Kind == trace.Go && label.Site.Library && !p.Unfold {
		text += " in " + p.Names.Callee(label.Site)
	} else if name := label.Name(); name != "" {
		text += " " + display.Clip(name, maxSource)
	}
	switch {
	case label.Flags&trace.Panicked != 0:
		text += " (panicked)"
	case label.Flags&trace.Closed != 0:
		text += " (closed)"
	case label.Lost:
		text += " (cause missing)"
	case label.Flags&trace.Unsure != 0:
		text += " (unsure)"
	case label.Flags&trace.Foreign != 0 && label.Object.Exists() && label.Object.Class() == trace.ClassTimer:
		text += " (timer)"
	case label.Flags&trace.Foreign != 0 && label.Kind.IsNetwork():
		text += " (peer not in this run)"
	case label.Flags&trace.Foreign != 0:
		text += " (uninstrumented peer)"
	}
	return text
}

// row returns the cells that describe an event, under [eventHeading].
func (p *Page) row(n eventgraph.Node) []string {
	g, site := p.Graph.Goroutine(n), p.site(n)
	return []string{p.id(n), p.Names.FunctionAt(g, p.Graph.Seq(n)), p.action(n), p.Names.Position(site), display.Clip(p.lines.Of(g.Process, site), maxSource)}
}

func eventHeading(title string) []string { return []string{title, "function", "event", "at", "source"} }

// phrase names an event in a sentence.
func (p *Page) phrase(n eventgraph.Node) string {
	text := p.id(n) + " (" + p.action(n)
	if position := p.Names.Position(p.site(n)); position != "" {
		text += " at " + position
	}
	return text + ")"
}

func (p *Page) eventsJSON(nodes ...eventgraph.Node) []display.EventJSON {
	events := make([]display.EventJSON, len(nodes))
	for i, n := range nodes {
		ref, label := p.Graph.Ref(n), p.Graph.Label(n)
		events[i] = display.EventJSON{ID: ref.ID(), Kind: ref.Kind.String(), Func: ref.Function(), Name: label.Name()}.At(ref.Site)
		if object := label.Object; object.Exists() {
			events[i].Name = object.Name()
		}
	}
	return events
}
