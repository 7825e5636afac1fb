package eventgraph

import (
	"slices"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/logging/trace"
)

// Compare returns how a stands to b.
func (g *Graph) Compare(a, b Node) clock.Order {
	switch {
	case a == b:
		return clock.Equal
	case g.Path(a, b) != nil:
		return clock.Before
	case g.Path(b, a) != nil:
		return clock.After
	}
	return clock.Concurrent
}

// Path returns a chain of events from a to b, each of which happens before the
// next, or nil if a does not happen before b. No chain changes goroutine less
// often. Of each stretch within a goroutine it has only the two ends.
func (g *Graph) Path(a, b Node) []Node { return g.path(a, b, false) }

// OwnPath is [Graph.Path] by the edges between events that are not folded.
func (g *Graph) OwnPath(a, b Node) []Node { return g.path(a, b, true) }

func (g *Graph) path(a, b Node, own bool) []Node {
	if a >= b {
		return nil
	}
	// A breadth-first search backwards. An entry is the latest event of a stretch,
	// which has an edge to an event of the stretch that it was reached from.
	type entry struct {
		latest, effect Node
		reachedFrom    int
	}
	queue, searched := []entry{{b, None, -1}}, map[uint32]Node{}
	for i := 0; i < len(queue); i++ {
		goroutine := g.nodes[queue[i].latest].goroutine
		if goroutine == g.nodes[a].goroutine {
			path := []Node{a}
			for ; i >= 0; i = queue[i].reachedFrom {
				path = append(path, queue[i].latest, queue[i].effect)
			}
			return slices.Compact(path[:len(path)-1])
		}
		floor := max(searched[goroutine], a)
		searched[goroutine] = max(floor, queue[i].latest)
		for n := queue[i].latest; n > floor; n = g.Previous(n) {
			reach := func(cause Node) {
				if cause >= a && cause > searched[g.nodes[cause].goroutine] && (!own || !g.Label(n).Folded && !g.Label(cause).Folded) {
					queue = append(queue, entry{cause, n, i})
				}
			}
			reach(g.From(n))
			for _, cause := range g.After(n) {
				reach(cause)
			}
		}
	}
	return nil
}

// Prompt returns the event of another goroutine that n most directly answers:
// the send whose value it got, or else its latest cause there. It may be None.
func (g *Graph) Prompt(n Node) Node {
	own, prompt := g.nodes[n].goroutine, None
	if from := g.From(n); from != None && g.nodes[from].goroutine != own {
		return from
	}
	previous := g.Previous(n)
	causes, kind := g.Synced(n), g.Label(n).Kind
	if kind == trace.Len || kind == trace.Busy || kind == trace.Default { // it answers what it saw
		causes = g.After(n)
	}
	for _, cause := range g.After(n) {
		if kind == trace.Recv && g.Label(cause).Kind == trace.Arm { // another goroutine set the timer
			return cause
		}
	}
	for _, cause := range causes {
		// The receive of one's own message only lets one go on: it made room, or completed the send.
		sent := g.From(cause)
		echo := sent != None && (sent == previous || g.Label(n).IsMessage())
		if g.nodes[cause].goroutine != own && !echo {
			prompt = max(prompt, cause)
		}
	}
	return prompt
}

// Chain returns the chain of causes that led to n, from the earliest to n itself.
// From each event it goes back to the goroutine's latest that has a [Graph.Prompt], and from there to that prompt.
func (g *Graph) Chain(n Node) []Node { return g.chain(n, g.Prompt) }

// ShownChain is [Graph.Chain] with libraries folded: it follows their messages back to the user's code, and not their locks.
// Of its events only n may fail [history.Ref.IsUsers].
func (g *Graph) ShownChain(n Node) []Node {
	return slices.DeleteFunc(g.chain(n, g.shownPrompt), func(link Node) bool { return link != n && !g.Ref(link).IsUsers() })
}

func (g *Graph) shownPrompt(n Node) Node {
	label, via := g.Label(n), g.Via(n)
	switch {
	case len(via) > 0 && (label.Folded || g.From(n) == None):
		return slices.Max(via)
	case label.Kind == trace.Start || !label.Folded:
		return g.Prompt(n)
	}
	return None
}

func (g *Graph) chain(n Node, promptOf func(Node) Node) []Node {
	chain := []Node{n}
	for n != None {
		switch prompt := promptOf(n); {
		case prompt != None:
			chain, n = append(chain, n, prompt), prompt
		case g.Previous(n) != None:
			n = g.Previous(n)
		default:
			chain, n = append(chain, n), None
		}
	}
	slices.Reverse(chain)
	return slices.Compact(chain)
}
