// Package lattice searches the consistent cuts of a run for global states.
//
// The cuts form a lattice, and each order in which the events could have
// happened is a path from its bottom to its top. A condition holds possibly if it
// holds in some cut, and definitely if every path meets such a cut (Cooper and Marzullo).
//
// [New] makes the lattice; [Lattice.Least] and [Lattice.Sum] take polynomial time, and [Lattice.Search] answers the rest.
//
// The two halves of an unbuffered message are one step: no cut has one without the other.
package lattice

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
)

// A Local is a condition on the state of one goroutine. A state is the number of its events that the graph holds before a cut.
type Local struct {
	Goroutine int    // its Index
	Spans     []Span // in which it holds; in order, and not adjacent
}

// A Span is the states from First to Last.
type Span struct{ First, Last uint32 }

// from returns the first state in which the condition holds, from state on.
func (c Local) from(state uint32) (uint32, bool) {
	i, _ := slices.BinarySearchFunc(c.Spans, state, func(s Span, state uint32) int { return cmp.Compare(s.Last, state) })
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
	bottom history.Cut
}

// New returns the cuts of graph that hold floor, which may be nil.
func New(graph *eventgraph.Graph, floor history.Cut) *Lattice {
	l := &Lattice{graph: graph, bottom: graph.Run.Start()}
	l.bottom = l.least(nil, graph.Frontier(floor))
	return l
}

// Bottom returns the first cut. The caller must not change it.
func (l *Lattice) Bottom() history.Cut { return l.bottom }

// Top returns the cut that holds every event.
func (l *Lattice) Top() history.Cut { return l.graph.Run.End() }

// Earlier reports whether a comes before b in an order that extends that of the lattice.
func (l *Lattice) Earlier(a, b history.Cut) bool {
	measure := func(c history.Cut) (latest eventgraph.Node, size int) {
		for g, count := range c {
			size += l.graph.Held(g, count)
			if count > l.bottom[g] {
				latest = max(latest, l.graph.Last(c, g))
			}
		}
		return latest, size
	}
	latestA, sizeA := measure(a)
	latestB, sizeB := measure(b)
	return latestA < latestB || latestA == latestB && sizeA < sizeB
}

// State returns the state to which an event leads.
func (l *Lattice) State(n eventgraph.Node) uint32 { return uint32(l.graph.Rank(n)) + 1 }

// StateAt returns the state of a goroutine in a cut.
func (l *Lattice) StateAt(cut history.Cut, goroutine int) uint32 {
	return uint32(l.graph.Held(goroutine, cut[goroutine]))
}

// eventTo returns the event that leads a goroutine to a state other than 0.
func (l *Lattice) eventTo(goroutine int, state uint32) eventgraph.Node {
	return l.graph.Events(goroutine)[state-1]
}

// stepOf returns the event that stands for n's step: the receive of an unbuffered send, and else n.
func (l *Lattice) stepOf(n eventgraph.Node) eventgraph.Node { return cmp.Or(l.graph.Handoff(n), n) }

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
	errCuts   = errors.New("the limit on cuts was reached")
	errMemory = errors.New("the cuts to remember passed 1 GiB")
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
		return errCuts
	}
	b.Visited++
	return b.tick()
}
