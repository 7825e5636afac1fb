package lattice

import (
	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
)

// Changes are the states of a goroutine in which it may look otherwise than in the state before.
type Changes struct {
	Goroutine int      // its Index
	States    []uint32 // in order
}

// A sequence is the steps that change one goroutine. The steps of some sequences,
// with the order that they have in the whole run, make a far smaller lattice that has the same answers.
type sequence struct {
	goroutine int
	steps     []step
}

type step struct {
	node  eventgraph.Node // see stepOf
	count uint64          // of its goroutine's events, once it is taken
	past  clock.Vector    // how many steps of each sequence happen before it or are it
}

// project returns a sequence for each of watched, without the changes that are not above the bottom.
func (l *Lattice) project(watched []Changes) []sequence {
	type place struct{ sequence, index int }
	sequences, places, last := make([]sequence, len(watched)), map[eventgraph.Node][]place{}, eventgraph.None
	for i, changes := range watched {
		sequences[i].goroutine = changes.Goroutine
		for _, state := range changes.States {
			if state > l.StateAt(l.bottom, changes.Goroutine) && int(state) <= len(l.graph.Events(changes.Goroutine)) {
				event := l.eventTo(changes.Goroutine, state)
				n := l.stepOf(event)
				places[n], last = append(places[n], place{i, len(sequences[i].steps)}), max(last, n)
				sequences[i].steps = append(sequences[i].steps, step{node: n, count: l.graph.Seq(event) + 1})
			}
		}
	}
	pasts := make([]clock.Vector, last+1)
	var causes []eventgraph.Node
	for n := eventgraph.Node(1); n <= last; n++ {
		var past clock.Vector
		causes = l.graph.Causes(causes[:0], n)
		for _, cause := range causes {
			past = past.Merge(pasts[cause])
		}
		for _, p := range places[n] {
			past = past.Raise(uint64(p.sequence), uint64(p.index)+1)
		}
		for _, p := range places[n] {
			sequences[p.sequence].steps[p.index].past = past
		}
		// The sender's next event has an edge from the receive, and so learns of this step.
		pasts[n] = past
	}
	return sequences
}
