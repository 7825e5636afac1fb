package history_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

func ids(run *history.Run) (all []string) {
	for _, p := range run.Processes {
		for _, g := range p.Goroutines {
			all = append(all, local(g.ID()))
		}
		for o := range p.Objects() {
			all = append(all, local(o.ID()))
		}
	}
	slices.Sort(all)
	return all
}

func TestIDs(t *testing.T) {
	got := ids(play(t, func(p *process) {
		p.Main.Go().Go()
		p.Main.Announce()
		tests, timer := p.Main.Touch(trace.ClassTests), p.Main.Declare(trace.ClassTimer, 0, 0)
		for _, name := range []string{"TestA", "TestA", "TestA.1", "TestA/x.go:\x1b", "main"} {
			test := p.NewGoroutine()
			test.Log(trace.Record{Kind: trace.Start, Payload: []byte(name)}, tests)
			if name == "TestA" {
				test.Go()
			}
		}
		late, early := p.NewGoroutine(), p.NewGoroutine()
		early.Do(trace.Start, timer)
		early.Make(0)
		late.Do(trace.Start, timer)
		for parent := range int64(2) {
			adopted := p.NewGoroutine()
			adopted.Log(trace.Record{Kind: trace.Start, Flags: trace.Foreign, Payload: []byte("net/http.(*Server).Serve.func1")}, nil)
			adopted.Note(valued(trace.Parent, parent))
		}
	}))
	want := strings.Fields(`%6Dain TestA TestA%2E1 TestA.1 TestA/x.go%3A%1B TestA~2 TestA~2.1 by-Serve.1
		main main.1 main.1.1 main.1f main.2 main:1 main:1.1 main:1.1:1 main:1.2 main:t1`)
	if !slices.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestIDsHoldWhateverTheSchedule(t *testing.T) {
	madeByFirst := func(firstWins bool) (id string) {
		run := play(t, func(p *process) {
			first, second := p.Main.Go(), p.Main.Go()
			if firstWins {
				first.Touch(trace.ClassMutex)
			} else {
				second.Go().Make(0)
				second.Touch(trace.ClassMutex)
			}
			first.Make(7)
			first.Go().Make(7)
		})
		for o := range run.Processes[0].Objects() {
			if o.Capacity() == 7 {
				id += o.ID() + " "
			}
		}
		return id
	}
	if a, b := madeByFirst(true), madeByFirst(false); a != b || a != "app/main.1:1 app/main.1.1:1 " {
		t.Errorf("two schedules give %q and %q", a, b)
	}
}

func TestDeepChainsHaveShortDistinctIDs(t *testing.T) {
	const depth = 20_000
	run := play(t, func(p *process) {
		for g, i := p.Main, 0; i < depth; i++ {
			g = g.Go()
		}
	})
	seen := map[string]bool{}
	for _, g := range slices.Backward(run.Goroutines) {
		seen[g.ID()] = true
		if len(g.ID()) > 48 {
			t.Fatalf("%s is long", g.ID())
		}
	}
	if len(seen) != depth+1 {
		t.Errorf("%d ids for %d goroutines", len(seen), depth+1)
	}
}

func TestProcessesAreNamedByProgram(t *testing.T) {
	dir := t.TempDir()
	historytest.Start(t, dir, "/tmp/b2/store.test", "dir=/src/b/store", "started=1")
	historytest.Start(t, dir, "/tmp/b1/store.test", "dir=/src/a/store", "started=3")
	historytest.Start(t, dir, "/tmp/b1/store.test", "dir=/src/a/store", "started=2")
	historytest.Start(t, dir, `C:\bin\node-1.2.exe`)
	got := map[string]int{}
	for _, p := range historytest.Open(t, dir).Processes {
		got[p.ID] = p.Trace.Header.PID
	}
	if want := map[string]int{"node-1.2": 4, "store.test": 3, "store.test~2": 2, "store.test~3": 1}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestObjectsGoByTheSourcesNames(t *testing.T) {
	run := play(t, func(p *process) {
		early, late := p.Main.Go(), p.Main.Go()
		unnamed, first, second := p.Site(1, "", ""), p.Site(2, "first", ""), p.Site(3, "second", "")
		named := p.Main.At(p.Site(4, "made", "")).Make(1)
		early.At(first).Do(trace.Send, named)
		used := p.Main.At(unnamed).Make(2)
		late.At(first).Do(trace.Send, used)
		early.At(second).Do(trace.Send, used)
		early.Block(historytest.Want(trace.Recv, p.Main.Make(0)))
		p.Main.Make(0)
	})
	var got []string
	for o := range run.Processes[0].Objects() {
		got = append(got, o.Name())
	}
	if want := []string{"made", "first", "second", "channel"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
