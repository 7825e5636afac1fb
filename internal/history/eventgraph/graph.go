// Package eventgraph holds the events of a run in memory, for the questions that
// a streaming walk cannot answer: what led to an event, and how two events stand
// to each other.
//
// An event takes 25 bytes. Its edges are those of package history.
package eventgraph

import (
	"cmp"
	"errors"
	"iter"
	"math"
	"runtime/debug"
	"slices"
	"sort"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Node is an event's place in a walk, counted from 1. So a cause is less than its effect.
type Node uint32

// None is no event.
const None Node = 0

// A Graph is the events of a run with their edges. Once loaded it does not change.
type Graph struct {
	Run *history.Run

	nodes  []node   // by Node
	lanes  []lane   // by Goroutine.Index
	lists  [][]Node // the causes of the events that have several
	labels []Label

	unsynced     []uint8      // by Node: how many at the end of After are not Synced
	manyUnsynced map[Node]int // where that does not fit
}

type node struct {
	goroutine uint32
	rank      uint32 // in its lane
	label     uint32
	mate      Node
	after     [1]Node // None, its one cause, or several plus an index of lists
}

const several = 1 << 31

// A lane is the events of one goroutine.
type lane struct {
	nodes []Node
	gaps  []gap // where the trace lacks events
}

// A gap says that the event of that rank has that Seq, and that the next ones count on from it.
type gap struct {
	rank uint32
	seq  uint64
}

// A Label is what alike events have in common.
type Label struct {
	Kind    trace.Kind
	Site    *trace.Site // never nil
	Flags   trace.Flags
	Lost    bool           // it has a cause that the trace does not hold
	Inexact bool           // earlier events of its object are missing, and with them perhaps an edge
	Object  history.Object // the first of the objects that share its name and origin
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
func (g *Graph) Len() int { return len(g.nodes) - 1 }

// Goroutine returns the goroutine of an event.
func (g *Graph) Goroutine(n Node) *history.Goroutine { return g.Run.Goroutines[g.nodes[n].goroutine] }

// Seq returns the number of earlier events of n's goroutine.
func (g *Graph) Seq(n Node) uint64 {
	gaps, rank := g.lanes[g.nodes[n].goroutine].gaps, g.nodes[n].rank
	i := sort.Search(len(gaps), func(i int) bool { return gaps[i].rank > rank })
	if i == 0 {
		return uint64(rank)
	}
	return gaps[i-1].seq + uint64(rank-gaps[i-1].rank)
}

// Label returns what n has in common with its like. Alike events have the same pointer.
func (g *Graph) Label(n Node) *Label { return &g.labels[g.nodes[n].label] }

// LabelNumber returns a small number that stands for n's label.
func (g *Graph) LabelNumber(n Node) uint32 { return g.nodes[n].label }

// Ref returns the name of an event.
func (g *Graph) Ref(n Node) history.Ref {
	label := g.Label(n)
	return history.Ref{Goroutine: g.Goroutine(n), Seq: g.Seq(n), Kind: label.Kind, Site: label.Site}
}

// Node returns the event of a goroutine that has that Seq, or None if the trace does not hold it.
func (g *Graph) Node(goroutine *history.Goroutine, seq uint64) Node {
	nodes := g.lanes[goroutine.Index].nodes
	if len(g.lanes[goroutine.Index].gaps) == 0 {
		if seq < uint64(len(nodes)) {
			return nodes[seq]
		}
		return None
	}
	if i, found := slices.BinarySearchFunc(nodes, seq, func(n Node, seq uint64) int { return cmp.Compare(g.Seq(n), seq) }); found {
		return nodes[i]
	}
	return None
}

// Lane returns the events of a goroutine in order. The caller must not change them.
func (g *Graph) Lane(goroutine *history.Goroutine) []Node { return g.lanes[goroutine.Index].nodes }

// Previous returns the event before n in its goroutine, or None.
func (g *Graph) Previous(n Node) Node {
	if at := &g.nodes[n]; at.rank > 0 {
		return g.lanes[at.goroutine].nodes[at.rank-1]
	}
	return None
}

// Next returns the event after n in its goroutine, or None.
func (g *Graph) Next(n Node) Node {
	at := &g.nodes[n]
	if nodes := g.lanes[at.goroutine].nodes; int(at.rank)+1 < len(nodes) {
		return nodes[at.rank+1]
	}
	return None
}

// Mate returns the receive of a send or the send of a receive, or None.
func (g *Graph) Mate(n Node) Node { return g.nodes[n].mate }

// From returns the send whose value n received, or None.
func (g *Graph) From(n Node) Node {
	if mate := g.nodes[n].mate; mate < n {
		return mate
	}
	return None
}

// After returns the events that directly happen before n, other than [Graph.Previous] and [Graph.From].
// The caller must not change them.
func (g *Graph) After(n Node) []Node {
	after := &g.nodes[n].after
	switch {
	case after[0] == None:
		return nil
	case after[0] >= several:
		return g.lists[after[0]-several]
	}
	return after[:]
}

// Synced returns the start of [Graph.After]: the events that n synchronised with. See [history.Event.Synced].
func (g *Graph) Synced(n Node) []Node {
	after, unsynced := g.After(n), int(g.unsynced[n])
	if unsynced == math.MaxUint8 {
		unsynced = g.manyUnsynced[n]
	}
	return after[:len(after)-unsynced]
}

// Load walks run. If observe is not nil it sees each event, and can keep what the graph does not.
func Load(run *history.Run, observe func(Node, *history.Event)) (*Graph, error) {
	// Opening a run and walking it leave about 200 bytes of garbage a goroutine, which would else add to the peak.
	const manyGoroutines = 200_000
	if len(run.Goroutines) > manyGoroutines {
		debug.FreeOSMemory()
		defer debug.FreeOSMemory()
	}
	l := loader{Graph: allocate(run), numbers: map[likeness]uint32{}}
	for e, err := range run.Walk(history.Options{}).Events() {
		if err != nil {
			return nil, err
		}
		if len(l.nodes) == math.MaxInt32 {
			return nil, errors.New("the run has more than 2,147,483,646 events, which is too many to hold in memory")
		}
		if n := l.add(e); observe != nil {
			observe(n, e)
		}
	}
	return l.Graph, nil
}

// allocate makes room for all events at once, since growing would double the peak.
func allocate(run *history.Run) *Graph {
	g := &Graph{Run: run, lanes: make([]lane, len(run.Goroutines))}
	for goroutine, events := range expectedEvents(run) {
		g.lanes[goroutine.Index].nodes = make([]Node, 0, events)
	}
	g.nodes = make([]node, 1, ExpectedLen(run)+1)
	g.unsynced, g.manyUnsynced = make([]uint8, 1, cap(g.nodes)), map[Node]int{}
	return g
}

// ExpectedLen returns at least the [Graph.Len] of run, for those who keep something of their own for each Node.
func ExpectedLen(run *history.Run) int {
	var total uint64
	for _, events := range expectedEvents(run) {
		total += events
	}
	return int(min(total, math.MaxInt32-1))
}

func expectedEvents(run *history.Run) iter.Seq2[*history.Goroutine, uint64] {
	const smallestRecord = 4 // bytes; it bounds what a damaged trace can claim
	return func(yield func(*history.Goroutine, uint64) bool) {
		for _, p := range run.Processes {
			room := uint64(p.Trace.Size) / smallestRecord
			for _, goroutine := range p.Goroutines {
				events := min(goroutine.Events, room)
				room -= events
				if !yield(goroutine, events) {
					return
				}
			}
		}
	}
}
