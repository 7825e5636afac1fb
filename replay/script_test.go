package replay_test

import (
	"slices"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

func scriptOf(t *testing.T, play func(p *historytest.Process)) *replay.Script {
	t.Helper()
	p := historytest.Start(t, t.TempDir(), "app")
	play(p)
	file, err := trace.Open(p.Path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	s, err := replay.NewScript(file)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestStepsAndExit(t *testing.T) {
	var made, touched *historytest.Object
	s := scriptOf(t, func(p *historytest.Process) {
		made, touched = p.Main.Make(0), p.Main.Touch(trace.ClassMutex)
		p.Main.Go().Block(historytest.Want(trace.Recv, made))
		p.Main.Do(trace.Lock, touched)
		p.Main.Log(trace.Record{Kind: trace.Sleep, Era: 1}, nil)
		p.Main.Log(trace.Record{Kind: trace.Quit, Era: 1}, nil)
	})
	if want := []int{6, 2}; !slices.Equal(s.Steps, want) {
		t.Errorf("steps in each era: %v, want %v", s.Steps, want)
	}
	if exit, _ := s.Exit(1); exit != (replay.Exit{Seq: 5, Certain: true}) || s.Ending != replay.EndedItself {
		t.Errorf("main exits at %+v, with ending %v", exit, s.Ending)
	}
	if _, ok := s.Exit(2); ok {
		t.Error("a blocked goroutine may end the process")
	}
	if !s.Exact(made.Number) || s.Exact(touched.Number) {
		t.Error("only the channel that was made is the same in every run")
	}
}

func TestArrivals(t *testing.T) {
	s := scriptOf(t, func(p *historytest.Process) {
		for range 2 {
			p.NewGoroutine().Log(trace.Record{Kind: trace.Start, Flags: trace.Foreign, Payload: []byte("pool.start")}, nil)
		}
		p.NewGoroutine().Log(trace.Record{Kind: trace.Start, Payload: []byte("TestX")}, nil)
	})
	if got := s.Arrivals(replay.Arrival{Creator: "pool.start"}); !slices.Equal(got, []uint64{2, 3}) {
		t.Errorf("started by pool.start: %v", got)
	}
	if got := s.Arrivals(replay.Arrival{Test: "TestX"}); !slices.Equal(got, []uint64{4}) {
		t.Errorf("TestX: %v", got)
	}
	if s.Ending != replay.Unknown {
		t.Errorf("a trace that just stops has ending %v", s.Ending)
	}
}

// A worker that computes and then ends without blocking notes no time, and must still not seem to stall.
func TestLongestRunWithoutATime(t *testing.T) {
	s := scriptOf(t, func(p *historytest.Process) {
		worker := p.Main.Announce()
		worker.Log(trace.Record{Kind: trace.Start, Time: 1}, nil)
		worker.Do(trace.End, nil)
		p.Main.Note(trace.Record{Kind: trace.Block, Time: 2})
		p.Main.Log(trace.Record{Kind: trace.Wait, Time: int64(time.Minute) + 1}, nil)
		p.Main.Note(trace.Record{Kind: trace.Block, Time: int64(time.Minute) + 2})
		p.Main.Log(trace.Record{Kind: trace.Sleep, Era: 1, Time: int64(time.Hour)}, nil)
	})
	if s.LongestRun.Round(time.Second) != time.Minute {
		t.Errorf("longest run: %v, want the worker's minute and not the sleep", s.LongestRun)
	}
}

func TestContextTree(t *testing.T) {
	var root, middle, timed, cancelled, idle uint64
	s := scriptOf(t, func(p *historytest.Process) {
		derive := func(parent ...historytest.Event) (*historytest.Object, historytest.Event) {
			o := p.Main.Declare(trace.ClassContext, 0, 0)
			return o, p.Main.Do(trace.Context, o, parent...)
		}
		r, rootMade := derive()
		m, middleMade := derive(rootMade)
		d, timedMade := derive(middleMade)
		c, _ := derive(middleMade)
		i, _ := derive(rootMade)
		p.Main.Log(trace.Record{Kind: trace.Cancel, Value: 1}, c)
		p.Main.Log(trace.Record{Kind: trace.Cancel, Value: 1}, r)
		p.Main.Log(trace.Record{Kind: trace.Err, Value: 1, Flags: trace.Expired}, nil, timedMade)
		root, middle, timed, cancelled, idle = r.Number, m.Number, d.Number, c.Number, i.Number
	})
	if s.Outlives(root) != 2 || s.Outlives(middle) != 2 || s.Outlives(cancelled) != 0 {
		t.Errorf("root, middle and leaf outlive %d, %d and %d events", s.Outlives(root), s.Outlives(middle), s.Outlives(cancelled))
	}
	if got := s.ExpiredBelow(root); !slices.Equal(got, []uint64{timed}) {
		t.Errorf("expired below the root: %v, want %d", got, timed)
	}
	if s.Cancelled(timed) || !s.Cancelled(idle) {
		t.Error("the root's cancel ends the contexts below it, except the one that had expired")
	}
}
