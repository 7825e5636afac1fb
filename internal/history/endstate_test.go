package history_test

import (
	"testing"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

func TestEndStates(t *testing.T) {
	want := historytest.Want
	// on declares an object, lets main do kinds to it, and leaves g waiting for it.
	on := func(class trace.Class, capacity uint64, wanted trace.Kind, kinds ...trace.Kind) func(main, g *goroutine) {
		return func(main, g *goroutine) {
			o := main.Declare(class, capacity, 0)
			if wanted == trace.CondWake {
				g.Do(trace.CondWait, o)
			}
			g.Block(want(wanted, o))
			for _, kind := range kinds {
				main.Log(valued(kind, map[trace.Kind]int64{trace.Add: 1, trace.Done: -1, trace.Once: 1}[kind]), o)
			}
		}
	}
	for _, test := range []struct {
		name   string
		script func(main, g *goroutine)
		want   history.EndState
	}{
		{"returned", func(_, g *goroutine) { g.Do(trace.End, nil) }, history.Ended},
		{"panicked", func(_, g *goroutine) { g.Log(flagged(trace.End, trace.Panicked), nil) }, history.Panicked},
		{"woke", func(_, g *goroutine) { g.Block(); g.Do(trace.Now, nil) }, history.Running},
		{"empty select", func(_, g *goroutine) { g.Block() }, history.Blocked},
		{"nil channel", func(_, g *goroutine) { g.Block(want(trace.Recv, nil)) }, history.Blocked},
		{"sleep", func(_, g *goroutine) { g.Note(valued(trace.Block, 5)) }, history.Sleeping},
		{"empty channel", on(trace.ClassChannel, 1, trace.Recv), history.Blocked},
		{"filled channel", on(trace.ClassChannel, 1, trace.Recv, trace.Send), history.Released},
		{"closed channel", on(trace.ClassChannel, 0, trace.Recv, trace.Close), history.Released},
		{"full channel", on(trace.ClassChannel, 1, trace.Send, trace.Send), history.Blocked},
		{"drained channel", on(trace.ClassChannel, 1, trace.Send, trace.Send, trace.Recv), history.Released},
		{"foreign channel", func(_, g *goroutine) { g.Block(want(trace.Recv, g.Touch(trace.ClassChannel))) }, history.Wakeable},
		{"both ends in one select", func(main, g *goroutine) {
			c := main.Make(0)
			g.Block(want(trace.Send, c), want(trace.Recv, c))
		}, history.Blocked},
		{"about to meet", func(main, g *goroutine) {
			c := main.Make(0)
			g.Block(want(trace.Recv, nil), want(trace.Send, c))
			main.Block(want(trace.Recv, c))
		}, history.Released},
		{"armed timer", on(trace.ClassTimer, 0, trace.Recv, trace.Arm), history.Wakeable},
		{"spent timer", on(trace.ClassTimer, 0, trace.Recv, trace.Arm, trace.Recv), history.Blocked},
		{"timer whose firing is logged after its reset", on(trace.ClassTimer, 0, trace.Recv, trace.Arm, trace.Arm, trace.Recv), history.Wakeable},
		{"stopped timer", func(main, g *goroutine) {
			timer := main.Declare(trace.ClassTimer, 0, 0)
			main.Do(trace.Arm, timer)
			main.Log(trace.Record{Kind: trace.Stop, Payload: []byte{1}}, timer)
			g.Block(want(trace.Recv, timer))
		}, history.Blocked},
		{"live context", on(trace.ClassContext, 0, trace.Recv, trace.Context), history.Blocked},
		{"context with a deadline above it", func(main, g *goroutine) {
			parent, child := main.Declare(trace.ClassContext, 0, 0), main.Declare(trace.ClassContext, 0, 0)
			main.Do(trace.Context, child, main.Log(valued(trace.Context, 5), parent))
			g.Block(want(trace.Recv, child))
		}, history.Wakeable},
		{"context cancelled from above", func(main, g *goroutine) {
			parent, child := main.Declare(trace.ClassContext, 0, 0), main.Declare(trace.ClassContext, 0, 0)
			main.Do(trace.Context, child, main.Do(trace.Context, parent))
			main.Do(trace.Cancel, parent)
			g.Block(want(trace.Recv, child))
		}, history.Released},
		{"cancelled context", on(trace.ClassContext, 0, trace.Recv, trace.Cancel), history.Released},
		{"held mutex", on(trace.ClassMutex, 0, trace.Lock, trace.Lock), history.Blocked},
		{"freed mutex", on(trace.ClassMutex, 0, trace.Lock, trace.Lock, trace.Unlock), history.Released},
		{"writer behind a reader", on(trace.ClassRWMutex, 0, trace.Lock, trace.RLock, trace.RLock, trace.RUnlock), history.Blocked},
		{"reader beside a reader", on(trace.ClassRWMutex, 0, trace.RLock, trace.RLock), history.Released},
		{"reader behind a waiting writer", func(main, g *goroutine) {
			mu := g.Touch(trace.ClassRWMutex)
			g.Do(trace.RLock, mu)
			main.Block(want(trace.Lock, mu))
			g.Block(want(trace.RLock, mu))
		}, history.Blocked},
		{"unfinished group", on(trace.ClassWaitGroup, 0, trace.Wait, trace.Add), history.Blocked},
		{"finished group", on(trace.ClassWaitGroup, 0, trace.Wait, trace.Add, trace.Done), history.Released},
		{"running once", on(trace.ClassOnce, 0, trace.Once, trace.Once), history.Blocked},
		{"finished once", on(trace.ClassOnce, 0, trace.Once, trace.Once, trace.OnceDone), history.Released},
		{"broadcast", on(trace.ClassCond, 0, trace.CondWake, trace.Broadcast), history.Released},
		{"signal", on(trace.ClassCond, 0, trace.CondWake, trace.Signal), history.Released},
		{"signals too early and for another", func(main, g *goroutine) {
			cond, other := main.Touch(trace.ClassCond), main.Go()
			main.Do(trace.Signal, cond)
			other.Do(trace.CondWait, cond)
			g.Do(trace.CondWait, cond)
			g.Block(want(trace.CondWake, cond))
			main.Do(trace.Signal, cond)
		}, history.Blocked},
	} {
		t.Run(test.name, func(t *testing.T) {
			run := play(t, func(p *process) { test.script(p.Main, p.Main.Go()) })
			if got := finish(t, run, history.Options{}, func(*history.Event) {}).EndState(run.Goroutines[1]); got != test.want {
				t.Errorf("got %v, want %v", got, test.want)
			}
		})
	}
}

func TestOnlyHeldLocksOutliveTheirLastEvent(t *testing.T) {
	const readers = 20
	run := play(t, func(p *process) {
		held, freed, shared := p.Main.Touch(trace.ClassMutex), p.Main.Touch(trace.ClassMutex), p.Main.Touch(trace.ClassRWMutex)
		p.Main.Do(trace.Lock, held)
		p.Main.Do(trace.Lock, freed)
		p.Main.Do(trace.Unlock, freed)
		var all []*goroutine
		for i := range readers {
			all = append(all, p.Main.Go())
			all[i].Do(trace.RLock, shared)
		}
		for i, reader := range all {
			if i != 4 {
				reader.Do(trace.RUnlock, shared)
			}
		}
	})
	var finals []history.Object
	walk := finish(t, run, history.Options{}, func(e *history.Event) {
		if e.State != nil && e.State.Final() {
			finals = append(finals, e.Object)
		}
	})
	held := walk.Held()
	if len(finals) != 3 || len(held) != 2 || walk.State(finals[1]) != nil {
		t.Fatalf("%d objects had a final event and %d are held, want 3 and 2", len(finals), len(held))
	}
	if got := held[0].Holder.ID(); got != "app/main@1" {
		t.Errorf("the mutex is held by %s", got)
	}
	if got := held[1].Holders(); len(got) != 1 || got[0].ID() != "app/main.5@1" {
		t.Errorf("the readers are %v", got)
	}
}
