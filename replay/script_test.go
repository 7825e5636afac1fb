package replay_test

import (
	"slices"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

func scriptOf(t *testing.T, write func(p *process)) *replay.Script {
	t.Helper()
	s, err := replay.NewScript(recording(t, write))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestEnding(t *testing.T) {
	none, perhaps, certain := replay.Exit{}, replay.Exit{Seq: 2}, replay.Exit{Seq: 2, Certain: true}
	for _, test := range []struct {
		name    string
		last    trace.Kind // main's event
		exit    *trace.Exit
		crash   string
		stopped bool
		ending  replay.Ending
		main    replay.Exit
	}{
		{name: "os.Exit", last: trace.Quit, ending: replay.EndedItself, main: certain},
		{name: "log.Fatal", last: trace.Now, exit: &trace.Exit{Status: 1}, ending: replay.EndedItself, main: perhaps},
		{name: "a signal", last: trace.Now, exit: &trace.Exit{Signal: "killed"}, ending: replay.Killed, main: perhaps},
		{name: "a test's timeout", last: trace.Now, crash: "panic: test timed out after 1s", ending: replay.Killed, main: none},
		{name: "a deadlock", last: trace.Now, crash: asleep, ending: replay.Deadlocked, main: none},
		{name: "the trace just stops", last: trace.Now, ending: replay.Unknown, main: perhaps},
		{name: "the process outlived its recording", last: trace.Now, exit: &trace.Exit{Status: 1}, stopped: true, ending: replay.Unknown, main: none},
	} {
		file := recording(t, func(p *process) {
			p.Main.Go().Block()
			p.Main.Do(test.last, nil)
		})
		file.Exit, file.Stopped = test.exit, test.stopped
		writeCrash(t, file, test.crash)
		s, err := replay.NewScript(file)
		if err != nil {
			t.Fatal(err)
		}
		if main, _ := s.Exit(1); s.Ending != test.ending || main != test.main {
			t.Errorf("%s: ending %d with main's exit %+v, want %d with %+v", test.name, s.Ending, main, test.ending, test.main)
		}
		if _, exits := s.Exit(2); exits {
			t.Errorf("%s: a blocked goroutine may end the process", test.name)
		}
	}
}

// A worker that computes and then ends without blocking notes no time, and must still not seem to stall.
func TestLongestRunWithoutATime(t *testing.T) {
	s := scriptOf(t, func(p *process) {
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
	d := newDriver(t, recording(t, func(p *process) {
		derive := func(parent ...historytest.Event) (*historytest.Object, historytest.Event) {
			o := p.Main.Declare(trace.ClassContext, 0, 0)
			return o, p.Main.Do(trace.Context, o, parent...)
		}
		r, rootMade := derive()
		m, middleMade := derive(rootMade)
		t, timedMade := derive(middleMade)
		c, _ := derive(middleMade)
		i, _ := derive(rootMade)
		p.Main.Log(trace.Record{Kind: trace.Cancel, Value: 1}, c)
		p.Main.Log(trace.Record{Kind: trace.Cancel, Value: 1}, r)
		p.Main.Log(trace.Record{Kind: trace.Err, Value: 1, Flags: trace.Expired}, nil, timedMade)
		root, middle, timed, cancelled, idle = r.Number, m.Number, t.Number, c.Number, i.Number
	}), nil)
	s := d.Script
	if d.MayEnd(root) || d.MayEnd(middle) || !d.MayEnd(cancelled) {
		t.Error("only a context with no events below it may end at once")
	}
	d.run(1)
	if !d.MayEnd(root) || !d.MayEnd(middle) {
		t.Error("a context may not end although all events below it have been replayed")
	}
	if got := s.ExpiredBelow(root); !slices.Equal(got, []uint64{timed}) {
		t.Errorf("expired below the root: %v, want %d", got, timed)
	}
	if s.Cancelled(timed) || !s.Cancelled(idle) {
		t.Error("the root's cancel ends the contexts below it, except the one that had expired")
	}
}
