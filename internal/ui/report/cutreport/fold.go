package cutreport

import (
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

// isCall reports whether the page tells of an event as the user's call under which it lies.
func (p *Page) isCall(n eventgraph.Node) bool {
	ref := p.Graph.Ref(n)
	return !p.Unfold && ref.Folded && ref.IsUsers()
}

// isHidden reports whether the page leaves an event out of its lists.
func (p *Page) isHidden(n eventgraph.Node) bool { return !p.Unfold && !p.Graph.Ref(n).IsUsers() }

// site returns where the page says that an event happened.
func (p *Page) site(n eventgraph.Node) *trace.Site {
	label := p.Graph.Label(n)
	if label.Folded && !p.isCall(n) {
		return label.Site.Actual()
	}
	return label.Site
}

// unfoldFor unfolds the page if the user has asked about an event that it would hide.
func (p *Page) unfoldFor(events ...eventgraph.Node) {
	p.Unfold = p.Unfold || slices.ContainsFunc(events, p.isHidden)
}

// frontier returns the latest event before a cut of each goroutine, of those that are not hidden, in increasing order.
func (p *Page) frontier(cut history.Cut) (frontier []eventgraph.Node) {
	for _, n := range p.Graph.Frontier(cut) {
		if shown := p.skipHidden(n, p.Graph.Previous); shown != eventgraph.None {
			frontier = append(frontier, shown)
		}
	}
	slices.Sort(frontier)
	return frontier
}

func (p *Page) skipHidden(n eventgraph.Node, move func(eventgraph.Node) eventgraph.Node) eventgraph.Node {
	for n != eventgraph.None && p.isHidden(n) {
		n = move(n)
	}
	return n
}

// fold returns a chain without its hidden events, and with one event for each call. Its ends stay.
func (p *Page) fold(chain []eventgraph.Node) (folded []eventgraph.Node) {
	for i, n := range chain {
		inner := i > 0 && i+1 < len(chain)
		if !inner || !p.isHidden(n) && !p.shareCall(n, chain[i+1]) {
			folded = append(folded, n)
		}
	}
	return folded
}

// shareCall reports whether two events of a chain, the earlier first, are told of as one call.
func (p *Page) shareCall(a, b eventgraph.Node) bool {
	if !p.isCall(a) || !p.isCall(b) || p.Graph.Index(a) != p.Graph.Index(b) {
		return false
	}
	call := p.Graph.ShownAs(a)
	return call != eventgraph.None && b <= call
}
