package verdict

import (
	"reflect"
	"testing"

	"github.com/ddgen/ddgen/logging/trace"
)

func TestRoundTrip(t *testing.T) {
	for _, want := range []Verdict{
		{Outcome: Complete},
		{Outcome: Stalled, Why: "two\nlines, \"quoted\" \xff", Places: []Place{
			{Goroutine: 1, Seq: 2, State: Queued, Kind: trace.Lock, Site: "app|main|0|a b.go|3|4|mu|mu.Lock() // 100%", Done: 5},
			{Goroutine: 7, State: Running, Stack: "goroutine 9 [sleep]:\nmain.f()\n\t/a.go:1"},
		}},
	} {
		if got, err := Parse(want.String()); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v and error %v, want %+v", got, err, want)
		}
	}
}

func TestMalformed(t *testing.T) {
	for _, text := range []string{"", "stalled", "stalled \"cut", "stalled \"1s\"\n1 2 queued"} {
		if v, err := Parse(text); err == nil {
			t.Errorf("%q is read as %+v", text, v)
		}
	}
}
