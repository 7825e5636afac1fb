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

// Binaries that stored runs hold read and write these very bytes, so the texts below may only grow.

func TestJobKeepsItsEncoding(t *testing.T) {
	want := Job{
		ResultFile: "/a b/result", Console: `/"socket"`, Probe: true, Search: Search{Dir: "/dir\xff"},
		Replay: Replay{Trace: "/t=1", Timeout: time.Second, RealTime: true, Route: "/route", Index: "/index", Avoid: []string{"", "loop 1\n2"}},
		Values: Values{File: "/values", Plan: "/plan", Request: valuefile.Request{Variables: []string{"x"}, AllVariables: true, Messages: true}},
	}
	const text = `"\x02\v/a b/result\x03,\x00\x04/t=1\x01\x05\x80\xa8\u05b9\a\x02\x01\x01\x03\x06/route\x04\x06/index\x05\n\x00\bloop 1\n2` +
		`\x04\a\x00\x05/dir\xff\x05\x1c\x00\a/values\x01\n\x00\x02\x01x\x01\x01\x01\x02\x01\x01\x02\x05/plan\x06\t/\"socket\"\a\x01\x01"`
	for _, text := range []string{text, strings.TrimPrefix(want.Environ()[0], Variable+"="), strings.TrimSuffix(text, `"`) + `\x7f\x05later"`} {
		if got, err := Parse(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v and %v from %s; it is written as %s", got, err, text, want.Environ())
		}
	}
}

func TestResultKeepsItsEncoding(t *testing.T) {
	want := Result{
		Outcome: Stalled, Why: "two\nlines",
		Places: []Place{{}, {Goroutine: 1<<64 - 1, Seq: 2, State: replay.Queued, Kind: trace.Kind(4), Site: "app|main|0|a b.go", Done: 5, Stack: "main.f()\n\t/a.go:1"}},
		Dump:   Dump{PID: 7, Asleep: true, Stacks: "a\x00", Native: "b"},
	}
	const text = "\x00\astalled\x01\ttwo\nlines\x02E\x00C\x00\n\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x01\x01\x02\x02\x06queued\x03\x01\x04" +
		"\x04\x11app|main|0|a b.go\x05\x01\x05\x06\x11main.f()\n\t/a.go:1\x03\r\x00\x01\x0e\x01\x01\x01\x02\x02a\x00\x03\x01b"
	for _, data := range [][]byte{[]byte(text), want.Encode()} {
		if got, err := ParseResult(data); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v and %v from %q; it is written as %q", got, err, data, want.Encode())
		}
	}
}

func TestMalformedResults(t *testing.T) {
	whole := Result{Outcome: Stalled, Why: "5s"}.Encode()
	for _, data := range [][]byte{nil, []byte("stalled"), Result{Why: "no outcome"}.Encode(), whole[:len(whole)-1]} {
		if got, err := ParseResult(data); err == nil {
			t.Errorf("%q is read as %+v", data, got)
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
