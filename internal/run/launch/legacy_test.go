package launch

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/valuefile"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// The texts in this file are what the binaries of the first release read and write. They never change.

func TestLegacyEnvironment(t *testing.T) {
	replaying := []string{"DDGEN_REPLAY=/trace", "DDGEN_REPLAY_VERDICT=/result"}
	for name, c := range map[string]struct {
		job  job.Job
		want []string
	}{
		"recording": {job.Job{Out: "/run"}, []string{"DDGEN_OUT=/run"}},
		"console":   {job.Job{Console: "/socket", KeepProgram: new(true)}, []string{"DDGEN_KEEP_PROGRAM=1", "DDGEN_CONSOLE=/socket"}},
		"search":    {job.Job{Search: job.Search{Dir: "/dir"}}, []string{"DDGEN_SCHEDULE=/dir"}},
		"route": {
			job.Job{ResultFile: "/result", Replay: job.Replay{Trace: "/trace", Timeout: 90 * time.Second, RealTime: true, Route: "/route"}},
			append(replaying, "DDGEN_REPLAY_TIMEOUT=1m30s", "DDGEN_REPLAY_REAL_TIME=1", "DDGEN_ROUTE=/route"),
		},
		"values at each operation": {
			job.Job{Values: job.Values{File: "/values", Request: valuefile.Request{Variables: []string{"b", "a"}, AllVariables: true, Messages: true}}},
			[]string{"DDGEN_READOUT=a b +all +messages", "DDGEN_READOUT_FILE=/values"},
		},
		"values at cuts": {job.Job{Values: job.Values{File: "/values", Plan: "/plan"}}, []string{"DDGEN_RECALL_PLAN=/plan", "DDGEN_RECALL_RESULTS=/values"}},
		"index": {
			job.Job{ResultFile: "/result", Replay: job.Replay{Trace: "/trace", Index: "/index", Avoid: []string{"a", "b"}}},
			append(replaying, "DDGEN_REPLAY_TIMEOUT=0s", "DDGEN_INDEX=/index", "DDGEN_INDEX_AVOID=a\nb"),
		},
	} {
		task := Task{Program: Program{Path: "/program", Legacy: true}, Job: c.job}
		if got := task.command().Env; !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestLegacyResult(t *testing.T) {
	task := Task{Program: Program{Legacy: true}, Job: job.Job{ResultFile: filepath.Join(t.TempDir(), "result")}}
	if _, err := task.Result(); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("with no result: %v", err)
	}
	for text, want := range map[string]*job.Result{
		"complete \"\"\n": {Outcome: job.Complete},
		"stalled \"5s\"\n1 2 queued 4 \"app|main|0|a b.go\" 5 \"\"\n7 0 running 0 \"\" 0 \"main.f()\\n\\t/a.go:1\"\n": {
			Outcome: job.Stalled, Why: "5s", Places: []job.Place{
				{Goroutine: 1, Seq: 2, State: replay.Queued, Kind: trace.Kind(4), Site: "app|main|0|a b.go", Done: 5},
				{Goroutine: 7, State: replay.Running, Stack: "main.f()\n\t/a.go:1"},
			},
		},
		"": nil, "stalled": nil, "stalled \"cut": nil, "stalled \"1s\"\n1 2 queued": nil,
	} {
		if err := os.WriteFile(task.Job.ResultFile, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := task.Result(); (err != nil) != (want == nil) || want != nil && !reflect.DeepEqual(got, *want) {
			t.Errorf("%q gives %+v and %v", text, got, err)
		}
	}
}

func TestIsLegacy(t *testing.T) {
	const old, current = "DDGEN_REPLAY_VERDICT", "DDGEN_JOB"
	path := filepath.Join(t.TempDir(), "program")
	for _, c := range []struct {
		first, second string
		legacy        bool
		err           error
	}{{old, "", true, nil}, {"", old, true, nil}, {current, "", false, nil}, {old, current, false, nil}, {"", "", false, ErrNoRuntime}} {
		// The marks lie before, across and after the end of the first block that is read.
		for offset := scanBlock - len(old) - 1; offset <= scanBlock; offset++ {
			contents := strings.Repeat("\x00", offset) + c.first + strings.Repeat("\x00", scanBlock) + c.second
			if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
				t.Fatal(err)
			}
			if legacy, err := IsLegacy(path); legacy != c.legacy || !errors.Is(err, c.err) {
				t.Errorf("with %q at %d and then %q: got %t and %v", c.first, offset, c.second, legacy, err)
			}
		}
	}
}
