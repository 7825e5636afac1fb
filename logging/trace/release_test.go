package trace_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// version1 is a real run in format version 1, of the program in testdata/kinds. Users have
// runs like it, so neither it nor its listing may change, and no flag rewrites them.
var version1 = filepath.Join("testdata", "version1")

// list prints all that a trace holds. It names each field, so that adding one changes nothing.
func list(t *testing.T, file *trace.File) string {
	var text strings.Builder
	h := file.Header
	fmt.Fprintf(&text, "args=%q dir=%q pid=%d started=%d program=%q\n", h.Args, h.Dir, h.PID, h.Started.UnixNano(), h.Program)
	fmt.Fprintf(&text, "build=%s go=%s platform=%s godebug=%q race=%t\n", h.BuildID, h.GoVersion, h.Platform, h.GODEBUG, h.Race)
	fmt.Fprintf(&text, "env=%v exit=%v crash=%q damage=%q\n", h.Environment, file.Exit, file.Crash(), file.Damage)
	for number := uint32(1); file.Site(number) != (trace.Site{}); number++ {
		s := file.Site(number)
		fmt.Fprintf(&text, "site %d: %s %s %d %s:%d:%d %q %q\n", number, s.Package, s.Function, s.Ordinal, s.File, s.Line, s.Column, s.Name, s.Source)
	}
	field := func(present bool, format string, values ...any) {
		if present {
			fmt.Fprintf(&text, " "+format, values...)
		}
	}
	for r, err := range file.Causal() {
		if err != nil {
			t.Fatal(err)
		}
		kind := r.Kind.String()
		if r.Kind > trace.Vector { // it had no name then, and may get one
			kind = fmt.Sprint("kind-", uint8(r.Kind))
		}
		fmt.Fprintf(&text, "%d@%d %s lamport=%d", r.Goroutine, r.Seq, kind, r.Lamport)
		field(r.Site != 0, "site=%d", r.Site)
		field(r.Object != 0, "object=%d order=%d", r.Object, r.Order)
		field(r.Cause != trace.Ref{}, "cause=%d/%d", r.Cause.Object, r.Cause.Order)
		field(r.Value != 0, "value=%d", r.Value)
		field(r.Flags != 0, "flags=%08b", uint8(r.Flags))
		field(r.Color != 0, "color=%d", r.Color)
		field(r.Era != 0, "era=%d", r.Era)
		field(r.Time != 0, "time=%d", r.Time)
		field(len(r.Payload) > 0, "payload=%+q", r.Payload)
		for _, want := range r.Waits {
			field(true, "waits=%s/%d/%d", want.Kind, want.Site, want.Object)
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func TestVersion1StillReads(t *testing.T) {
	paths, err := trace.List(version1)
	if len(paths) != 1 {
		t.Fatalf("the run has the traces %q: %v", paths, err)
	}
	file, err := trace.Open(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	want, err := os.ReadFile(version1 + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	if diff := udiff.Unified("want", "got", string(want), list(t, file)); diff != "" {
		t.Errorf("the run reads differently:\n%s", diff)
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
