package trace_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/internal/ui/report/eventlist"
	"github.com/ddgen/ddgen/logging/trace"
)

// These are real runs in format version 1, of the programs in testdata/kinds and testdata/loops. Users
// have runs like them, so neither they nor their listings may change, and no flag rewrites them.
var version1, version1Loops = filepath.Join("testdata", "version1"), filepath.Join("testdata", "version1-loops")

// This one is in format version 2, of testdata/loops with no console.
var version2Loops = filepath.Join("testdata", "version2-loops")

// This one is in format version 3, of testdata/libraries.
var version3Libraries = filepath.Join("testdata", "version3-libraries")

// This one is in format version 4, of testdata/world.
var version4World = filepath.Join("testdata", "version4-world")

// list prints all that a trace holds. It names each field, so that adding one changes nothing.
func list(t *testing.T, file *trace.File) string {
	var text strings.Builder
	h := file.Header
	fmt.Fprintf(&text, "args=%q dir=%q pid=%d started=%d program=%q\n", h.Args, h.Dir, h.PID, h.Started.UnixNano(), h.Program)
	fmt.Fprintf(&text, "build=%s go=%s platform=%s godebug=%q race=%t\n", h.BuildID, h.GoVersion, h.Platform, h.GODEBUG, h.Race)
	fmt.Fprintf(&text, "env=%v exit=%v crash=%q damage=%q\n", h.Environment, file.Exit, file.Crash(), file.Damage)
	fmt.Fprintf(&text, "log=%q every=%d max=%d epochs=%d horizon=%d\n", h.Policy, h.CheckpointEvery, h.MaxSize, file.Epochs(), file.Horizon)
	if h.Narrowed != trace.EarlierRelease {
		fmt.Fprintf(&text, "narrowed=%q\n", h.Narrowed)
	}
	if file.Version >= 4 {
		fmt.Fprintf(&text, "seed=%s no-values=%t\n", h.Seed, h.NoValues)
	}
	for _, fact := range file.Facts {
		fmt.Fprintf(&text, "fact %q: %+q\n", fact.Key, fact.Value)
	}
	field := func(present bool, format string, values ...any) {
		if present {
			fmt.Fprintf(&text, " "+format, values...)
		}
	}
	describe := func(s *trace.Site) string {
		return fmt.Sprintf("%s %s %d %s:%d:%d %q %q", s.Package, s.Function, s.Ordinal, s.File, s.Line, s.Column, s.Name, s.Source)
	}
	for number := uint32(1); file.Site(number) != (trace.Site{}); number++ {
		s := file.Site(number)
		fmt.Fprintf(&text, "site %d: %s", number, describe(&s))
		field(s.Library, "library")
		field(s.Background, "background")
		field(s.Inner != nil, "callee=%s inner=%s", s.Callee, describe(s.Actual()))
		text.WriteByte('\n')
	}
	for r, err := range file.Causal() {
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&text, "%d@%d %s lamport=%d", r.Goroutine, r.Seq, r.Kind, r.Lamport)
		field(r.Site != 0, "site=%d", r.Site)
		field(r.Object != 0, "object=%d order=%d", r.Object, r.Order)
		field(r.Cause != trace.Ref{}, "cause=%d/%d", r.Cause.Object, r.Cause.Order)
		field(r.Value != 0, "value=%d", r.Value)
		field(r.Flags != 0, "flags=%08b", uint8(r.Flags))
		field(r.Color != 0, "color=%d", r.Color)
		field(r.Era != 0, "era=%d", r.Era)
		field(r.Epoch != 0, "epoch=%d", r.Epoch)
		field(r.Time != 0, "time=%d", r.Time)
		field(len(r.Payload) > 0, "payload=%+q", r.Payload)
		message, err := file.AppendMessage(nil, r)
		field(err == nil, "message=%s", message)
		for _, want := range r.Waits {
			field(true, "waits=%s/%d/%d", want.Kind, want.Site, want.Object)
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func TestStoredRunsStillRead(t *testing.T) {
	for _, run := range []string{version1, version1Loops, version2Loops, version3Libraries, version4World} {
		paths, err := trace.List(run)
		if len(paths) != 1 {
			t.Fatalf("%s has the traces %q: %v", run, paths, err)
		}
		file, err := trace.Open(paths[0])
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		want, err := os.ReadFile(run + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		if diff := udiff.Unified("want", "got", string(want), list(t, file)); diff != "" {
			t.Errorf("%s reads differently:\n%s", run, diff)
		}
	}
}

func TestStoredRunsSayWhyTheyAreNotClosed(t *testing.T) {
	for run, want := range map[string]string{version1: "format version 1", version3Libraries: "format version 3", version4World: "for writing, at main.go:33"} {
		if why := historytest.Open(t, run).Processes[0].Trace.Unclosed(); !strings.Contains(why, want) {
			t.Errorf("%s: got %q, want it to say %q", run, why, want)
		}
	}
	variables := historytest.Open(t, version4World).Processes[0].Trace.Variables()
	if food, asked := variables["FOOD"]; len(variables) != 2 || !asked || food != nil || *variables["DRINK"] != "tea" {
		t.Errorf("the variables are %v", variables)
	}
}

// The run's live vectors pin its edges too.
func TestVersion1KeepsItsHistory(t *testing.T) {
	run, err := history.Open(version1)
	if err != nil {
		t.Fatal(err)
	}
	defer run.Close()
	kinds := map[trace.Kind]bool{}
	for e, err := range run.Walk(history.Options{Vectors: true, Live: true}).Events() {
		if err != nil {
			t.Fatal(err)
		}
		if _, ok := e.LiveVector(); !ok || e.Differs() || e.Lost {
			t.Errorf("%s: has a live vector %t, differs %t, lost %t", e.ID(), ok, e.Differs(), e.Lost)
		}
		kinds[e.Kind] = true
	}
	if len(kinds) != int(trace.Quit) {
		t.Errorf("the run has %d kinds of event, want %d", len(kinds), trace.Quit)
	}
}

// Beside each of these runs of testdata/polls is what the release that recorded it printed for `events --json`.
// Every field must be as it was. Only edges may be added, and not where the program kept vectors without them.
func TestVersion1ListsAsItDid(t *testing.T) {
	for name, want := range map[string]struct{ gained, unplaced []string }{
		"plain":   {[]string{"recv", "len", "busy", "unlock"}, []string{"default"}},
		"vectors": {nil, []string{"arm", "arm", "recv", "len", "busy", "default"}},
	} {
		path := filepath.Join("testdata", "version1-polls-"+name)
		run := historytest.Open(t, path)
		if file := run.Processes[0].Trace; file.Version != 1 || !file.Whole() || !file.Replayable() {
			t.Errorf("%s has version %d and the damage %q", path, file.Version, file.Damage)
		}
		listed, err := os.ReadFile(path + ".jsonl")
		if err != nil {
			t.Fatal(err)
		}
		lines, format := slices.Collect(bytes.Lines(listed)), eventlist.JSON(run)
		var gained, unplaced []string
		for e, err := range run.Walk(history.Options{Live: true}).Events() {
			if err != nil || len(lines) == 0 {
				t.Fatalf("%s has more events than it had, or an error: %v", path, err)
			}
			if len(e.After) > len(e.Synced) {
				gained = append(gained, e.Kind.String())
			}
			if e.Unplaced {
				unplaced = append(unplaced, e.Kind.String())
			}
			asItWas := *e
			asItWas.After = e.Synced
			requireFields(t, lines[0], format(nil, &asItWas))
			lines = lines[1:]
		}
		if len(lines) > 0 || !slices.Equal(gained, want.gained) || !slices.Equal(unplaced, want.unplaced) {
			t.Errorf("%s has lost %d events; %q have gained edges, and %q are unplaced", path, len(lines), gained, unplaced)
		}
	}
}

// requireFields requires the JSON object got to have every field of want.
func requireFields(t *testing.T, want, got []byte) {
	t.Helper()
	var wanted, fields map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(want, &wanted), json.Unmarshal(got, &fields)); err != nil {
		t.Fatal(err)
	}
	for key, value := range wanted {
		if !bytes.Equal(fields[key], value) {
			t.Errorf("%s of %s is %s, and was %s", key, wanted["id"], fields[key], value)
		}
	}
}
