package redact

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

// A new field of a record is dropped unless it is listed. This makes that a decision, since the history may need the field.
func TestEachFieldOfARecordIsDecided(t *testing.T) {
	var r trace.Record
	fields := reflect.ValueOf(&r).Elem()
	for _, field := range fields.Fields() {
		switch {
		case field.CanInt():
			field.SetInt(int64(trace.Load))
		case field.CanUint():
			field.SetUint(uint64(trace.Load))
		}
	}
	r.Cause, r.Payload, r.Waits = trace.Ref{Object: 1}, []byte("data"), []trace.Want{{}}
	new(redactor).Record(&r)
	for about, field := range fields.Fields() {
		if isData := about.Name == "Value" || about.Name == "Payload"; field.IsZero() != isData {
			t.Errorf("%s is %v after redaction", about.Name, field)
		}
	}
}

// As above, for the header. An export of a run that saw only a part of its program must not take it for whole.
func TestEachFieldOfTheHeaderIsDecided(t *testing.T) {
	decided := "Args PID Started GoVersion Platform Race CheckpointEvery MaxSize Narrowed" + " Dir BuildID Program GODEBUG Environment Policy Seed NoValues"
	for field := range reflect.TypeFor[trace.Header]().Fields() {
		if !slices.Contains(strings.Fields(decided), field.Name) {
			t.Errorf("say in header whether an export keeps %s, and list it here", field.Name)
		}
	}
	run := historytest.Open(t, historytest.Start(t, t.TempDir(), "app", "arg=SECRET", "narrowed=--deps=none").Path)
	narrowed := run.Processes[0].Trace.Header.Narrowed
	Run(run)
	if h := run.Processes[0].Trace.Header; h.Narrowed != narrowed || narrowed == "" || strings.Contains(fmt.Sprint(h), "SECRET") {
		t.Errorf("got %+v", h)
	}
}

func TestActionsLoseTheirAddresses(t *testing.T) {
	for _, network := range []string{"tcp", "udp", "unix", "unixgram", "unixpacket"} {
		if got := action("net-read " + network + ":10.0.0.7:53"); got != "net-read "+network {
			t.Errorf("got %q", got)
		}
	}
}

func graphOf(t *testing.T, run *history.Run) string {
	var text strings.Builder
	walk := run.Walk(history.Options{})
	for e, err := range walk.Events() {
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(&text, "\n", e.ID(), e.Kind, e.Flags, e.Lost)
		for _, cause := range append([]history.Ref{e.From}, e.After...) {
			if cause.Exists() {
				fmt.Fprint(&text, " ", cause.ID())
			}
		}
	}
	for _, g := range run.Goroutines {
		fmt.Fprint(&text, " ", walk.EndState(g))
	}
	return text.String()
}

func TestHistoryStaysTheSame(t *testing.T) {
	for seed := range uint64(10) {
		run := historytest.Open(t, historytest.Random(t, t.TempDir(), seed, 300).Path)
		whole := graphOf(t, run)
		Run(run)
		if graphOf(t, run) != whole {
			t.Errorf("seed %d: the events or their edges differ", seed)
		}
	}
}

func TestCrashMessage(t *testing.T) {
	for message, want := range map[string]string{
		"panic: token 1234": "panic: (left out)",
		"panic: send on closed channel [recovered, repanicked]":     "panic: send on closed channel",
		"panic: send on closed channel of user ann":                 "panic: send on closed channel (left out)",
		"panic: runtime error: index out of range [77] with length": "panic: runtime error: index out of range (left out)",
		"panic: test timed out after 1m30s\n\trunning tests:":       "panic: test timed out after 1m30s",
		"ddgen: deadlock: all goroutines are asleep":                "ddgen: deadlock: all goroutines are asleep",
		"SIGQUIT: quit\nPC=0x1234 m=0":                              "SIGQUIT: quit",
		"unexpected fault address 0x1234":                           "(left out)",
	} {
		if got := crashMessage(message); got != want {
			t.Errorf("%q: got %q, want %q", message, got, want)
		}
	}
}

func TestCrashReportKeepsOnlyTheStacks(t *testing.T) {
	const report = "goroutine 7 [chan receive (durable), synctest bubble 2] {user: SECRET}:\nmain.f({0xSECRET, 0x6})\n\t/app/main.go:4 +0x1d\n" +
		"created by main.main in goroutine 1\n\t/app/main.go:9 +0x2f\n\nrax    0xSECRET\n"
	for _, report := range []string{report, report + "goroutine 8 SECRET\n"} {
		text := crashReport(report)
		got, want := stacks.Parse(text), stacks.Parse(report)
		got.Goroutines[0].Text, want.Goroutines[0].Text = "", ""
		if strings.Contains(text, "SECRET") || !reflect.DeepEqual(got.Goroutines, want.Goroutines) || (got.Err == nil) != (want.Err == nil) {
			t.Errorf("got %s", text)
		}
	}
}
