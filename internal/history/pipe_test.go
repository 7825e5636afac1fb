package history_test

import (
	"testing"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

func TestEndStatesOnPipes(t *testing.T) {
	reads, writes := trace.Record{Kind: trace.AwaitRead}, trace.Record{Kind: trace.AwaitWrite, Order: 10}
	for _, test := range []struct {
		name   string
		wait   trace.Record
		others []trace.Record
		want   history.EndState
	}{
		{"empty", reads, []trace.Record{valued(trace.PipeWrite, 3), valued(trace.PipeRead, 3)}, history.Blocked},
		{"bytes are left", reads, []trace.Record{valued(trace.PipeWrite, 3), valued(trace.PipeRead, 2)}, history.Released},
		{"the writer has closed", reads, []trace.Record{valued(trace.PipeClose, trace.ShutWrite)}, history.Released},
		{"a deadline", valued(trace.AwaitRead, 5), nil, history.Sleeping},
		{"a child may write", reads, []trace.Record{valued(trace.Exposed, trace.ToAnybody)}, history.Wakeable},
		{"anybody may print", reads, []trace.Record{valued(trace.Exposed, trace.ToPrints)}, history.Wakeable},
		{"full", writes, []trace.Record{valued(trace.PipeRead, 9)}, history.Blocked},
		{"full of prints", writes, []trace.Record{valued(trace.Exposed, trace.ToPrints)}, history.Blocked},
		{"room has been made", writes, []trace.Record{valued(trace.PipeRead, 10)}, history.Released},
		{"by a read with no event", writes, []trace.Record{{Kind: trace.Awaited, Value: 10, Payload: []byte{byte(trace.AwaitRead)}}}, history.Released},
		{"the reader has closed", writes, []trace.Record{valued(trace.PipeClose, trace.ShutRead)}, history.Released},
		{"a child may read", writes, []trace.Record{valued(trace.Exposed, trace.ToAnybody)}, history.Wakeable},
		{"a child's exit", trace.Record{Kind: trace.AwaitExit}, nil, history.Wakeable},
	} {
		dir := t.TempDir()
		p := historytest.Start(t, dir, "pipes")
		pipe, g := p.Main.Declare(trace.ClassPipe, 0, 0), p.Main.Go()
		p.Main.Do(trace.PipeOpen, pipe)
		for _, r := range test.others {
			if r.Kind.IsEvent() {
				p.Main.Log(r, pipe)
			} else {
				r.Object = pipe.Number
				p.Main.Note(r)
			}
		}
		test.wait.Object = pipe.Number
		g.Note(test.wait)
		run := historytest.Open(t, dir)
		walk := run.Walk(history.Options{})
		for _, err := range walk.Events() {
			if err != nil {
				t.Fatal(err)
			}
		}
		if got := walk.EndState(run.Goroutines[1]); got != test.want {
			t.Errorf("%s: %v, want %v", test.name, got, test.want)
		}
	}
}
