package explore

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/base/netfault"
	"github.com/ddgen/ddgen/internal/run/launch"
)

// needsFaults reports whether a program's file says that its bug does.
func needsFaults(t testing.TB, file string) bool {
	source, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return strings.HasPrefix(string(source), "// With faults:")
}

func TestServices(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("connections are not recorded here")
	}
	program := buildProgram(t, "services")
	t.Run("bugs", func(t *testing.T) { testServiceBugs(t, program) })
	t.Run("one seed gives the same events", func(t *testing.T) {
		for _, protocol := range []string{"http1", "tls", "http2"} {
			checkRepeats(t, program, protocol)
		}
	})
	passes := func(t *testing.T, options Options, note string, args ...string) {
		options.Seed, options.Jobs = 1, 2
		report := searchFor(t, program, options, args...)
		// A loaded machine can keep a goroutine from its next operation for so long that the scheduler goes on without it.
		byLoad := func(note string) bool { return strings.Contains(note, "ran partly uncontrolled") }
		notes := strings.Join(slices.DeleteFunc(report.Notes, byLoad), "\n")
		if len(report.Findings) > 0 || report.Undecided > 0 || report.Runs != options.Runs || !strings.Contains(notes, note) || note == "" && notes != "" {
			t.Errorf("%d of %d schedules are undecided; notes: %q", report.Undecided, report.Runs, notes)
			for _, f := range report.Findings {
				t.Error(f.Title, f.Remarks)
			}
		}
	}
	t.Run("memory does what Linux does", func(t *testing.T) {
		passes(t, Options{Runs: 5, MaxDelay: -1}, "", "sockets")
		if runtime.GOOS != "linux" {
			return
		}
		real := exec.Command(program.Path, "sockets")
		real.Env = append(os.Environ(), "DDGEN_OUT="+os.DevNull)
		if output, err := real.CombinedOutput(); err != nil {
			t.Errorf("with real sockets: %v: %s", err, output)
		}
	})
	t.Run("deadlines are in virtual time", func(t *testing.T) { passes(t, Options{Runs: 3}, "skipped time", "pipes") })
	t.Run("a child reaches a listener", func(t *testing.T) { passes(t, Options{Runs: 1}, "run with real sockets", "child") })

	outside, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer outside.Close()
	t.Run("a fixed port is in nobody's way", func(t *testing.T) { passes(t, Options{Runs: 20}, "", "fixedport", outside.Addr().String()) })
	t.Run("another program is really dialed", func(t *testing.T) {
		passes(t, Options{Runs: 2, Faults: netfault.Failures}, "were real, since the program does not listen there: "+outside.Addr().String(), "dial", outside.Addr().String())
	})
}

func testServiceBugs(t *testing.T, program launch.Program) {
	said := map[string]string{
		"closed_queue": "panicked at closed_queue.go:17, and that was recovered: send on closed channel",
		"lost_answer":  "it needs 1 fault of the network:",
		"no_redial":    "dials at no_redial.go:14, and the connection is refused",
		"short_read":   "reads at short_read.go:19, and it gets only some of the bytes",
	}
	files, _ := filepath.Glob("*_*.go")
	if len(files) < len(said) {
		t.Fatal("programs are missing")
	}
	for _, file := range files {
		name, options := strings.TrimSuffix(file, ".go"), Options{Runs: 500, Seed: 1, Jobs: 2, StopEarly: true}
		t.Run(name, func(t *testing.T) {
			if needsFaults(t, file) {
				if calm := searchFor(t, program, Options{Runs: 33, Seed: 1, Jobs: 2}, name); len(calm.Findings) > 0 {
					t.Errorf("it has a finding with no faults: %+v", calm.Findings[0])
				}
				options.Faults = netfault.Failures
			}
			report := searchFor(t, program, options, name)
			if len(report.Findings) != 1 {
				t.Fatalf("got %d findings, want 1; notes: %q", len(report.Findings), report.Notes)
			}
			f := report.Findings[0]
			checkFinding(t, f, file)
			if text := strings.Join(slices.Concat(f.Remarks, f.Doubts), "\n"); !strings.Contains(text, said[name]) || strings.Contains(text, "the last steps") {
				t.Errorf("it should say %q, and guess nothing:\n%s", said[name], text)
			}
			options.Runs = 33
			if twin := searchFor(t, program, options, name, "fixed"); len(twin.Findings) > 0 {
				t.Errorf("the fixed twin has a finding: %+v", twin.Findings[0])
			}
		})
	}
}

// checkRepeats runs some schedules of a program twice, with faults.
func checkRepeats(t *testing.T, program launch.Program, name string) {
	s := newExplorer(targetOf(program, name), withDefaults(t, Options{Seed: 1, Jobs: 2, Faults: netfault.Failures}), t.TempDir())
	var distinct [][]string
	for range 8 {
		planned := s.next(1)[0]
		var events [2][]string
		for i := range events {
			run := planned.like(planned.config)
			run.keep = t.TempDir()
			if err := s.run(t.Context(), run); err != nil {
				t.Fatal(err)
			}
			events[i], planned = eventsOf(t, run.keep), run
		}
		s.measure(planned)
		if !slices.Equal(events[0], events[1]) {
			t.Fatalf("%s has other events the second time, under this schedule:\n%s", name, planned.config)
		}
		if !slices.ContainsFunc(distinct, func(other []string) bool { return slices.Equal(other, events[0]) }) {
			distinct = append(distinct, events[0])
		}
	}
	if len(distinct) < 3 {
		t.Errorf("%s has gone only %d ways", name, len(distinct))
	}
}
