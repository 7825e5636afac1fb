package history_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

// The edges between kept events must give exactly the order that those have in the whole run.
func TestRestrictionKeepsCausality(t *testing.T) {
	through := 0
	for seed := range uint64(60) {
		run := historytest.Open(t, historytest.Random(t, t.TempDir(), seed, 40).Path)
		random, walk := rand.New(rand.NewPCG(seed, 2)), run.Walk(history.Options{Vectors: true})
		walk.Restrict(func(*history.Event) bool { return random.IntN(3) == 0 })
		var kept []history.Ref
		pasts := map[string][]string{} // by the edges alone
		for e := range walk.Events() {
			if e.IsHidden() {
				continue
			}
			causes := slices.Concat(e.After, e.Through, []history.Ref{e.From})
			for _, earlier := range kept {
				if earlier.Goroutine == e.Goroutine {
					causes = append(causes, earlier)
				}
			}
			var past []string
			for _, cause := range causes {
				if cause.Exists() && !cause.IsHidden() {
					past = append(append(past, cause.ID()), pasts[cause.ID()]...)
				}
			}
			slices.Sort(past)
			pasts[e.ID()], through = slices.Compact(past), through+len(e.Through)
			for _, earlier := range kept {
				counted := earlier.KeptVector().Count(uint64(earlier.Goroutine.Index)) <= e.KeptVector().Count(uint64(earlier.Goroutine.Index))
				if want := earlier.HappensBefore(e.Ref); slices.Contains(pasts[e.ID()], earlier.ID()) != want || counted != want {
					t.Fatalf("seed %d: whether %s happens before %s is %v in the whole run, and not so in the restriction", seed, earlier.ID(), e.ID(), want)
				}
				for _, cause := range e.Through {
					if cause.HappensBefore(earlier) && earlier.HappensBefore(e.Ref) {
						t.Fatalf("seed %d: the edge from %s to %s is implied by %s", seed, cause.ID(), e.ID(), earlier.ID())
					}
				}
			}
			kept = append(kept, e.Ref)
		}
	}
	if through < 100 {
		t.Errorf("only %d edges led through hidden events", through)
	}
}
