package explore

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/ddgen/ddgen/internal/build"
	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/logging/trace"
)

// TestMain serves the go command, which runs its tools through the program that builds.
func TestMain(m *testing.M) {
	if slices.Index(os.Args, build.ToolHook) != 1 {
		os.Exit(m.Run())
	}
	status, err := build.ServeTool(context.Background(), os.Args[2:])
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(status)
}

// buildProgram builds a folder of testdata, and makes that the working one.
func buildProgram(t testing.TB, folder string) launch.Program {
	t.Chdir(filepath.Join("testdata", folder))
	if cache, err := os.UserCacheDir(); err == nil { // a folder that lasts saves compiling the runtime
		t.Setenv("DDGEN_CACHE", filepath.Join(cache, "ddgen-test"))
	}
	line, err := cmdline.Parse(cmdline.Run, []string{"."}, pflag.NewFlagSet("", pflag.ContinueOnError))
	if err != nil {
		t.Fatal(err)
	}
	plan, err := build.Prepare(t.Context(), line, build.Options{Stdout: os.Stderr, Stderr: os.Stderr})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(plan.Close)
	program, err := plan.Program(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return *program
}

func targetOf(program launch.Program, args ...string) []*Target {
	program.Args = args
	return []*Target{{Name: program.Package, program: program}}
}

// withDefaults takes a negative MaxDelay for none.
func withDefaults(t testing.TB, options Options) Options {
	options.MaxDelay, options.Timeout, options.Progress = max(0, cmp.Or(options.MaxDelay, 500*time.Millisecond)), time.Minute, func(Progress) {}
	options.NewRun = func(string) (string, error) { return t.TempDir(), nil }
	return options
}

func searchFor(t testing.TB, program launch.Program, options Options, args ...string) *Report {
	report, err := Explore(t.Context(), targetOf(program, args...), withDefaults(t, options))
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestBugs(t *testing.T) {
	program := buildProgram(t, "bugs")
	files, _ := filepath.Glob("*_*.go")
	if len(files) == 0 {
		t.Fatal("there are no programs")
	}
	for _, file := range files {
		name := strings.TrimSuffix(file, ".go")
		t.Run(name, func(t *testing.T) {
			report := searchFor(t, program, Options{Runs: 1000, Seed: 1, Jobs: 2, StopEarly: true}, name)
			if len(report.Findings) != 1 {
				t.Fatalf("got %d findings, want 1; notes: %q", len(report.Findings), report.Notes)
			}
			checkFinding(t, report.Findings[0], file)
			if twin := searchFor(t, program, Options{Runs: 33, Seed: 1, Jobs: 2}, name, "fixed"); len(twin.Findings) > 0 {
				t.Errorf("the fixed twin has a finding: %+v", twin.Findings[0])
			}
		})
	}
	t.Run("one seed gives the same events", func(t *testing.T) {
		describe := func(seed uint64, jobs int) string {
			f := searchFor(t, program, Options{Runs: 65, Seed: seed, Jobs: jobs}, "over_the_limit").Findings[0]
			return fmt.Sprint(f.Schedule, f.Schedules, eventsOf(t, f.Run))
		}
		if first := describe(7, 1); first != describe(7, 3) || first == describe(8, 1) {
			t.Errorf("the seed alone should decide this:\n%s", first)
		}
	})
}

func checkFinding(t *testing.T, f *Finding, file string) {
	source, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for i, line := range strings.Split(string(source), "\n") {
		position := fmt.Sprint(file, ":", i+1)
		if strings.Contains(line, "// culprit") && !slices.ContainsFunc(f.Positions, func(p string) bool { return filepath.Base(p) == position }) {
			t.Errorf("%s is not among %q", position, f.Positions)
		}
	}
	mostSwitches := 4
	if strings.HasPrefix(file, "deep_") { // each ordering takes one or two
		mostSwitches = 8
	}
	if len(f.Positions) > 8 || f.Switches > mostSwitches {
		t.Errorf("it has %d positions and %d switches", len(f.Positions), f.Switches)
	}
	if said := strings.Join(append(f.Remarks, f.Doubts...), "\n"); strings.Contains(said, "may not replay") || !strings.Contains(said, "a passing run differs") {
		t.Errorf("it should replay, and part from a passing run:\n%s", said)
	}
}

func eventsOf(t *testing.T, dir string) (events []string) {
	run, err := history.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer run.Close()
	for r, err := range run.Processes[0].Trace.Causal() {
		if err != nil {
			t.Fatal(err)
		} else if r.Kind.IsEvent() && r.Kind != trace.Start { // that holds Go's own id
			events = append(events, fmt.Sprintln(r.Goroutine, r.Seq, r.Kind, r.Site, r.Object, r.Order, r.Value))
		}
	}
	return events
}
