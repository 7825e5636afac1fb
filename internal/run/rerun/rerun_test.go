package rerun

import (
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/history/display"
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
		got, err := testArguments("new", strings.Fields("old "+recorded))
		if want := strings.Fields("new -test.parallel=1000000 " + want); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q and error %v, want %q", recorded, got, err, want)
		}
	}
	for _, recorded := range []string{"old -test.shuffle=on", "old -test.shuffle on"} {
		if _, err := testArguments("new", strings.Fields(recorded)); err == nil {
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
	a := &Attempt{run: run, process: run.Processes[0], names: display.NewNames(run)}
	report := a.stalled(job.Result{Why: "5s", Places: []job.Place{
		{Goroutine: 1, Seq: 2, State: replay.Queued, Kind: trace.Lock, Site: "app|main|0|main.go|7|2|mu|mu.Lock()"},
		{Goroutine: 2, Seq: 1, State: replay.Running, Stack: "goroutine 9 [select]:\n" +
			"example.com/pool.(*Pool).take(0x1)\n\t/pool/pool.go:9\nexample.com/pool.Get()\n\t/pool/pool.go:3\nmain.work()\n\t/app/main.go:19"},
	}}).Error()
	rest := report
	for _, want := range []string{
		"nothing happened for 5s",
		"is in example.com/pool.Get, called at main.go:19, and has not come to its lock at", "main.go:20",
		"waits with its lock at", "main.go:7 for work",
		"likely causes:\n    - an uninstrumented package: record with --deps example.com/pool\n",
	} {
		var found bool
		_, rest, found = strings.Cut(rest, want)
		if !found {
			t.Fatalf("the report lacks %q, or has it too early:\n%s", want, report)
		}
	}
}
