package eventgraph

import (
	"cmp"
	"slices"

	"github.com/ddgen/ddgen/internal/history"
)

// A shownEvent is what the fold has added to an event that is shown. Few have any, so they are listed apart.
type shownEvent struct {
	node Node
	via  [1]Node // as a node's after
	call history.Call
}

// addFold keeps the Call and the Via of e, which is the node n.
func (b *Builder) addFold(n Node, e *history.Event) {
	if e.Call == nil && len(e.Via) == 0 {
		return
	}
	b.causes = b.appendNodes(b.causes[:0], e.Via)
	shown := shownEvent{node: n, via: [1]Node{b.encode(b.causes)}}
	if e.Call != nil {
		shown.call = *e.Call
	}
	b.shown = append(b.shown, shown)
}

func (g *Graph) findShown(n Node) *shownEvent {
	i, found := slices.BinarySearchFunc(g.shown, n, func(s shownEvent, n Node) int { return cmp.Compare(s.node, n) })
	if !found {
		return nil
	}
	return &g.shown[i]
}

// IsShown is [history.Event.IsShown].
func (l *Label) IsShown() bool { return !l.Folded || l.EndsCall }

// Call is [history.Event.Call]. The caller must not change it.
func (g *Graph) Call(n Node) *history.Call {
	if !g.Label(n).EndsCall {
		return nil
	}
	return &g.findShown(n).call
}

// Via is [history.Event.Via]. The caller must not change it.
func (g *Graph) Via(n Node) []Node {
	if shown := g.findShown(n); shown != nil {
		return g.decode(&shown.via)
	}
	return nil
}

// ShownAs returns the event whose line holds n: n itself, the last event of its Call, or None if no line does.
// It takes time in proportion to the rest of the call.
func (g *Graph) ShownAs(n Node) Node {
	if !g.Label(n).Folded {
		return n
	}
	for last := n; last != None && g.Label(last).Folded && g.Label(last).Site.HasUserFrame(); last = g.Next(last) {
		if call := g.Call(last); call != nil {
			if call.First <= g.Seq(n) {
				return last
			}
			break
		}
	}
	return None
}
