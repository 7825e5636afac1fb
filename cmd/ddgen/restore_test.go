package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

// A restoreFixture executes programs with a store of its own.
type restoreFixture struct {
	environment []string
	program     string
}

// newRestoreFixture builds the main package in dir with ddgen.
func newRestoreFixture(t testing.TB, dir string, flags ...string) *restoreFixture {
	w := &restoreFixture{append(os.Environ(), "DDGEN_STORE="+t.TempDir()), filepath.Join(t.TempDir(), "program.exe")}
	for name, value := range sharedEnvironment(t) {
		w.environment = append(w.environment, name+"="+value)
	}
	build := exec.Command("ddgen", slices.Concat([]string{"build", "-o", w.program}, flags, []string{"."})...)
	build.Dir, build.Env = dir, w.environment
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return w
}

// An execution is what a process did.
type execution struct {
	out, messages string
	status        int
	cpu           time.Duration // with that of its children
}

func (w *restoreFixture) execute(t testing.TB, variables []string, program string, args ...string) execution {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	var out, messages strings.Builder
	command.Env, command.Stdout, command.Stderr = slices.Concat(w.environment, variables), &out, &messages
	if err := command.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return execution{out.String(), messages.String(), command.ProcessState.ExitCode(), command.ProcessState.UserTime() + command.ProcessState.SystemTime()}
}

// A recordedRun is a recorded run of the fixture's program.
type recordedRun struct {
	execution
	*restoreFixture
	dir    string
	epochs uint64
}

func (w *restoreFixture) record(t testing.TB, argument string, variables ...string) recordedRun {
	t.Helper()
	r := recordedRun{restoreFixture: w, dir: t.TempDir()}
	variables = append([]string{"DDGEN_OUT=" + r.dir, "DDGEN_CHECKPOINT_EVERY=20"}, variables...)
	r.execution = w.execute(t, variables, w.program, argument, filepath.Join(t.TempDir(), "file"))
	r.epochs = historytest.Open(t, r.dir).Processes[0].Trace.Epochs()
	return r
}

func (r recordedRun) ddgen(t testing.TB, args ...string) execution {
	t.Helper()
	return r.execute(t, nil, "ddgen", append(args, r.dir)...)
}

func (r recordedRun) late() string { return fmt.Sprint("--from=", r.epochs-3) }

func (e execution) rounds() int { return strings.Count(e.out, "round\n") }

func (e execution) result() string { return strings.ReplaceAll(e.out, "round\n", "") }

// expect checks an execution's status, and that its output or its messages match each pattern, or with a "!" before it do not.
func (e execution) expect(t *testing.T, status int, patterns ...string) {
	t.Helper()
	text := e.result() + e.messages
	if e.status != status {
		t.Errorf("status %d, want %d:\n%s", e.status, status, text)
	}
	for _, pattern := range patterns {
		if positive, negated := strings.CutPrefix(pattern, "!"); regexp.MustCompile(positive).MatchString(text) == negated {
			t.Errorf("want %s in:\n%s", pattern, text)
		}
	}
}

const (
	allRounds = 400
	noRetry   = "!starting again"
)

func TestRestore(t *testing.T) {
	t.Parallel()
	w := newRestoreFixture(t, filepath.Join("testdata", "restore"))
	for name, test := range map[string]func(*testing.T){
		"restored": w.testRestored, "refused": w.testRefused, "index": w.testIndex, "only": w.testOnly,
		"limited": w.testLimited, "show": w.testShow, "usage": w.testUsage, "cuts": w.testCuts, "every epoch": w.testEveryEpoch,
	} {
		t.Run(name, test)
	}
}

// testRestored counts the rounds that a replay of the last three epochs executes.
func (w *restoreFixture) testRestored(t *testing.T) {
	const flat, deep = "!indexing", "indexing"
	for scenario, pattern := range map[string]string{
		"flat": flat, "counted": flat, "timers": flat, "contexts": flat, "groups": "", "children": "", "held": "", "hidden-wait": flat, "panics": flat, "deadlocks": flat,
		"receiver": deep, "own-lock": deep, "graph": deep, "stack": deep, "global": deep, "hub": deep, "handed": deep, "phases": deep, "mutated": deep,
		"decoded": deep, "described": deep, "buffered": deep, "sorted": deep, "heaped": deep, "promoted": deep,
		"relayed": "its state may be seen, outside any loop with a checkpoint, by main",
	} {
		t.Run(scenario, func(t *testing.T) {
			r := w.record(t, scenario)
			got := r.ddgen(t, "replay", r.late())
			got.expect(t, r.status, pattern, noRetry, `replaying from epoch \d+: \d+ of \d+ intervals`)
			if got.result() != r.result() || r.rounds() != allRounds || got.rounds() > allRounds/2 {
				t.Errorf("%d of %d rounds give %q, want %q\n%s", got.rounds(), r.rounds(), got.result(), r.result(), got.messages)
			}
		})
	}
}

// testRefused requires that the replay goes further back, says why, and has the right result.
func (w *restoreFixture) testRefused(t *testing.T) {
	for scenario, reason := range map[string]string{
		"guarded":       `deep.go:\d+: cannot restore this loop in store.serveLocked .*: it shares memory that changes with guarded.func1`,
		"guarded-plain": `further back in store.serveLocked .*: its state may be seen`,
		"results":       "it shares the memory of a message with",
		"futures":       "a message cannot be made again|it shares the memory of a message",
		"file":          `refused.go:\d+: cannot restore this loop in main: it holds an \*os.File \(out\)`,
		"writer":        `it holds an \*os.File \(w\)`,
		"closure":       `it holds a closure, whose variables ddgen cannot see \(add\)`,
		"pooled":        "left in a sync.Pool; if it does not, add --pure sync",
		"registered":    "it may hold memory that it shares with",
		"published":     "it has come to share memory with main",
		"valued":        "it calls context.Context.Value",
		"defers":        "it defers calls",
		"foreign":       "it calls example.com/restore/ledger.Add, .* add --pure example.com/restore/ledger",
		"handler":       "it calls main.counter, ",
		"teed":          "it calls main.counter, ",
		"level":         "it calls log/slog.SetLogLoggerLevel",
		"flags":         "it calls flag.Int, .* add --pure flag",
		"delivered":     `worker.go:\d+: .* it calls example.com/restore/employer.job, `,
		"captured":      `worker.go:\d+: .* it prints, and the program has sent that output elsewhere`,
		"secret":        "it holds a secret field, words",
	} {
		t.Run(scenario, func(t *testing.T) {
			r := w.record(t, scenario)
			got := r.ddgen(t, "replay", r.late())
			got.expect(t, 0, reason, noRetry)
			if got.result() != r.result() || got.rounds() != allRounds && scenario != "futures" && scenario != "pooled" {
				t.Errorf("%d rounds give %q, want %q", got.rounds(), got.result(), r.result())
			}
		})
	}
	t.Run("failed check", func(t *testing.T) {
		r := w.record(t, "unrecorded")
		r.ddgen(t, "replay", "--live", r.late()).expect(t, 0, "the check of main, in its loop at .* failed: .*; starting again", regexp.QuoteMeta(r.result()))
		r.ddgen(t, "replay", "--live", r.late()).expect(t, 0, "it failed its check", noRetry, regexp.QuoteMeta(r.result()))
	})
	for _, scenario := range []string{"pure", "logs", "cached"} {
		t.Run(scenario, func(t *testing.T) {
			r := w.record(t, scenario)
			got := r.ddgen(t, "replay", r.late(), "--pure=example.com/...,log/...")
			got.expect(t, 0, noRetry, "!further back")
			if got.result() != r.result() || got.rounds() > allRounds/2 {
				t.Errorf("%d rounds give %q, want %q", got.rounds(), got.result(), r.result())
			}
		})
	}
}

func (r recordedRun) indexes() []string {
	paths, _ := filepath.Glob(filepath.Join(r.dir, "*.index")) // the pattern is well formed
	return paths
}

func (w *restoreFixture) testIndex(t *testing.T) {
	r := w.record(t, "receiver")
	result := regexp.QuoteMeta(r.result())
	r.ddgen(t, "replay", r.late(), "--no-index").expect(t, 0, result, "!indexing", "its state is not in the trace")
	r.ddgen(t, "replay", r.late()).expect(t, 0, result, "indexing .* once")
	r.ddgen(t, "replay", "--from=30").expect(t, 0, result, "!indexing", "!cannot restore")
	r.ddgen(t, "replay", r.late(), "--binary", w.program).expect(t, 0, result, "indexing .* for this command", "!cannot restore")

	index, err := os.ReadFile(r.indexes()[0])
	index[len(index)/2]++
	if errors.Join(err, os.WriteFile(r.indexes()[0], index, 0o600)) != nil {
		t.Fatal("cannot damage the index")
	}
	r.ddgen(t, "replay", "--from=30").expect(t, 0, result, "from epoch 30:", "!indexing", noRetry) // by the kept route
	r.ddgen(t, "replay", r.late()).expect(t, 0, result, "indexing .* once", noRetry)

	private := w.record(t, "flat", "DDGEN_VALUES=none")
	got := private.ddgen(t, "replay", private.late())
	got.expect(t, 0, regexp.QuoteMeta(private.result()), "for this command", noRetry)
	if got.rounds() > allRounds/2 || len(private.indexes()) > 0 {
		t.Errorf("without values, %d rounds were executed, and the run has the indexes %v", got.rounds(), private.indexes())
	}
}

func (w *restoreFixture) testOnly(t *testing.T) {
	r := w.record(t, "receiver")
	server := r.ddgen(t, "replay", "--only=serve")
	server.expect(t, 0, "replaying serve .* from epoch 0", "!result", "!further back")
	if server.rounds() != allRounds {
		t.Errorf("the server alone has %d rounds", server.rounds())
	}
	if late := r.ddgen(t, "replay", "--only=serve", r.late()); late.status != 0 || late.rounds() == 0 || late.rounds() > allRounds/2 {
		t.Errorf("the server alone has %d late rounds\n%s", late.rounds(), late.messages)
	}
	if client := r.ddgen(t, "replay", "--only=main"); client.result() != r.result() || client.rounds() > allRounds/10 {
		t.Errorf("the client alone prints %q, want %q\n%s", client.out, r.result(), client.messages)
	}

	logged := w.record(t, "flat", "DDGEN_LOG=all")
	logged.ddgen(t, "replay", "--only=main", "--no-index").expect(t, 0, regexp.QuoteMeta(logged.result()), ` 4[01]\d of 8[01]\d events`)

	w.record(t, "environment").ddgen(t, "replay", "--only=main").expect(t, 0, "result 400", "it may change what package os keeps for main")

	shared := w.record(t, "guarded")
	shared.ddgen(t, "replay", "--only=store.serveLocked").expect(t, 0, "further back in guarded.func1")
}

func (w *restoreFixture) testLimited(t *testing.T) {
	settings := []string{"DDGEN_MAX_SIZE=1MB", "DDGEN_CHECKPOINT_EVERY=2000"}
	r := w.record(t, "long", settings...)
	r.ddgen(t, "replay").expect(t, 0, r.result(), `dropped its epochs before \d+`, `replaying from epoch [1-9]\d+`)
	r.ddgen(t, "replay", r.late()).expect(t, 0, r.result())
	r.ddgen(t, "replay", "--from=1").expect(t, 125, `the first that it can be replayed from is \d+`)
	r.ddgen(t, "show").expect(t, 0, `it can begin at epoch \d+ or later`)

	deep := w.record(t, "long-map", settings...)
	deep.ddgen(t, "replay").expect(t, 125, "can be viewed but not replayed", "its state is not in the trace")
	deep.ddgen(t, "show").expect(t, 0, "replay of .*: not possible")
}

func (w *restoreFixture) testShow(t *testing.T) {
	r := w.record(t, "receiver")
	r.ddgen(t, "show").expect(t, 0, `at worst, from epoch \d+, it executes [\d,]+ earlier events again \((9\d|100)\.\d% of the run\)`, "without an index")
	r.ddgen(t, "replay", r.late())
	r.ddgen(t, "show").expect(t, 0, `again \(\d\.\d% of the run\)`, "!without an index")
	r.ddgen(t, "show", "--json").expect(t, 0, `"replay":\{"worst_events":\d+,"worst_epoch":\d+,"earliest":0,"wants_index":false,"reasons":\[`)
	w.record(t, "file").ddgen(t, "show").expect(t, 0, `refused.go:\d+: cannot restore this loop in main: it holds an \*os.File \(out\)`)

	vet := exec.Command("ddgen", "vet", ".")
	vet.Dir, vet.Env = filepath.Join("testdata", "restore"), w.environment
	output, _ := vet.CombinedOutput() // the status is checked below
	execution{messages: string(output), status: vet.ProcessState.ExitCode()}.expect(t, 1,
		`refused.go:\d+:\d+: cannot checkpoint this loop: it holds an \*os.File \(out\); it will replay from its start`,
		"it defers calls", "unless replay is given --pure example.com/restore/ledger", "!deep.go")
}

func (w *restoreFixture) testUsage(t *testing.T) {
	r := w.record(t, "children")
	for flag, complaint := range map[string]string{
		"--from=999": `--from: the run's last epoch is \d+`, "--from=-1": "invalid argument", "--only=": `--only: unknown goroutine ""`,
		"--only=mian": "did you mean main", "--only=children.func1": "names 400 goroutines; give the id of one: main.2, ",
	} {
		r.ddgen(t, "replay", flag).expect(t, 125, complaint)
	}
	w.record(t, "flat", "DDGEN_CHECKPOINT_EVERY=0").ddgen(t, "replay", "--from=1").expect(t, 125, "only epoch 0")
}
