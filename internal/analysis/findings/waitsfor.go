package findings

import (
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Wait is a piece of the wait-for graph: an operation that stuck goroutines want, and who could let it happen.
type Wait struct {
	Kind    trace.Kind
	Object  history.Object // none for a nil channel, an empty select or a subtest
	Waiters []Waiter
	// Enablers hold the lock, owe the WaitGroup a Done, or were seen to do the other half of the operation.
	// They are stuck too, unless they hold or owe.
	Enablers []Waiter
}

// A Waiter is a goroutine at one end of a Wait.
type Waiter struct {
	*history.Goroutine
	InCycle bool // this edge is part of a deadlock's cycle
}

// emitWaits passes the wait-for graph of p's stuck goroutines to tell, unless that is nil.
func (p *process) emitWaits(tell func(Wait)) {
	if tell == nil || len(p.stuck) == 0 {
		return
	}
	graph := p.newWaitGraph(p.stuck, false)
	inCycle := func(from, to int) bool {
		return graph.componentOf[from] == graph.componentOf[to] && graph.componentOf[from].cycle
	}
	var order []operation
	waiters := map[operation][]Waiter{}
	for node, g := range p.stuck {
		wants := g.Block.Wants
		if len(wants) == 0 {
			wants = []history.Want{{}}
		}
		for _, want := range wants {
			if subtest := p.info(g).subtest; want.Kind == trace.Join && subtest != nil {
				tell(Wait{Kind: trace.Join, Waiters: []Waiter{{Goroutine: g}}, Enablers: []Waiter{{Goroutine: subtest}}})
				continue
			}
			op := operation{want.Kind, want.Object}
			if waiters[op] == nil {
				order = append(order, op)
			}
			next, linked := graph.operations[op]
			waiters[op] = append(waiters[op], Waiter{g, linked && inCycle(node, next)})
		}
	}
	for _, op := range order {
		wait := Wait{Kind: op.kind, Object: op.object, Waiters: waiters[op]}
		if node, linked := graph.operations[op]; linked {
			for _, next := range graph.edges[node] {
				wait.Enablers = append(wait.Enablers, Waiter{p.stuck[next], inCycle(node, next)})
			}
			blockers, _ := p.blockersOf(op)
			for _, holder := range p.returnedHolders(op) {
				blockers = append(blockers, holder.Goroutine)
			}
			for _, g := range blockers {
				if _, isStuck := graph.nodes[g]; !isStuck {
					wait.Enablers = append(wait.Enablers, Waiter{Goroutine: g})
				}
			}
		}
		tell(wait)
	}
}
