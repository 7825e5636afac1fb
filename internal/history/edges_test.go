package history_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

type (
	process   = historytest.Process
	goroutine = historytest.Goroutine
)

// play opens the run of one process that script writes.
func play(t testing.TB, script func(*process)) *history.Run {
	t.Helper()
	p := historytest.Start(t, t.TempDir(), "app")
	script(p)
	return historytest.Open(t, p.Path)
}

// finish walks run to its end.
func finish(t testing.TB, run *history.Run, options history.Options, visit func(*history.Event)) *history.Walk {
	t.Helper()
	walk := run.Walk(options)
	for e, err := range walk.Events() {
		if err != nil {
			t.Fatal(err)
		}
		visit(e)
	}
	return walk
}

func local(id string) string { return strings.TrimPrefix(id, "app/") }

// edges describes, in sorted lines, the events that have an edge or have lost one.
// It leaves out the edge from a Go to its Start.
func edges(t *testing.T, run *history.Run) (lines []string) {
	finish(t, run, history.Options{}, func(e *history.Event) {
		var text string
		if e.From.Exists() {
			text += " from " + local(e.From.ID())
		}
		for _, cause := range e.After {
			if cause.Kind != trace.Go {
				text += " after " + local(cause.ID())
			}
		}
		if e.Lost {
			text += " lost"
		}
		if text != "" {
			lines = append(lines, local(e.ID())+" "+e.Kind.String()+text)
		}
	})
	slices.Sort(lines)
	return lines
}

func flagged(kind trace.Kind, flags trace.Flags) trace.Record {
	return trace.Record{Kind: kind, Flags: flags}
}

func valued(kind trace.Kind, value int64) trace.Record { return trace.Record{Kind: kind, Value: value} }

func TestEdges(t *testing.T) {
	// In each case main has started a and b, so its next event is main@3, and theirs main.1@1 and main.2@1.
	for _, test := range []struct {
		name   string
		script func(p *process, main, a, b *goroutine)
		want   []string
	}{
		{"an unbuffered receive precedes only the sender's next event", func(_ *process, main, a, b *goroutine) {
			a.Hand(main.Make(0), b)
			a.Do(trace.Now, nil)
			a.Do(trace.End, nil)
		}, []string{"main.1@2 now after main.2@1", "main.2@1 recv from main.1@1"}},

		{"receive k makes room for send k+capacity", func(_ *process, main, a, b *goroutine) {
			c := main.Make(2)
			first, second := a.Do(trace.Send, c), a.Do(trace.Send, c)
			b.Do(trace.Recv, c, first)
			main.Do(trace.Recv, c, second)
			a.Do(trace.Send, c)
			a.Do(trace.Send, c)
		}, []string{"main.1@3 send after main.2@1", "main.1@4 send after main@4", "main.2@1 recv from main.1@1", "main@4 recv from main.1@2 after main.2@1"}},

		{"foreign traffic, however late, hides the room", func(_ *process, main, a, b *goroutine) {
			c := main.Make(1)
			b.Do(trace.Recv, c, a.Do(trace.Send, c))
			b.Log(flagged(trace.Recv, trace.Unsure), c, a.Do(trace.Send, c))
			b.Log(flagged(trace.Recv, trace.Foreign), c)
		}, []string{"main.2@1 recv from main.1@1", "main.2@2 recv from main.1@2"}},

		{"a close causes closed receives and panics", func(_ *process, main, a, b *goroutine) {
			c := main.Make(1)
			send, closing := main.Do(trace.Send, c), main.Do(trace.Close, c)
			b.Do(trace.Recv, c, send)
			b.Log(flagged(trace.Recv, trace.Closed), c, closing)
			a.Log(flagged(trace.Send, trace.Panicked), c, closing)
			a.Log(flagged(trace.Close, trace.Panicked), c, closing)
		}, []string{"main.1@1 send after main@5", "main.1@2 close after main@5", "main.2@1 recv from main@4", "main.2@2 recv after main@5"}},

		{"readers follow the writer and not each other", func(_ *process, main, a, b *goroutine) {
			mu := main.Touch(trace.ClassRWMutex)
			main.Do(trace.Lock, mu)
			main.Do(trace.Unlock, mu)
			for _, reader := range []*goroutine{a, b, a} {
				reader.Do(trace.RLock, mu)
				reader.Do(trace.RUnlock, mu)
			}
			main.Do(trace.Lock, mu)
			b.Do(trace.Busy, mu)
			a.Do(trace.Unlock, mu)
			b.Do(trace.Lock, mu)
		}, []string{
			"main.1@1 rlock after main@4", "main.1@3 rlock after main@4", "main.1@5 unlock after main.2@3", "main.2@1 rlock after main@4",
			"main.2@3 busy after main@5 after main.1@4", "main.2@4 lock after main.1@5", "main@5 lock after main@4 after main.1@4 after main.2@2",
		}},

		{"each Wait follows the Dones of its round", func(_ *process, main, a, b *goroutine) {
			wg := main.Touch(trace.ClassWaitGroup)
			main.Log(valued(trace.Add, 2), wg)
			a.Log(valued(trace.Done, -1), wg)
			b.Log(valued(trace.Done, -1), wg)
			main.Do(trace.Wait, wg)
			a.Do(trace.Wait, wg)
			main.Log(valued(trace.Add, 1), wg)
			b.Log(valued(trace.Done, -1), wg)
			main.Do(trace.Wait, wg)
		}, []string{
			"main.1@2 wait after main.1@1 after main.2@1", "main@4 wait after main.1@1 after main.2@1",
			"main@5 add after main.1@2", "main@6 wait after main.2@2",
		}},

		{"a Wait just after an unbuffered send has both edges", func(_ *process, main, a, b *goroutine) {
			wg := a.Touch(trace.ClassWaitGroup)
			a.Log(valued(trace.Done, -1), wg)
			main.Hand(main.Make(0), b)
			main.Do(trace.Wait, wg)
		}, []string{"main.2@1 recv from main@4", "main@5 wait after main.2@1 after main.1@1"}},

		{"conditions, onces, atomics and pools name their causes", func(_ *process, main, a, b *goroutine) {
			cond, once := a.Touch(trace.ClassCond), a.Touch(trace.ClassOnce)
			atomic, pool := a.Touch(trace.ClassAtomic), a.Touch(trace.ClassPool)
			a.Do(trace.CondWait, cond)
			signal := main.Do(trace.Signal, cond)
			main.Do(trace.Broadcast, cond)
			a.Do(trace.CondWake, cond, signal)
			a.Log(valued(trace.Once, 1), once)
			b.Do(trace.Once, once, a.Do(trace.OnceDone, once))
			store := b.Do(trace.Store, atomic, a.Do(trace.Store, atomic))
			main.Do(trace.Load, atomic, store)
			put := a.Do(trace.Put, pool)
			b.Do(trace.Put, pool)
			main.Do(trace.Get, pool, put)
			main.Do(trace.Get, pool)
		}, []string{
			"main.1@2 cond-wake after main@3", "main.2@1 once after main.1@4", "main.2@2 store after main.1@5",
			"main@3 signal after main.1@1", "main@5 load after main.2@2", "main@6 get after main.1@6",
		}},

		{"a cancel outlives its own context's last event", func(_ *process, main, a, b *goroutine) {
			parent, child := main.Declare(trace.ClassContext, 0, 0), main.Declare(trace.ClassContext, 0, 0)
			cancel := main.Do(trace.Cancel, parent)
			a.Log(flagged(trace.Recv, trace.Closed), child, cancel)
			b.Do(trace.Err, child, cancel)
		}, []string{"main.1@1 recv after main@3", "main.2@1 err after main@3"}},

		{"a timer's value and goroutine follow its arming", func(p *process, main, a, _ *goroutine) {
			timer := main.Declare(trace.ClassTimer, 0, 0)
			armed := main.Do(trace.Arm, timer)
			main.Do(trace.Arm, timer)
			a.Log(flagged(trace.Recv, trace.Foreign), timer, armed)
			p.NewGoroutine().Do(trace.Start, timer, armed)
		}, []string{"main.1@1 recv after main@3 after main@4", "main:1.1@0 start after main@3 after main.1@1"}},

		{"tests follow what let them go on", func(p *process, main, _, _ *goroutine) {
			tests := main.Touch(trace.ClassTests)
			outer, inner := p.NewGoroutine(), p.NewGoroutine()
			began := outer.Log(trace.Record{Kind: trace.Start, Payload: []byte("TestA")}, tests)
			inner.Log(trace.Record{Kind: trace.Start, Payload: []byte("TestA/b")}, tests, began)
			inner.Do(trace.Resume, tests, outer.Do(trace.Join, tests, inner.Do(trace.Parallel, tests)))
		}, []string{"TestA/b@0 start after TestA@0", "TestA/b@2 resume after TestA@1", "TestA@1 join after TestA/b@1"}},

		{"a missing send is not replaced by another", func(_ *process, main, a, b *goroutine) {
			c := main.Make(1)
			send := a.Do(trace.Send, c)
			b.Do(trace.Recv, c, send)
			c.Order++
			send.Order = c.Order
			b.Do(trace.Recv, c, send)
			a.Do(trace.Send, c)
		}, []string{"main.2@1 recv from main.1@1", "main.2@2 recv lost"}},

		{"only a message is received, and only once", func(_ *process, main, a, b *goroutine) {
			c := main.Make(5)
			send := a.Do(trace.Send, c)
			b.Do(trace.Recv, c, send)
			b.Do(trace.Recv, c, send)
			b.Do(trace.Recv, c, a.Log(flagged(trace.Send, trace.Panicked), c))
			b.Do(trace.Recv, c)
		}, []string{"main.2@1 recv from main.1@1", "main.2@2 recv lost", "main.2@3 recv lost", "main.2@4 recv lost"}},

		{"a missing unlock or go is said", func(p *process, main, a, _ *goroutine) {
			mu := main.Touch(trace.ClassMutex)
			main.Do(trace.Lock, mu)
			mu.Order++
			a.Do(trace.Lock, mu)
			p.NewGoroutine().Do(trace.Start, nil)
		}, []string{"lost.4@0 start lost", "main.1@1 lock lost"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := edges(t, play(t, func(p *process) { test.script(p, p.Main, p.Main.Go(), p.Main.Go()) }))
			if !slices.Equal(got, test.want) {
				t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(test.want, "\n"))
			}
		})
	}
}

func TestVectorsFollowEveryEdge(t *testing.T) {
	run := play(t, func(p *process) {
		c, wg := p.Main.Make(0), p.Main.Touch(trace.ClassWaitGroup)
		a, b, idle := p.Main.Go(), p.Main.Go(), p.Main.Go()
		idle.Do(trace.End, nil)
		a.Hand(c, b)
		a.Log(valued(trace.Done, -1), wg)
		b.Do(trace.End, nil)
		p.Main.Do(trace.Wait, wg)
	})
	refs := map[string]history.Ref{}
	finish(t, run, history.Options{Vectors: true}, func(e *history.Event) { refs[local(e.ID())] = e.Ref })
	var past []string
	for id, ref := range refs {
		if ref.HappensBefore(refs["main@5"]) {
			past = append(past, id)
		}
	}
	slices.Sort(past)
	want := strings.Fields("main.1@0 main.1@1 main.1@2 main.2@0 main.2@1 main@0 main@1 main@2 main@3 main@4")
	if !slices.Equal(past, want) {
		t.Errorf("the Wait's past is %v, want %v", past, want)
	}
	if !refs["main@3"].HappensBefore(refs["main.2@0"]) || refs["main@4"].HappensBefore(refs["main.2@2"]) {
		t.Error("a goroutine does not follow exactly its own go statement")
	}
}
