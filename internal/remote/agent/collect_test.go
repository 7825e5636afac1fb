package agent

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/testenv/agenttest"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

func fileNames(t *testing.T, dir string) (names []string) {
	for _, entry := range must(os.ReadDir(dir)) {
		names = append(names, entry.Name())
	}
	return names
}

func TestCollect(t *testing.T) {
	t.Parallel()
	settings := Settings{Servers: agenttest.Server(t)}
	secret := writeFile(t, "secret.program", []byte("not of the run"))
	runs := []string{t.TempDir(), t.TempDir(), t.TempDir()}
	// Each has process 1, so the names of their files clash.
	first := historytest.Start(t, runs[0], "kv", "program=kv-1234.program").Path
	second := historytest.Start(t, runs[1], "kv", "program=link.program").Path
	third := historytest.Start(t, runs[2], "kv", "program="+must(filepath.Rel(runs[2], secret))).Path
	for _, err := range []error{
		os.WriteFile(filepath.Join(runs[0], "kv-1234.program"), []byte("code"), 0o700),
		os.WriteFile(filepath.Join(runs[0], "notes.txt"), nil, 0o600),
		os.WriteFile(filepath.Join(runs[2], "process-1.crash"), []byte("panic: boom"), 0o600),
		os.Symlink(secret, filepath.Join(runs[1], "link.program")),
		os.Symlink(first, filepath.Join(runs[1], "link.trace")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	startAgent(t, settings, "a", first)
	startAgent(t, settings, "b", second, third, filepath.Join(runs[1], "link.trace"))
	startAgent(t, settings, "c").kill()
	console, dir := join(t, settings), t.TempDir()
	awaitAbsence(t, console, "c")

	got := must(console.Collect(t.Context(), dir, true))
	missing := []Absence{
		{"b", "link.program: it is not a regular file"}, {"b", "link.trace: it is not a regular file"},
		{"c", "it is not connected to NATS"},
	}
	if !reflect.DeepEqual(got.Missing, missing) {
		t.Errorf("missing: got %v, want %v", got.Missing, missing)
	}
	files := []string{"a.process-1.trace", "b.process-1.trace", "b.process-1~2.crash", "b.process-1~2.trace", "kv-1234.program", "traces.missing"}
	if names := fileNames(t, dir); !slices.Equal(names, files) {
		t.Errorf("got %v, want %v", names, files)
	}
	if run := historytest.Open(t, dir); len(run.Processes) != 3 || len(run.Damage) != 3 ||
		run.Damage[2] != "not collected from agent c: it is not connected to NATS" {
		t.Errorf("the run has %d processes and damage %v", len(run.Processes), run.Damage)
	}
	if left, _ := must(console.openObjectStore(t.Context())).List(t.Context()); len(left) > 0 {
		t.Errorf("%d objects are left in the store", len(left))
	}
	bare := t.TempDir()
	must(console.Collect(t.Context(), bare, false))
	if names := fileNames(t, bare); !slices.Equal(names, slices.Delete(files, 4, 5)) {
		t.Errorf("without programs: got %v", names)
	}
}

func TestCollectOfTakesTheLatestTraceOfAProcess(t *testing.T) {
	t.Parallel()
	settings := Settings{Servers: agenttest.Server(t)}
	var traces []string
	for _, started := range []string{"5", "9", "7"} {
		traces = append(traces, historytest.Start(t, t.TempDir(), "kv"+started, "started="+started).Path)
	}
	startAgent(t, settings, "a", append(traces, historytest.Start(t, t.TempDir(), "other", "pid=2", "started=11").Path)...)
	startAgent(t, settings, "b", traces...)
	dir := t.TempDir()
	got := must(join(t, settings).CollectOf(t.Context(), dir, []Process{{Agent: "a", PID: 1}}))
	if len(got.Traces) != 1 || got.Traces[0].PID != 1 || historytest.Open(t, dir).Processes[0].ID != "kv9" {
		t.Errorf("got %+v, want only the trace of kv9", got)
	}
}

func TestCollectWhileRecording(t *testing.T) {
	t.Parallel()
	settings := Settings{Servers: agenttest.Server(t)}
	process := historytest.Start(t, t.TempDir(), "kv")
	const before = 20_000
	for range before {
		process.Main.Do(trace.Default, nil)
	}
	startAgent(t, settings, "a", process.Path)
	collected, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for range 3_000_000 {
			select {
			case <-collected:
				return
			default:
				process.Main.Do(trace.Default, nil)
			}
		}
	}()
	dir := t.TempDir()
	got, err := join(t, settings).Collect(t.Context(), dir, false)
	close(collected)
	<-stopped
	if err != nil || len(got.Traces) != 1 || !got.Traces[0].Running {
		t.Fatalf("got %+v, %v; want one running trace", got, err)
	}
	if run := historytest.Open(t, dir); len(run.Damage) > 0 || run.Goroutines[0].Events <= before {
		t.Errorf("the copy has %d events and damage %v", run.Goroutines[0].Events, run.Damage)
	}
}

func FuzzLocalName(f *testing.F) {
	for _, name := range []string{"kv-7.trace", "../kv.trace", "/kv.program", `..\kv.crash`, ".trace", "kv.sh", ""} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		local := namer{agent: "a", counts: map[string]int{}}.local(name)
		if local != "" && (filepath.Base(local) != local || !strings.Contains(".trace .crash .program", filepath.Ext(local))) {
			t.Errorf("%q would be stored as %q", name, local)
		}
	})
}
