// Package lattice searches the consistent cuts of a run for global states.
//
// The cuts form a lattice, and each order in which the events could have
// happened is a path from its bottom to its top. A condition holds possibly if it
// holds in some cut, and definitely if every path meets such a cut (Cooper and Marzullo).
//
// The two halves of an unbuffered message are one step: no cut has one without the other.
package lattice

import (
	"errors"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Cut has the state of each goroutine, by its Index. A goroutine's state is the number of events that it has had.
type Cut []uint32

// A Local is a condition on one goroutine.
type Local struct {
	Lane  int    // the goroutine's Index
	Spans []Span // in which it holds; in order, and not adjacent
}

// A Span is the states from First to Last.
type Span struct{ First, Last uint32 }

// from returns the first state in which the condition holds, from state on.
func (c Local) from(state uint32) (uint32, bool) {
	i, _ := slices.BinarySearchFunc(c.Spans, state, func(s Span, state uint32) int { return int(int64(s.Last) - int64(state)) })
	if i == len(c.Spans) {
		return 0, false
	}
	return max(state, c.Spans[i].First), true
}

func (c Local) holds(state uint32) bool {
	first, ok := c.from(state)
	return ok && first == state
}

// A Lattice is the consistent cuts of a run that hold its bottom.
type Lattice struct {
	graph  *eventgraph.Graph
	lanes  [][]eventgraph.Node
	ranks  []uint32 // by Node: the state to which the event leads
	bottom Cut
}

// New returns the cuts of graph that hold floor, which may be nil.
func New(graph *eventgraph.Graph, floor Cut) *Lattice {
	l := &Lattice{graph: graph, ranks: make([]uint32, graph.Len()+1), bottom: make(Cut, len(graph.Run.Goroutines))}
	for _, g := range graph.Run.Goroutines {
		l.lanes = append(l.lanes, graph.Lane(g))
		for rank, n := range graph.Lane(g) {
			l.ranks[n] = uint32(rank) + 1
		}
	}
	var seeds []eventgraph.Node
	for lane, state := range floor {
		if state > 0 {
			seeds = append(seeds, l.lanes[lane][state-1])
		}
	}
	l.bottom, _ = l.least(nil, seeds)
	return l
}

// Bottom returns the first cut. The caller must not change it.
func (l *Lattice) Bottom() Cut { return l.bottom }

// Top returns the cut that holds every event.
func (l *Lattice) Top() Cut {
	top := make(Cut, len(l.lanes))
	for lane, nodes := range l.lanes {
		top[lane] = uint32(len(nodes))
	}
	return top
}

// Earlier reports whether a comes before b in an order that extends that of the lattice.
func (l *Lattice) Earlier(a, b Cut) bool {
	measure := func(c Cut) (latest eventgraph.Node, size int) {
		for lane, state := range c {
			size += int(state)
			if state > l.bottom[lane] {
				latest = max(latest, l.lanes[lane][state-1])
			}
		}
		return latest, size
	}
	latestA, sizeA := measure(a)
	latestB, sizeB := measure(b)
	return latestA < latestB || latestA == latestB && sizeA < sizeB
}

func (l *Lattice) laneOf(n eventgraph.Node) int { return l.graph.Goroutine(n).Index }

// stepOf returns the event that stands for n's step: the receive of an unbuffered send, and else n.
func (l *Lattice) stepOf(n eventgraph.Node) eventgraph.Node {
	if mate := l.graph.Mate(n); mate > n && l.graph.Label(n).Flags&trace.Direct != 0 {
		return mate
	}
	return n
}

// needs appends the events that a cut must hold if it holds n.
func (l *Lattice) needs(list []eventgraph.Node, n eventgraph.Node) []eventgraph.Node {
	if step := l.stepOf(n); step != n {
		list = append(list, step)
	}
	return l.graph.Causes(list, n)
}

// A Budget bounds the searches that it is given to. The zero Budget is spent.
type Budget struct {
	Deadline time.Time
	Cuts     uint64 // how many may be visited
	Visited  uint64

	ticks uint
}

// The ways in which a budget runs out.
var (
	ErrTime   = errors.New("the time ran out")
	ErrCuts   = errors.New("the limit on cuts was reached")
	ErrMemory = errors.New("the cuts to remember passed 1 GiB")
)

// tick is called for each small piece of work.
func (b *Budget) tick() error {
	const perLook = 64
	b.ticks++
	if b.ticks%perLook == 1 && !time.Now().Before(b.Deadline) {
		b.ticks = 0
		return ErrTime
	}
	return nil
}

func (b *Budget) visit() error {
	if b.Visited >= b.Cuts {
		return ErrCuts
	}
	b.Visited++
	return b.tick()
}
