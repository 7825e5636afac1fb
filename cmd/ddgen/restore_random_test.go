package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/internal/run/seek"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/internal/testenv/randomprogram"
	"github.com/ddgen/ddgen/replay/planner"
)

var seekCount = flag.Int("seek.programs", 2, "how many random programs to replay from every epoch")

var policies = []string{"epoch", "domino", "bounded:8", "all", "none"}

// seekAll replays a recording to each goal, and requires its result with no second attempt. It returns how many restored a loop.
func (r recordedRun) seekAll(t *testing.T, noIndex bool, goals ...planner.Goal) (restores int) {
	t.Helper()
	var out, messages strings.Builder
	note := func(format string, args ...any) { fmt.Fprintf(&messages, format+"\n", args...) }
	run := historytest.Open(t, r.dir)
	options := rerun.Options{Note: note, Streams: launch.Streams{Out: &out}}
	seeker, err := seek.New(run, run.Processes[0], seek.Options{Options: options, NoIndex: noIndex})
	if err != nil {
		t.Fatal(err)
	}
	for _, goal := range goals {
		out.Reset()
		messages.Reset()
		exit, err := seeker.Replay(goal)
		got := execution{out: out.String(), messages: messages.String(), status: exit.Status}
		got.expect(t, r.status, noRetry, "!warning")
		if err != nil || got.result() != r.result() {
			t.Fatalf("from epoch %d of %d, cut %v: %v\n%sthe result is %q, want %q", goal.Epoch, r.epochs, goal.Cut, err, got.messages, got.result(), r.result())
		}
		if plan, _ := seeker.Plan(goal); len(plan.Restored) > 0 {
			restores++
		}
	}
	return restores
}

func (r recordedRun) everyEpoch() (goals []planner.Goal) {
	for epoch := range r.epochs {
		goals = append(goals, planner.Goal{Epoch: epoch})
	}
	return goals
}

// TestSeekRandomPrograms replays from every epoch under every policy. A program's
// output hashes all that its goroutines received, and each checkpoint that is passed is checked.
func TestSeekRandomPrograms(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, text := range map[string]string{"go.mod": "module random\n\ngo 1.25\n", "main.go": randomprogram.Source(*randomSeed, *seekCount)} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	w, restores, seeks := newRestoreFixture(t, dir, "-race="+strconv.FormatBool(*randomRace)), 0, uint64(0)
	for seed := *randomSeed; seed < *randomSeed+uint64(*seekCount); seed++ {
		messages := w.record(t, fmt.Sprint(seed), "DDGEN_CHECKPOINT_EVERY=1").epochs
		for i, policy := range policies {
			t.Run(fmt.Sprint("seed=", seed, "/", policy), func(t *testing.T) {
				r := w.record(t, fmt.Sprint(seed), "DDGEN_LOG="+policy, fmt.Sprint("DDGEN_CHECKPOINT_EVERY=", 1+messages/8))
				restores, seeks = restores+r.seekAll(t, (seed+uint64(i))%3 == 0, r.everyEpoch()...), seeks+r.epochs
			})
		}
	}
	t.Logf("%d of %d replays restored a loop", restores, seeks)
	if restores == 0 {
		t.Error("nothing was restored")
	}
}

// testEveryEpoch is the same for programs whose loops can all be restored.
func (w *restoreFixture) testEveryEpoch(t *testing.T) {
	for i, policy := range policies {
		for _, scenario := range []string{"mesh", []string{"receiver", "graph", "handed", "futures", "relayed"}[i]} {
			t.Run(scenario+"/"+policy, func(t *testing.T) {
				r := w.record(t, scenario, "DDGEN_LOG="+policy, "DDGEN_CHECKPOINT_EVERY=120")
				if r.seekAll(t, scenario == "mesh" && policy != "none", r.everyEpoch()...) == 0 && scenario != "futures" && policy != "domino" {
					t.Error("nothing was restored")
				}
			})
		}
	}
}

// testCuts follows the routes that a debugger asks for, to the cut before each epoch.
func (w *restoreFixture) testCuts(t *testing.T) {
	for _, scenario := range []string{"mesh", "receiver"} {
		r := w.record(t, scenario, "DDGEN_CHECKPOINT_EVERY=150")
		goals, file := r.everyEpoch(), historytest.Open(t, r.dir).Processes[0].Trace
		for i := range goals {
			cut := map[uint64]uint64{}
			for record, err := range file.Causal() {
				if err != nil {
					t.Fatal(err)
				} else if record.Kind.IsEvent() && record.Epoch < goals[i].Epoch {
					cut[record.Goroutine] = record.Seq + 1
				}
			}
			goals[i] = planner.Goal{Cut: cut}
		}
		if r.seekAll(t, false, goals...) == 0 {
			t.Errorf("nothing of %s was restored", scenario)
		}
	}
}
