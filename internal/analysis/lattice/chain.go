package lattice

import (
	"slices"

	"github.com/ddgen/ddgen/internal/history/eventgraph"
)

// Chains finds a linked predicate (Miller and Choi): an event for each stage that leads to
// a state in which one of the stage's conditions holds, and that happens before the next stage's.
// No two conditions of a stage may be on one goroutine.
//
// It returns, for each goroutine in which a chain can end, the one that ends first.
// Each stage takes one pass over the run, whatever the lattice's bottom.
func (l *Lattice) Chains(stages [][]Local) map[int][]eventgraph.Node {
	var chains map[int][]eventgraph.Node
	behind := make([]eventgraph.Node, l.graph.Len()+1) // the end of a chain that happens before each event
	var causes []eventgraph.Node
	for number, stage := range stages {
		conditions, longer := indexByGoroutine(stage), map[int][]eventgraph.Node{}
		ends := map[eventgraph.Node][]eventgraph.Node{}
		for _, chain := range chains {
			ends[chain[len(chain)-1]] = chain
		}
		for n := eventgraph.Node(1); int(n) <= l.graph.Len(); n++ {
			behind[n] = eventgraph.None
			if number > 0 {
				causes = l.graph.Causes(causes[:0], n)
				for _, cause := range causes {
					behind[n] = max(behind[n], behind[cause])
					if ends[cause] != nil {
						behind[n] = max(behind[n], cause)
					}
				}
				if behind[n] == eventgraph.None {
					continue
				}
			}
			// A goroutine's first event of a stage happens before all that its later ones do.
			if g := l.graph.Index(n); longer[g] == nil && conditions[g].holds(l.State(n)) {
				longer[g] = append(slices.Clone(ends[behind[n]]), n)
			}
		}
		chains = longer
	}
	return chains
}
