package replay_test

import (
	"slices"
	"testing"
	"time"

	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

func TestPipeReadsTakeTurns(t *testing.T) {
	var number uint64
	s := scriptOf(t, func(p *process) {
		pipe, other := p.Main.Declare(trace.ClassPipe, 0, 0), p.Main.Go()
		number = pipe.Number
		p.Main.Do(trace.PipeOpen, pipe)
		p.Main.Log(trace.Record{Kind: trace.PipeWrite, Value: 9}, pipe)
		p.Main.Note(trace.Record{Kind: trace.Awaited, Object: number, Value: 5, Flags: trace.Expired, Payload: []byte{byte(trace.AwaitWrite), 1}})
		other.Log(trace.Record{Kind: trace.PipeRead, Value: 2}, pipe)
		p.Main.Log(trace.Record{Kind: trace.PipeRead, Value: 3}, pipe)
		p.Main.Note(trace.Record{Kind: trace.Awaited, Object: number, Order: 3, Value: 7, Payload: []byte{byte(trace.AwaitRead)}})
		p.Main.Log(trace.Record{Kind: trace.PipeRead, Flags: trace.Closed}, pipe)
	})
	pipe := s.Pipe(number)
	if !pipe.Exposed || !pipe.ReadToEnd || pipe.Reads != 3 {
		t.Errorf("got %+v", pipe)
	}
	var got [][3]int
	for _, read := range slices.Concat(pipe.ReadsOf(2), pipe.ReadsOf(1)) {
		got = append(got, [3]int{int(read.After), int(read.Turn), read.Bytes})
	}
	if want := [][3]int{{1, 1, 2}, {4, 2, 3}, {5, 3, 7}, {5, 0, 0}}; !slices.Equal(got, want) {
		t.Errorf("events before, turn and bytes: %v, want %v", got, want)
	}
	if got, want := pipe.Write(1, 3), (replay.PipeWrite{IsEvent: true, Failed: true, Bytes: 5, Flags: trace.Expired}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// A replay makes no progress while it reads a child's output, and must not take that for a stall.
func TestLongestRunSpansWaitsForChildren(t *testing.T) {
	s := scriptOf(t, func(p *process) {
		signals := p.Main.Go()
		signals.Log(trace.Record{Kind: trace.Now, Time: 1}, nil)
		signals.Note(trace.Record{Kind: trace.AwaitSignal, Time: 1})
		signals.Log(trace.Record{Kind: trace.OSSignal, Time: int64(time.Hour)}, nil)
		p.Main.Log(trace.Record{Kind: trace.Now, Time: 1}, nil)
		p.Main.Note(trace.Record{Kind: trace.AwaitRead, Time: int64(30 * time.Second)})
		p.Main.Log(trace.Record{Kind: trace.Quit, Time: int64(time.Minute) + 1}, nil)
	})
	if s.LongestRun != time.Minute {
		t.Errorf("got %v", s.LongestRun)
	}
}
