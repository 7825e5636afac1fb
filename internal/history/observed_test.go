package history_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

func TestOutcomeEdges(t *testing.T) {
	// In each case main has started a and b, so its next event is main@3, and theirs main.1@1 and main.2@1.
	for _, test := range []struct {
		name   string
		script func(main, a, b *goroutine)
		want   []string
	}{
		{"lens lie between two changes, and not behind each other", func(main, a, b *goroutine) {
			c := main.Make(2)
			main.Do(trace.Send, c)
			a.Do(trace.Len, c)
			b.Do(trace.Len, c)
			a.Do(trace.Len, c)
			main.Do(trace.Send, c)
		}, []string{"main.1@1 len after main@4", "main.2@1 len after main@4", "main@5 send after main.1@2 after main.2@1"}},

		{"sends that nobody counts stay concurrent", func(main, a, b *goroutine) {
			c := main.Make(2)
			a.Do(trace.Send, c)
			b.Do(trace.Send, c)
			main.Do(trace.Close, c)
		}, nil},

		{"a closed receive follows the last value", func(main, a, b *goroutine) {
			c := main.Make(1)
			send, closing := main.Do(trace.Send, c), main.Do(trace.Close, c)
			a.Do(trace.Recv, c, send)
			b.Log(flagged(trace.Recv, trace.Closed), c, closing)
		}, []string{"main.1@1 recv from main@4", "main.2@1 recv after main@5 after main.1@1"}},

		{"a default follows each of its buffers, also after their last events", func(main, a, b *goroutine) {
			full, empty := main.Make(1), main.Make(1)
			main.Do(trace.Send, full)
			a.Do(trace.Recv, empty, a.Do(trace.Send, empty))
			b.Observe(trace.Default, full, empty)
		}, []string{"main.1@2 recv from main.1@1", "main.2@1 default after main@5 after main.1@2"}},

		{"with no buffer a default only precedes the close", func(main, a, b *goroutine) {
			c := main.Make(0)
			main.Hand(c, a)
			b.Observe(trace.Default, c)
			a.Do(trace.Close, c)
		}, []string{"main.1@1 recv from main@4", "main.1@2 close after main.2@1"}},

		{"a context is seen alive before its cancel", func(main, a, b *goroutine) {
			ctx := main.Declare(trace.ClassContext, 0, 0)
			main.Do(trace.Context, ctx)
			a.Observe(trace.Err, ctx)
			b.Observe(trace.Default, ctx)
			main.Log(valued(trace.Cancel, 1), ctx)
		}, []string{"main@4 cancel after main.1@1 after main.2@1"}},

		{"a load precedes the next store", func(main, a, b *goroutine) {
			x := main.Touch(trace.ClassAtomic)
			first := main.Do(trace.Store, x)
			a.Do(trace.Load, x, first)
			b.Do(trace.Store, x, first)
		}, []string{"main.1@1 load after main@3", "main.2@1 store after main@3 after main.1@1"}},

		{"a failed TryLock lies within the critical section", func(main, a, _ *goroutine) {
			mu := main.Touch(trace.ClassMutex)
			main.Do(trace.Lock, mu)
			a.Do(trace.Busy, mu)
			main.Do(trace.Unlock, mu)
		}, []string{"main.1@1 busy after main@3", "main@4 unlock after main.1@1"}},

		{"a TryRLock follows the writer that kept it out by waiting", func(_, a, b *goroutine) {
			mu := a.Touch(trace.ClassRWMutex)
			b.Do(trace.Now, nil)
			a.Do(trace.Now, nil)
			a.Do(trace.RLock, mu)
			a.Log(valued(trace.Busy, int64(1+b.Number)), mu)
		}, []string{"main.1@3 busy after main.2@1"}},

		{"a timer's events take turns", func(main, a, b *goroutine) {
			timer := main.Declare(trace.ClassTimer, 0, 0)
			main.Do(trace.Arm, timer)
			a.Do(trace.Stop, timer)
			b.Do(trace.Arm, timer)
			main.Log(flagged(trace.Recv, trace.Foreign), timer)
		}, []string{"main.1@1 stop after main@3", "main.2@1 arm after main.1@1", "main@4 recv after main.2@1"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			run := play(t, func(p *process) { test.script(p.Main, p.Main.Go(), p.Main.Go()) })
			if got := edges(t, run); !slices.Equal(got, test.want) {
				t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(test.want, "\n"))
			}
			var synced, only []string
			collect := func(list *[]string, refs []history.Ref) {
				for _, ref := range refs {
					*list = append(*list, ref.ID())
				}
			}
			finish(t, run, history.Options{}, func(e *history.Event) { collect(&synced, e.Synced) })
			finish(t, run, history.Options{SyncedOnly: true}, func(e *history.Event) { collect(&only, e.After) })
			if !slices.Equal(synced, only) {
				t.Errorf("the events synchronised with %v, but SyncedOnly gives %v", synced, only)
			}
		})
	}
}

func TestBusyWithNoHolderIsUnplaced(t *testing.T) {
	run := play(t, func(p *process) {
		mu := p.Main.Touch(trace.ClassRWMutex)
		p.Main.Do(trace.Busy, mu)
		p.Main.Do(trace.RLock, mu)
		p.Main.Do(trace.Busy, mu)
		p.Main.Log(valued(trace.Busy, 1), mu)
	})
	var unplaced []uint64
	finish(t, run, history.Options{}, func(e *history.Event) {
		if e.Unplaced {
			unplaced = append(unplaced, e.Seq)
		}
	})
	if want := []uint64{1, 4}; !slices.Equal(unplaced, want) {
		t.Errorf("the events %v are unplaced, want %v", unplaced, want)
	}
}

func TestOutcomeEdgesGrowWithEventsAlone(t *testing.T) {
	const crowd = 1000
	run := play(t, func(p *process) {
		c := p.Main.Make(2 * crowd)
		for _, kind := range []trace.Kind{trace.Send, trace.Len, trace.Send} {
			for range crowd {
				p.Main.Go().Do(kind, c)
			}
		}
	})
	count := 0
	finish(t, run, history.Options{}, func(e *history.Event) { count += len(e.After) - len(e.Synced) })
	if count < 2*crowd || count > 4*crowd {
		t.Errorf("%d lens between as many sends have %d edges", crowd, count)
	}
}
