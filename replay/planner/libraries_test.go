package planner_test

import (
	"slices"
	"testing"

	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
	"github.com/ddgen/ddgen/replay/planner"
)

// callsLibrary records a loop with a checkpoint in each epoch, each round of which has two events on one object of
// a library. Each event has the one before as its cause. The loop doubts example.com/lib.
func callsLibrary(t *testing.T, importPath string, class trace.Class, kinds [2]trace.Kind) *planner.Planner {
	p := historytest.Start(t, t.TempDir(), "app")
	loop, inner := p.Site(1, "=sum ?example.com/lib.Do", "for {"), p.Library(p.Call(2, "main", "lib.Do"), importPath, "state")
	object := p.Main.At(inner).Touch(class)
	var cause []historytest.Event
	for epoch := range uint64(epochs) {
		if note := (checkpoint.Note{Head: checkpoint.Head{Loop: 1, Round: epoch + 2}, Entered: 1, First: 1, Loops: 1, Flat: true}); epoch > 0 {
			p.Main.At(loop).Note(trace.Record{Kind: trace.Checkpoint, Epoch: epoch, Payload: note.Append(nil)})
		}
		for _, kind := range kinds {
			cause = []historytest.Event{p.Main.At(inner).Log(trace.Record{Kind: kind, Epoch: epoch}, object, cause...)}
		}
	}
	plans, err := planner.NewPlanner(historytest.Open(t, p.Path).Processes[0].Trace)
	if err != nil {
		t.Fatal(err)
	}
	return plans
}

func TestRoundsThatCallLibraries(t *testing.T) {
	pool, count := [2]trace.Kind{trace.Get, trace.Put}, [2]trace.Kind{trace.Load, trace.Store}
	for name, test := range map[string]struct {
		library           string
		class             trace.Class
		kinds             [2]trace.Kind
		console           bool
		skips, unfollowed bool
	}{
		"a logger's pool":             {library: "log", class: trace.ClassPool, kinds: pool, skips: true},
		"a pure package's count":      {library: "example.com/lib", class: trace.ClassAtomic, kinds: count, skips: true, unfollowed: true},
		"a map below a pure call":     {library: "example.org/below", class: trace.ClassMap, kinds: count, skips: true, unfollowed: true},
		"a count, under the console":  {library: "example.com/lib", class: trace.ClassAtomic, kinds: count, console: true},
		"a pool, under the console":   {library: "example.com/lib", class: trace.ClassPool, kinds: pool, console: true, skips: true},
		"a pure package's conditions": {library: "example.com/lib", class: trace.ClassCond, kinds: [2]trace.Kind{trace.Signal, trace.Signal}},
	} {
		t.Run(name, func(t *testing.T) {
			goal := planner.Goal{Epoch: epochs - 1, Pure: func(path string) bool { return path == "example.com/lib" }}
			if test.console {
				goal.Cut = map[uint64]uint64{1: 2*epochs - 1}
			}
			plan, err := callsLibrary(t, test.library, test.class, test.kinds).Plan(goal, nil)
			if err != nil {
				t.Fatal(err)
			}
			if skips := plan.Events == 1+2; skips != test.skips || skips == (len(plan.Setbacks) > 0) || slices.Contains(plan.Unfollowed, test.library) != test.unfollowed {
				t.Errorf("planned %+v", plan)
			}
		})
	}
}

func TestOneGoroutineNeedsTheOthersThatLockALibrary(t *testing.T) {
	for library, needed := range map[string]bool{"log": false, "example.com/lib": true} {
		p := historytest.Start(t, t.TempDir(), "app")
		other, only := p.Main.Go(), p.Main.Go()
		inner := p.Library(p.Call(2, "worker", "lib.Do"), library, "mu")
		mutex := other.At(inner).Touch(trace.ClassMutex)
		for _, g := range []*historytest.Goroutine{other, only} {
			g.At(inner).Do(trace.Lock, mutex)
			g.Do(trace.Unlock, mutex)
		}
		plans, err := planner.NewPlanner(historytest.Open(t, p.Path).Processes[0].Trace)
		if err != nil {
			t.Fatal(err)
		}
		plan, err := plans.Plan(planner.Goal{Only: 3}, nil)
		if err != nil || (plan.Route.Part(2) != nil) != needed || needed && plan.Setbacks[0].Doubt != library {
			t.Errorf("%s: planned %+v, %v", library, plan, err)
		}
	}
}
