package match

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/history"
)

// walked returns the events of a run with their vector clocks, in the order of a walk.
func walked(t *testing.T, run *history.Run) (events []history.Ref) {
	t.Helper()
	for e, err := range run.Walk(history.Options{Vectors: true}).Events() {
		if err != nil {
			t.Fatal(err)
		}
		events = append(events, e.Ref)
	}
	return events
}

func TestInterleavingDoesNotMatter(t *testing.T) {
	const networks = 40
	reordered := 0
	for seed := range uint64(networks) {
		random := rand.New(rand.NewPCG(seed, 2))
		n := randomNetwork(random, 6+random.IntN(20), true)
		runs := []*history.Run{n.record(t, random), n.record(t, random), n.record(t, random)}
		if !slices.EqualFunc(walked(t, runs[0]), walked(t, runs[1]), func(a, b history.Ref) bool { return a.ID() == b.ID() }) {
			reordered++
		}
		for k := range 30 {
			_, text := sketchModel(random)
			text += "partition Part by events\n"
			if k%3 == 0 {
				text += "model Locks {\nwatch send\nfor { any main, worker, helper: lock; unlock | send }\n}\n"
			}
			var goesBy []string
			for _, run := range runs {
				_, report := mustMatch(t, run, text)
				answer, err := json.Marshal(report)
				if err != nil {
					t.Fatal(err)
				}
				goesBy = append(goesBy, textOfReport(t, report)+string(answer))
			}
			goesBy = slices.Compact(goesBy)
			if len(goesBy) > 1 {
				t.Fatalf("seed %d: two schedules differ:\n%s\n\n%s\n\n%s", seed, goesBy[0], goesBy[1], text)
			}
		}
	}
	if reordered < networks/2 {
		t.Errorf("only %d of %d networks ran in two orders", reordered, networks)
	}
}

// eventsOf returns the events from the first of each of an instance's goroutines to its last.
func eventsOf(i Instance, all []history.Ref) []history.Ref {
	spans := i.Spans()
	return slices.DeleteFunc(slices.Clone(all), func(e history.Ref) bool {
		return !slices.ContainsFunc(spans, func(s Span) bool { return s.Goroutine == e.Goroutine && s.First <= e.Seq && e.Seq <= s.Last })
	})
}

const roundsModel = `behavior Step = _{1,2}
model M {
	watch send, recv
	for Round {
		any main as Left: Step
		any worker, helper as Right: Step
	}
}`

func TestRelationsAgreeWithVectorClocks(t *testing.T) {
	seen := map[Relation]int{}
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 3))
		run := randomNetwork(random, 14, true).record(t, random)
		all := walked(t, run)
		reaches := func(a, b Instance) bool {
			later := eventsOf(b, all)
			return slices.ContainsFunc(eventsOf(a, all), func(x history.Ref) bool {
				return slices.ContainsFunc(later, func(y history.Ref) bool { return x.ID() == y.ID() || x.HappensBefore(y) })
			})
		}
		result, _ := mustMatch(t, run, roundsModel)
		instances := slices.Concat(result.all("Round"), result.all("Left"), result.all("Right"), result.all("Step"))
		for range 100 {
			a, b := instances[random.IntN(len(instances))], instances[random.IntN(len(instances))]
			want := map[[2]bool]Relation{{true, true}: Overlaps, {true, false}: Precedes, {false, true}: Follows, {}: Concurrent}[[2]bool{reaches(a, b), reaches(b, a)}]
			got, err := result.Relate(a, b)
			seen[want]++
			if err != nil || got.Relation != want {
				t.Fatalf("seed %d: %s and %s: got %v, %v; want %s", seed, a.Path(), b.Path(), got.Relation, err, want)
			}
		}
	}
	if len(seen) != 4 {
		t.Errorf("not every relation came up: %v", seen)
	}
}

func TestCutsAreConsistent(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 4))
		run := randomNetwork(random, 12, true).record(t, random)
		all := walked(t, run)
		result, _ := mustMatch(t, run, roundsModel)
		for _, i := range slices.Concat(result.all("Round"), result.all("Right"), result.all("Step")) {
			if found, err := result.Find(i.Path()); err != nil || !slices.Equal(found.Spans(), i.Spans()) {
				t.Fatalf("seed %d: the path %s does not lead back: %v", seed, i.Path(), err)
			}
			for _, moment := range []string{"before", "after"} {
				if i.isEmpty() {
					continue
				}
				name := moment + " " + i.Path()
				cut, err := result.Cut(name)
				err = errors.Join(err, cuts.Check(run, cut))
				if err != nil {
					t.Fatalf("seed %d: %s: %v", seed, name, err)
				}
				for _, e := range eventsOf(i, all) {
					if cut.Holds(e) != (moment == "after") {
						t.Fatalf("seed %d: the cut %s is on the wrong side of %s", seed, name, e.ID())
					}
				}
			}
		}
		for range 20 {
			_, text := sketchModel(random)
			result, _ := mustMatch(t, run, text)
			if cut, err := result.Cut(MismatchCut); !errors.Is(err, errNoMismatch) {
				err = errors.Join(err, cuts.Check(run, cut))
				if err != nil {
					t.Fatal(fmt.Sprint("seed ", seed), err, text)
				}
			}
		}
	}
}
