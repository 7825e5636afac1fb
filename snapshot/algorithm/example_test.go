package algorithm_test

import (
	"fmt"

	"github.com/ddgen/ddgen/snapshot/algorithm"
)

var (
	parent  = algorithm.Process{Number: 1}
	child   = algorithm.Process{Number: 2}
	channel = algorithm.Process{Number: 1, Channel: true}
)

// A pair is a system at rest, in which the parent has sent three messages and its child has received one.
type pair struct {
	algorithm.System // the methods that only other algorithms call
	red              map[algorithm.Process]bool
}

func (pair) Root() algorithm.Process                     { return parent }
func (pair) Users(algorithm.Process) []algorithm.Process { return []algorithm.Process{parent, child} }
func (pair) Mark(algorithm.Process) algorithm.Span       { return algorithm.Span{First: 1, Count: 2} }
func (pair) Deliver(int) int                             { return 0 }
func (p pair) Record(g algorithm.Process)                { p.red[g] = true }
func (p pair) Red(g algorithm.Process) bool              { return p.red[g] }

func (pair) Parent(g algorithm.Process) algorithm.Process {
	return map[algorithm.Process]algorithm.Process{child: parent}[g]
}

func (pair) Children(g algorithm.Process) []algorithm.Process {
	return map[algorithm.Process][]algorithm.Process{parent: {child}}[g]
}

func (pair) Links(g algorithm.Process) []algorithm.Link {
	if g == parent {
		return []algorithm.Link{{Channel: channel, Sent: 3}}
	}
	return []algorithm.Link{{Channel: channel, Received: 1}}
}

func ExampleTake() {
	result := algorithm.Take("chandy-lamport", pair{red: map[algorithm.Process]bool{}}, []algorithm.Process{parent})
	fmt.Println(len(result.Goroutines), "goroutines,", result.Channels[channel].Count, "messages in transit,", result.Control[algorithm.Marker], "markers")
	// Output: 2 goroutines, 2 messages in transit, 6 markers
}
