package planner

import (
	"cmp"
	"math"

	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A node is an event of the graph, or none, or dropped.
type node = eventgraph.Node

const (
	none         = eventgraph.None
	dropped node = math.MaxUint32 // it was in an epoch that the trace no longer has
)

func exists(n node) bool { return n != none && n != dropped }

// link fills in what the planner keeps beside the graph for each event and object.
func (p *Planner) link(deltas map[node]int64) {
	p.links = make([]node, p.graph.Len()+1)
	seen := map[*eventgraph.Label]bool{}
	for n := node(1); int(n) < len(p.links); n++ {
		if label := p.graph.Label(n); label.Site.Library && !seen[label] {
			seen[label], p.libraryLabels = true, append(p.libraryLabels, label)
		}
		switch label := p.graph.Label(n); {
		case label.Kind == trace.Go:
		case label.Lost:
			p.links[n] = dropped
		default:
			p.links[n] = cmp.Or(p.graph.Mate(n), p.graph.Cause(n))
		}
	}
	for index := range p.goroutines {
		if spawn := p.graph.Spawn(index); spawn != none {
			p.children[spawn] = index
		}
	}
	for object := range p.graph.Objects {
		switch p.graph.Objects[object].Class {
		case trace.ClassMutex, trace.ClassRWMutex:
			p.pairLocks(object)
		case trace.ClassWaitGroup:
			p.findZeros(object, deltas)
		}
	}
}

func (p *Planner) kind(n node) trace.Kind { return p.graph.Label(n).Kind }

func (p *Planner) hasFlag(n node, flags trace.Flags) bool { return p.graph.Label(n).Flags&flags != 0 }

func (p *Planner) goroutineOf(n node) *goroutine { return &p.goroutines[p.graph.Index(n)] }

// segmentOf returns the segment of its goroutine that n lies in.
func (p *Planner) segmentOf(n node) int { return p.goroutineOf(n).segmentOf(p.graph.Rank(n)) }

// sameGoroutine reports whether other exists, and is an event of n's goroutine.
func (p *Planner) sameGoroutine(n, other node) bool {
	return exists(other) && p.graph.Index(n) == p.graph.Index(other)
}

// objectOf returns what n acted on. If it has no object, that has no class.
func (p *Planner) objectOf(n node) *eventgraph.Object { return &p.graph.Objects[p.graph.ObjectOf(n)] }

// firstOn returns the first event of an object, or dropped.
func (p *Planner) firstOn(object int) node { return cmp.Or(p.graph.Find(object, 1), dropped) }

// isUnbroken reports whether none of an object's events was dropped before the one at a place in its list.
func (p *Planner) isUnbroken(object, place int) bool {
	return p.graph.Order(p.graph.On(object)[place]) == uint64(place+1)
}

// moment returns when n happened. Its Tick is even, which leaves the odd ones to the checkpoints between events.
func (p *Planner) moment(n node) checkpoint.Moment {
	return checkpoint.Moment{Era: p.graph.Era(n), Epoch: p.graph.Epoch(n), Tick: 2 * uint64(p.graph.Lamport(n))}
}
