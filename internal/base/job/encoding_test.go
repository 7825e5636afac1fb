package job

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/base/valuefile"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// Binaries that stored runs hold read and write these very names, so the texts below may only grow.

func TestJobKeepsItsEncoding(t *testing.T) {
	want := Job{
		ResultFile: "/a b/result", Console: `/"socket"`, Probe: true, Search: Search{Dir: "/dir\xff"},
		Replay: Replay{Trace: "/t=1", Timeout: time.Second, RealTime: true, Route: "/route", Index: "/index", Avoid: []string{"", "loop 1\n2"}},
		Values: Values{File: "/values", Plan: "/plan", Request: valuefile.Request{Variables: []string{"x"}, AllVariables: true, Messages: true}},
	}
	const text = `ResultFile="/a b/result" Replay.Trace="/t=1" Replay.Timeout="1000000000" Replay.RealTime="true" Replay.Route="/route" ` +
		`Replay.Index="/index" Replay.Avoid.0="" Replay.Avoid.1="loop 1\n2" Search.Dir="/dir\xff" Console="/\"socket\"" Probe="true" ` +
		`Values.File="/values" Values.Plan="/plan" Values.Request.Variables.0="x" Values.Request.AllVariables="true" Values.Request.Messages="true"`
	for _, text := range []string{text, encode(want), `Later.Field.0="x" Out="/elsewhere" ` + text} {
		if got, err := Parse(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v and %v from %s", got, err, text)
		}
	}
}

func TestResultKeepsItsEncoding(t *testing.T) {
	want := Result{
		Outcome: Stalled, Why: "two\nlines",
		Places: []Place{{}, {Goroutine: 1<<64 - 1, Seq: 2, State: replay.Queued, Kind: trace.Kind(4), Site: "app|main|0|a b.go", Done: 5, Stack: "main.f()\n\t/a.go:1"}},
		Dump:   Dump{PID: 7, Asleep: true, Stacks: "a\x00", Native: "b"},
	}
	const text = `Outcome="stalled" Why="two\nlines" Places.0.Seq="0" Places.1.Goroutine="18446744073709551615" Places.1.Seq="2" ` +
		`Places.1.State="queued" Places.1.Kind="4" Places.1.Site="app|main|0|a b.go" Places.1.Done="5" Places.1.Stack="main.f()\n\t/a.go:1" ` +
		`Dump.PID="7" Dump.Asleep="true" Dump.Stacks="a\x00" Dump.Native="b"`
	for _, text := range []string{text, want.String()} {
		if got, err := ParseResult(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v and %v from %s", got, err, text)
		}
	}
}

func TestMalformedResults(t *testing.T) {
	const start = `Outcome="stalled" `
	for _, text := range []string{
		"", "stalled", `Why="no outcome"`, `Outcome="cut`, "Outcome=stalled", start + "Why",
		start + `Places.1.Seq="1"`, start + `Places.-1.Seq="1"`, start + `Places="1"`, start + `Places.0.Seq="-1"`,
		start + `Places.0.Kind="70000"`, start + `Dump.Asleep="perhaps"`, start + `Dump.PID="one"`,
	} {
		if got, err := ParseResult(text); err == nil {
			t.Errorf("%s is read as %+v", text, got)
		}
	}
}

func TestEnviron(t *testing.T) {
	for _, c := range []struct {
		job       Job
		overrides []string
		handed    bool
	}{
		{Job{}, nil, false},
		{Job{Out: "/run", KeepProgram: new(false)}, []string{"DDGEN_OUT=/run", "DDGEN_KEEP_PROGRAM=0"}, false},
		{Job{KeepProgram: new(true), Probe: true}, []string{"DDGEN_KEEP_PROGRAM=1"}, true},
	} {
		got := c.job.Environ()
		others := slices.DeleteFunc(slices.Clone(got), func(entry string) bool { return strings.HasPrefix(entry, Variable+"=") })
		if !slices.Equal(others, c.overrides) || len(got) > len(others) != c.handed {
			t.Errorf("%+v gives %q", c.job, got)
		}
	}
}
