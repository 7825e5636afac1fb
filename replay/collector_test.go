package replay_test

import (
	"testing"

	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

func TestFinalizersAreKnownByWhoSetThem(t *testing.T) {
	const setter = "runtime.SetFinalizer"
	d := newDriver(t, recording(t, func(p *process) {
		for _, ordinal := range []int64{5, 2} {
			g := p.NewGoroutine()
			g.Log(record{Kind: trace.Start, Flags: trace.Foreign, Payload: []byte(setter)}, nil)
			g.Note(record{Kind: trace.Parent, Value: 1})
			g.Note(record{Kind: trace.Finalizer, Value: ordinal})
		}
	}), nil)
	for _, step := range []struct {
		parent, ordinal, want uint64
		awaits                bool
	}{{1, 3, 0, true}, {7, 2, 0, true}, {1, 2, 3, true}, {1, 5, 2, false}} {
		got := d.Identify(replay.Arrival{Creator: setter, Parent: step.parent, Finalizer: step.ordinal})
		if got != step.want || d.AwaitsCollector() != step.awaits {
			t.Errorf("%+v: got goroutine %d, and AwaitsCollector is %v", step, got, d.AwaitsCollector())
		}
	}
}

func TestFoundLater(t *testing.T) {
	d := newDriver(t, recording(t, func(p *process) {
		pointer := p.Main.Touch(trace.ClassAtomic)
		p.Main.Do(trace.Store, pointer)
		for _, found := range []int64{1, 1, 0} {
			p.Main.Log(record{Kind: trace.Load, Value: found}, pointer)
		}
	}), nil)
	for i, want := range []bool{true, true, false, false} {
		if event := d.tasks[1].left[1+i]; d.Script.FoundLater(&event) != want {
			t.Errorf("after event %d of the weak pointer, FoundLater is not %v", event.Order, want)
		}
	}
}
