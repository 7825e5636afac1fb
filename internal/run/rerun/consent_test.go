package rerun

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

// runWithProgram returns a run of "gone/app" with further fields in its header, and a program that is never started.
func runWithProgram(t *testing.T, header ...string) *history.Run {
	dir := t.TempDir()
	historytest.Start(t, dir, "gone/app", append(header, "program=app.program", "platform="+runtime.GOOS+"/"+runtime.GOARCH)...)
	if err := os.WriteFile(filepath.Join(dir, "app.program"), nil, 0o700); err != nil {
		t.Fatal(err)
	}
	return historytest.Open(t, dir)
}

func TestAnUnclosedRunNeedsLive(t *testing.T) {
	run := runWithProgram(t)
	process := run.Processes[0]
	if _, err := Program(process, Options{Consent: Consent{Trust: true}}); err != nil || NeedsLive(run) {
		t.Errorf("a closed run is refused: %v", err)
	}
	process.Trace.Facts = []trace.Fact{{Key: trace.UnclosedFact, Value: "it called C\x1b"}}
	_, err := Program(process, Options{Consent: Consent{Trust: true}})
	if err == nil || !strings.Contains(err.Error(), "it called C") || !strings.Contains(err.Error(), "add --live") || strings.Contains(err.Error(), "\x1b") {
		t.Errorf("the refusal is %q", err)
	}
	if _, err := Program(process, Options{Consent: Consent{Trust: true, Live: true}}); err != nil {
		t.Error(err)
	}
	if _, err := Program(process, Options{Consent: Consent{Live: true}}); err == nil {
		t.Error("--live stands in for --trust")
	}
	if got := Command("a run", NeedsLive(run)); got != "ddgen replay --live 'a run'" {
		t.Errorf("the command is %s", got)
	}
}

func TestAnUnclosedChildDoesNotMakeItsParentLive(t *testing.T) {
	dir := t.TempDir()
	historytest.Start(t, dir, "app")
	historytest.Start(t, dir, "child", "narrowed="+trace.Twins)
	run := historytest.Open(t, dir)
	run.Processes[slices.IndexFunc(run.Processes, func(p *history.Process) bool { return p.ID == "app" })].Trace.Exit = new(trace.Exit)
	if NeedsLive(run) {
		t.Error("the run needs --live")
	}
}

func TestTaskOfEachMode(t *testing.T) {
	run := runWithProgram(t, "arg=-test.paniconexit0", "arg=-test.coverprofile", "arg=out", "arg=-test.parallel=2", "seed=7", "godebug=a=1", "dir=/gone")
	for _, live := range []bool{false, true} {
		noted := false
		a, err := Prepare(run, run.Processes[0], Options{Consent: Consent{Trust: true, Live: live}, Stdin: os.DevNull, Note: func(string, ...any) { noted = true }})
		if err != nil {
			t.Fatal(err)
		}
		a.Close()
		task, name, args, seed := &a.Task, "gone/app", "-test.parallel=1000000 -test.paniconexit0 -test.coverprofile out", "7"
		if live {
			name, args, seed = task.Path, "-test.parallel=1000000 -test.paniconexit0", ""
		}
		if task.Name != name || strings.Join(task.Args, " ") != args || !slices.Contains(task.Env, "GODEBUG=a=1") {
			t.Errorf("live is %t: the program is %s %q", live, task.Name, task.Args)
		}
		if replay := task.Job.Replay; replay.Hermetic == live || replay.Seed != seed {
			t.Errorf("live is %t: the job is %+v", live, replay)
		}
		if hasInput := task.Streams.In != nil; noted != live || hasInput != live {
			t.Errorf("live is %t: the folder is missed: %t, and it has input: %t", live, noted, hasInput)
		}
	}
}
