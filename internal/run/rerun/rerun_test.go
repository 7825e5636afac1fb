package rerun

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/scratch"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

func TestTestArguments(t *testing.T) {
	for recorded, want := range map[string]string{
		"-test.run=X -test.parallel=2 word":          "-test.run=X word",
		"-test.parallel 2 --test.coverprofile out":   "",
		"-test.v=test2json -test.shuffle=7":          "-test.v=true -test.shuffle=7",
		"-test.timeout 1s":                           "-test.timeout=24h0m0s",
		"-test.timeout=0s -test.testlogfile=/gone/x": "",
	} {
		got, err := testArguments("new", strings.Fields("old "+recorded), testFileFlags)
		if want := strings.Fields("new -test.parallel=1000000 " + want); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q and error %v, want %q", recorded, got, err, want)
		}
	}
	for _, recorded := range []string{"old -test.shuffle=on", "old -test.shuffle on"} {
		if _, err := testArguments("new", strings.Fields(recorded), nil); err == nil {
			t.Errorf("%s: no error", recorded)
		}
	}
}

func TestPackageOf(t *testing.T) {
	for function, want := range map[string]string{
		"net/http.(*Server).Serve":        "net/http",
		"gopkg.in/tomb%2ev2.(*Tomb).Go":   "gopkg.in/tomb.v2",
		"example.com/pool.Map[...].func1": "example.com/pool",
		"":                                "",
	} {
		if got := packageOf(function); got != want {
			t.Errorf("%s is in %q, want %q", function, got, want)
		}
	}
}

// The worker is stuck in a dependency, and main's turn on a lock comes after the worker's.
func TestStallReport(t *testing.T) {
	dir := t.TempDir()
	p := historytest.Start(t, dir, "app")
	worker, lock := p.Main.At(p.Site(5, "work", "go work()")).Go(), p.Main.Touch(trace.ClassMutex)
	worker.At(p.Site(20, "mu", "mu.Lock()")).Do(trace.Lock, lock)
	worker.Do(trace.Unlock, lock)
	p.Main.At(p.Site(7, "mu", "mu.Lock()")).Do(trace.Lock, lock)
	run := historytest.Open(t, dir)
	a := &Attempt{process: run.Processes[0], names: display.NewNames(run), header: trace.Header{Narrowed: "--deps=none"}}
	report := a.stalled(job.Result{Why: "5s", Places: []job.Place{
		{Goroutine: 1, Seq: 2, State: replay.Queued, Kind: trace.Lock, Site: "app|main|0|main.go|7|2|mu|mu.Lock()"},
		{Goroutine: 2, Seq: 1, State: replay.Running, Stack: "goroutine 9 [select]:\n" +
			"example.com/pool.(*Pool).take(0x1)\n\t/pool/pool.go:9\nexample.com/pool.Get()\n\t/pool/pool.go:3\nmain.work()\n\t/app/main.go:19"},
	}}).Error()
	rest := report
	for _, want := range []string{
		"nothing happened for 5s",
		"is in example.com/pool.Get, called at main.go:19, and has not come to its lock at", "main.go:20",
		"in example.com/pool.(*Pool).take at pool.go:9",
		"waits with its lock at", "main.go:7 for work",
		"likely causes:\n    - example.com/pool is not instrumented: record without --deps=none",
	} {
		var found bool
		_, rest, found = strings.Cut(rest, want)
		if !found {
			t.Fatalf("the report lacks %q, or has it too early:\n%s", want, report)
		}
	}
}

// recordedRun returns a run with no seal, whose main goroutine has started another and exited with status 3.
func recordedRun(t *testing.T) *history.Run {
	dir := t.TempDir()
	p := historytest.Start(t, dir, "app")
	p.Main.At(p.Site(5, "work", "go work()")).Go()
	run := historytest.Open(t, dir)
	run.Processes[0].Trace.Exit = &trace.Exit{Status: 3}
	return run
}

func TestJudge(t *testing.T) {
	run := recordedRun(t)
	main := []job.Place{{Goroutine: 1, Seq: 1, Kind: trace.Close, Site: "app|main|0|main.go|9|2|c|close(c)"}}
	interrupted := trace.Exit{Status: 130, Signal: os.Interrupt.String()}
	for name, c := range map[string]struct {
		result     job.Result
		exit, want trace.Exit
		err        string
	}{
		"complete":            {job.Result{Outcome: job.Complete}, trace.Exit{Status: 3}, trace.Exit{Status: 3}, ""},
		"another status":      {job.Result{Outcome: job.Complete}, trace.Exit{}, trace.Exit{}, "ended with status 0, and the recording with status 3"},
		"stopped at its end":  {job.Result{Outcome: job.Stopped}, trace.Exit{Status: 125}, trace.Exit{Status: 3}, ""},
		"diverged":            {job.Result{Outcome: job.Diverged, Places: main}, trace.Exit{}, trace.Exit{}, "recorded: go at"},
		"unverified":          {job.Result{Outcome: job.Unverified, Why: "x differs", Places: main}, trace.Exit{}, trace.Exit{}, "main.go:9 failed: x differs"},
		"unusable":            {job.Result{Outcome: job.Unusable, Why: "damaged"}, trace.Exit{}, trace.Exit{}, "cannot replay: damaged"},
		"interrupted":         {job.Result{}, interrupted, interrupted, ""},
		"ended with no trace": {job.Result{}, trace.Exit{Status: 1}, trace.Exit{Status: 1}, "status 1 before its replay began"},
	} {
		a := &Attempt{run: run, process: run.Processes[0], names: display.NewNames(run), scratch: &scratch.Dir{Path: t.TempDir()}}
		a.Task.Job.ResultFile = filepath.Join(a.Dir(), "result")
		if c.result.Outcome != "" {
			if err := os.WriteFile(a.Task.Job.ResultFile, c.result.Encode(), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		got, err := a.Judge(c.exit)
		if got != c.want || (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
			t.Errorf("%s: got %+v and %v, want %+v and %q", name, got, err, c.want, c.err)
		}
	}
}

func TestProgramNeedsTrustAndTellsTheDialect(t *testing.T) {
	process, binary := recordedRun(t).Processes[0], filepath.Join(t.TempDir(), "edited")
	for _, c := range []struct {
		contents      string
		trust, legacy bool
		err           string
	}{
		{job.Variable, true, false, ""},
		{job.Variable, false, false, "add --trust"},
		{"DDGEN_REPLAY_VERDICT", true, true, ""},
		{"plain", true, false, "does not record"},
	} {
		if err := os.WriteFile(binary, []byte(c.contents), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := Program(process, Options{Binary: binary, Consent: Consent{Trust: c.trust}})
		if got.Legacy != c.legacy || (err == nil) != (c.err == "") || err != nil && (got.Path != "" || !strings.Contains(err.Error(), c.err)) {
			t.Errorf("%+v gives %+v and %v", c, got, err)
		}
	}
}

func TestASilencedRaceIsNoDifference(t *testing.T) {
	a := attemptAt(t, func(*historytest.Process) {})
	a.header.Race, a.process.Trace.Exit = true, &trace.Exit{Status: raceStatus}
	if a.compareEndings(trace.Exit{}) == nil {
		t.Error("a replay that reports races may lack one")
	}
	a.Task.Env = []string{NoRaceReports}
	if a.compareEndings(trace.Exit{}) != nil || a.compareEndings(trace.Exit{Status: 2}) == nil {
		t.Error("a replay that reports no races must end with status 0")
	}
}
