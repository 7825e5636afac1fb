package eventgraph

import (
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Node is the number of an event in its graph, from 1.
type Node uint32

// None is no event.
const None Node = 0

// A dag is the events and the edges of a [Graph] or a [Trace]. Once loaded it does not change.
// Its methods know a goroutine by its index, which is its place in a [history.Cut].
type dag struct {
	nodes           []node     // by Node
	sequences       []sequence // by goroutine
	lists           [][]Node   // the causes of the events that have several
	labels          []Label
	lamport, object column
}

type node struct {
	goroutine uint32
	rank      uint32 // in its goroutine's sequence
	label     uint32
	mate      Node
	after     [1]Node // None, its one cause, or several plus an index of lists
}

const several = 1 << 31

// A sequence is the events of one goroutine. A trace has them without a break, except that it may
// have dropped one stretch of epochs: the events from rank hole on have a Seq of their rank plus dropped.
type sequence struct {
	nodes   []Node
	dropped uint64
	hole    uint32
}

func (s *sequence) seq(rank uint32) uint64 {
	if rank >= s.hole {
		return uint64(rank) + s.dropped
	}
	return uint64(rank)
}

// A Label is what alike events have in common.
type Label struct {
	Kind     trace.Kind
	Site     *trace.Site // never nil
	Flags    trace.Flags
	Lost     bool           // it has a cause that the trace does not hold
	Inexact  bool           // in a Graph: earlier events of its object are missing, and with them perhaps an edge
	Folded   bool           // in a Graph: see [history.Ref.Folded]
	EndsCall bool           // in a Graph: it stands for a [Graph.Call]
	Object   history.Object // in a Graph: the first of the objects that share its name and origin
}

// IsMessage reports whether the event sent a value.
func (l *Label) IsMessage() bool { return l.Kind == trace.Send && l.Flags&trace.Panicked == 0 }

// IsDelivery reports whether the event received a value.
func (l *Label) IsDelivery() bool {
	return l.Kind == trace.Recv && l.Flags&(trace.Closed|trace.Panicked) == 0
}

// Action is [history.Ref.Action].
func (l *Label) Action() string { return l.Kind.Action(l.Site.Operation) }

// Name returns that of a mark, or of the function that the event started, called or returned from, or "".
func (l *Label) Name() string {
	if l.Kind == trace.Go || l.Kind == trace.Call || l.Kind == trace.Return || l.Kind == trace.Mark {
		return l.Site.Name
	}
	return ""
}

// Len returns the number of events, which is also the last Node.
func (g *dag) Len() int { return len(g.nodes) - 1 }

// Label returns what n has in common with its like. Alike events have the same pointer.
func (g *dag) Label(n Node) *Label { return &g.labels[g.nodes[n].label] }

// LabelNumber returns a small number that stands for n's label.
func (g *dag) LabelNumber(n Node) uint32 { return g.nodes[n].label }

// Index returns the index of n's goroutine.
func (g *dag) Index(n Node) int { return int(g.nodes[n].goroutine) }

// Events returns the events of a goroutine in order. The caller must not change them.
func (g *dag) Events(goroutine int) []Node { return g.sequences[goroutine].nodes }

// Rank returns the place of n among the Events of its goroutine. That is its Seq unless the trace has dropped epochs.
func (g *dag) Rank(n Node) int { return int(g.nodes[n].rank) }

// Seq returns the number of earlier events of n's goroutine.
func (g *dag) Seq(n Node) uint64 { return g.sequences[g.nodes[n].goroutine].seq(g.nodes[n].rank) }

// SeqAt returns the Seq of a goroutine's event of some rank, or for the rank after its last, the Seq that a next one would have.
func (g *dag) SeqAt(goroutine, rank int) uint64 { return g.sequences[goroutine].seq(uint32(rank)) }

// Held returns how many of a goroutine's first count events the graph holds.
func (g *dag) Held(goroutine int, count uint64) int {
	s := &g.sequences[goroutine]
	if hole := uint64(s.hole); count > hole {
		count = max(count, hole+s.dropped) - s.dropped
	}
	return int(min(count, uint64(len(s.nodes))))
}

// At returns the event of a goroutine that has that Seq, or None if the graph does not hold it.
func (g *dag) At(goroutine int, seq uint64) Node {
	s := &g.sequences[goroutine]
	if rank := g.Held(goroutine, seq); rank < len(s.nodes) && s.seq(uint32(rank)) == seq {
		return s.nodes[rank]
	}
	return None
}

// Previous returns the event before n in its goroutine, or None.
func (g *dag) Previous(n Node) Node {
	if at := &g.nodes[n]; at.rank > 0 {
		return g.sequences[at.goroutine].nodes[at.rank-1]
	}
	return None
}

// Next returns the event after n in its goroutine, or None.
func (g *dag) Next(n Node) Node {
	at := &g.nodes[n]
	if nodes := g.sequences[at.goroutine].nodes; int(at.rank)+1 < len(nodes) {
		return nodes[at.rank+1]
	}
	return None
}

// Mate returns the receive of a send or the send of a receive, or None.
func (g *dag) Mate(n Node) Node { return g.nodes[n].mate }

// From returns the send whose value n received, or None.
func (g *dag) From(n Node) Node {
	if mate := g.nodes[n].mate; mate != None && g.Label(n).Kind == trace.Recv {
		return mate
	}
	return None
}

// Handoff returns the receive of n if n is a send on an unbuffered channel, or else None.
// The two are one step of the program, which never stands between them.
func (g *dag) Handoff(n Node) Node {
	if mate := g.nodes[n].mate; mate != None && g.Label(n).Flags&trace.Direct != 0 {
		return mate
	}
	return None
}

// After returns the direct causes of n other than Previous and From. The caller must not change them.
func (g *dag) After(n Node) []Node { return g.decode(&g.nodes[n].after) }

// decode is the inverse of encode.
func (g *dag) decode(after *[1]Node) []Node {
	switch {
	case after[0] == None:
		return nil
	case after[0] >= several:
		return g.lists[after[0]-several]
	}
	return after[:]
}

// Causes appends to list every direct cause of n.
func (g *dag) Causes(list []Node, n Node) []Node {
	if previous := g.Previous(n); previous != None {
		list = append(list, previous)
	}
	if from := g.From(n); from != None {
		list = append(list, from)
	}
	return append(list, g.After(n)...)
}

// A Graph is the events of a run with all their edges. Its nodes
// are numbered in the order of a walk, so a cause is less than its effect.
type Graph struct {
	dag
	Run *history.Run

	time, waited column
	shown        []shownEvent  // in increasing order
	unsynced     []uint8       // by Node: how many at the end of After are not Synced
	manyUnsynced map[Node]int  // where that does not fit
	barriers     map[Node]Node // by the encoding of a long list of causes: the first event that has it
}

// Goroutine returns the goroutine of an event.
func (g *Graph) Goroutine(n Node) *history.Goroutine { return g.Run.Goroutines[g.nodes[n].goroutine] }

// Node returns the event of a goroutine that has that Seq, or None if the trace does not hold it.
func (g *Graph) Node(goroutine *history.Goroutine, seq uint64) Node {
	return g.At(goroutine.Index, seq)
}

// Ref returns the name of an event.
func (g *Graph) Ref(n Node) history.Ref {
	label := g.Label(n)
	return history.Ref{Goroutine: g.Goroutine(n), Seq: g.Seq(n), Kind: label.Kind, Folded: label.Folded, Site: label.Site}
}

// Synced returns the start of After: the events that n synchronised with. See [history.Event.Synced].
func (g *Graph) Synced(n Node) []Node {
	after, unsynced := g.After(n), int(g.unsynced[n])
	if unsynced == manyUnsynced {
		unsynced = g.manyUnsynced[n]
	}
	return after[:len(after)-unsynced]
}

// barrierCauses is the length from which a list of causes counts as a barrier's.
const barrierCauses = 64

// Barrier returns None unless After(n) is long. Then it returns the first event that has the same list.
// At a barrier each of many waiters follows all of them, so a pass over the
// graph stays linear only if it goes through such a list once, and not once for each waiter.
func (g *Graph) Barrier(n Node) Node {
	if len(g.After(n)) < barrierCauses {
		return None
	}
	return g.barriers[g.nodes[n].after[0]]
}

// Clone returns a graph that keeps to the present events while a [Builder] adds to g. The two share their memory.
// An event that is added must not receive a message of one that the clone has.
func (g *Graph) Clone() *Graph {
	clone := *g
	clone.sequences = slices.Clone(g.sequences)
	return &clone
}
