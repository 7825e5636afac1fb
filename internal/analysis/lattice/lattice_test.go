package lattice

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

// allCuts lists the lattice by trying every count for every goroutine.
func allCuts(graph *eventgraph.Graph) (cuts []history.Cut) {
	cut, end := graph.Run.Start(), graph.Run.End()
	isInLattice := func() bool {
		for n := eventgraph.Node(1); int(n) <= graph.Len(); n++ {
			for _, needed := range append(graph.Causes(nil, n), graph.Handoff(n)) {
				if graph.Holds(cut, n) && !graph.Holds(cut, needed) {
					return false
				}
			}
		}
		return true
	}
	for {
		if isInLattice() {
			cuts = append(cuts, slices.Clone(cut))
		}
		g := 0
		for ; g < len(cut) && cut[g] == end[g]; g++ {
			cut[g] = 0
		}
		if g == len(cut) {
			return cuts
		}
		cut[g]++
	}
}

func TestLeastAndSumAgreeWithBruteForce(t *testing.T) {
	outcomes := map[[2]bool]int{}
	for seed := range uint64(20) {
		graph, err := eventgraph.Load(historytest.Open(t, historytest.Random(t, t.TempDir(), seed, 12).Path), nil)
		if err != nil {
			t.Fatal(err)
		}
		l, cuts, random := New(graph, nil), allCuts(graph), rand.New(rand.NewPCG(seed, 1))
		for range 30 {
			var conditions []Local
			goal := Goal{Constant: -random.Int64N(6), Relation: AtLeast}
			for g, events := range l.Top()[:2] {
				condition, addend := Local{Goroutine: g}, Addend{Changes: Changes{Goroutine: g}}
				for state := range uint32(events) + 1 {
					if state%2 == 0 && random.IntN(2) == 0 {
						condition.Spans = append(condition.Spans, Span{state, state})
					}
					addend.States, addend.Values = append(addend.States, state), append(addend.Values, random.Int64N(7)-3)
				}
				conditions, goal.Addends = append(conditions, condition), append(goal.Addends, addend)
			}
			meets := func(c history.Cut) bool {
				return conditions[0].holds(uint32(c[0])) && conditions[1].holds(uint32(c[1]))
			}
			reaches := func(c history.Cut) bool {
				return meets(c) && goal.Constant+goal.Addends[0].Values[c[0]]+goal.Addends[1].Values[c[1]] >= 0
			}
			inLattice := func(c history.Cut) bool {
				return slices.ContainsFunc(cuts, func(other history.Cut) bool { return slices.Equal(c, other) })
			}

			least := l.Least(conditions)
			possible := least != nil
			isBelow := func(c history.Cut) bool { return meets(c) && !c.Includes(least) }
			if possible != slices.ContainsFunc(cuts, meets) || possible && (!inLattice(least) || !meets(least) || slices.ContainsFunc(cuts, isBelow)) {
				t.Fatalf("seed %d: the least cut for %v is %v, %t", seed, conditions, least, possible)
			}
			witness, err := l.Sum(conditions, goal, &Budget{Deadline: time.Now().Add(time.Hour), Cuts: math.MaxUint64})
			if err != nil || (witness != nil) != slices.ContainsFunc(cuts, reaches) || witness != nil && (!inLattice(witness) || !reaches(witness)) {
				t.Fatalf("seed %d: the cut for %v and %v is %v, %v", seed, conditions, goal, witness, err)
			}
			outcomes[[2]bool{possible, witness != nil}]++
		}
	}
	if len(outcomes) != 3 {
		t.Errorf("not every outcome occurred: %v", outcomes)
	}
}
