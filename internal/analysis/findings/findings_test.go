package findings_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/exits"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

// The reports of real programs are pinned by the findings scripts of cmd/ddgen.
// These tests make up the runs that a program cannot be made to have on demand.

type (
	process   = historytest.Process
	goroutine = historytest.Goroutine
)

func analyse(t testing.TB, dir string) *findings.Report {
	t.Helper()
	report, err := findings.Of(historytest.Open(t, dir), findings.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func kinds(report *findings.Report) (kinds []findings.Kind) {
	for _, f := range report.Findings {
		kinds = append(kinds, f.Kind)
	}
	return kinds
}

func wait(g *goroutine, kind trace.Kind, o *historytest.Object) { g.Block(historytest.Want(kind, o)) }

// cross makes two goroutines that each hold the lock that the other wants.
func cross(p *process) (left, right *historytest.Object) {
	left, right = p.Main.Touch(trace.ClassMutex), p.Main.Touch(trace.ClassMutex)
	a, b := p.Main.Go(), p.Main.Go()
	a.Do(trace.Lock, left)
	b.Do(trace.Lock, right)
	wait(a.At(p.Site(1, "right", "right.Lock() // \x1b[2J")), trace.Lock, right)
	wait(b.At(p.Site(2, "left", "left.Lock()")), trace.Lock, left)
	return left, right
}

func TestWhatCountsOnceMainHasReturned(t *testing.T) {
	for _, test := range []struct {
		name   string
		script func(p *process, main *goroutine)
		want   []findings.Kind
		noted  bool
	}{
		{"a receiver that nobody can reach", func(_ *process, main *goroutine) {
			main.Go() // it runs, but started before the channel was made
			c := main.Make(0)
			wait(main.Go(), trace.Recv, c)
		}, []findings.Kind{findings.Leak}, false},
		{"a sender that has yet to start", func(_ *process, main *goroutine) {
			c := main.Make(0)
			wait(main.Go(), trace.Recv, c)
			main.Announce()
		}, nil, true},
		{"a chain behind a released goroutine", func(_ *process, main *goroutine) {
			stop, first := main.Make(0), main.Make(0)
			wait(main.Go(), trace.Recv, stop)
			second := main.Make(0)
			wait(main.Go(), trace.Recv, first)
			wait(main.Go(), trace.Recv, second)
			main.Do(trace.Close, stop)
		}, nil, true},
		{"servers that feed each other and have no work", func(_ *process, main *goroutine) {
			ask, answer := main.Make(0), main.Make(0)
			a, b := main.Go(), main.Go()
			a.Hand(ask, b)
			b.Hand(answer, a)
			wait(a, trace.Recv, answer)
			wait(b, trace.Recv, ask)
		}, []findings.Kind{findings.Leak}, false},
		{"both send first", func(_ *process, main *goroutine) {
			ask, answer := main.Make(0), main.Make(0)
			a, b := main.Go(), main.Go()
			a.Hand(ask, b)
			b.Hand(answer, a)
			wait(a, trace.Send, ask)
			wait(b, trace.Send, answer)
		}, []findings.Kind{findings.Deadlock}, false},
		{"both send first, in selects", func(_ *process, main *goroutine) {
			ask, answer, quit := main.Make(0), main.Make(0), main.Make(0)
			a, b := main.Go(), main.Go()
			a.Hand(ask, b)
			b.Hand(answer, a)
			a.Block(historytest.Want(trace.Send, ask), historytest.Want(trace.Recv, quit))
			b.Block(historytest.Want(trace.Send, answer), historytest.Want(trace.Recv, quit))
		}, []findings.Kind{findings.Deadlock}, false},
		{"a server that offers its state to an idle client", func(_ *process, main *goroutine) {
			state, news, quit := main.Make(0), main.Make(0), main.Make(0)
			server, client := main.Go(), main.Go()
			server.Hand(state, client)
			server.Hand(news, client)
			server.Block(historytest.Want(trace.Send, state), historytest.Want(trace.Recv, quit))
			wait(client, trace.Recv, news)
		}, []findings.Kind{findings.Leak}, false},
		{"a cycle of locks beside a running goroutine", func(p *process, main *goroutine) {
			cross(p)
			main.Go()
		}, []findings.Kind{findings.Deadlock}, false},
		{"a lock that goroutines release for each other", func(_ *process, main *goroutine) {
			mu, g, other := main.Touch(trace.ClassMutex), main.Go(), main.Go()
			g.Do(trace.Lock, mu)
			other.Do(trace.Unlock, mu)
			g.Do(trace.Lock, mu)
			wait(g, trace.Lock, mu)
		}, nil, true},
		{"a lock whose holder runs", func(_ *process, main *goroutine) {
			mu := main.Touch(trace.ClassMutex)
			main.Go().Do(trace.Lock, mu)
			wait(main.Go(), trace.Lock, mu)
		}, nil, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			dir := t.TempDir()
			p := historytest.Start(t, dir, "app")
			test.script(p, p.Main)
			p.Main.Do(trace.Quit, nil)
			if report := analyse(t, dir); !slices.Equal(kinds(report), test.want) || len(report.Notes) > 0 != test.noted {
				t.Errorf("got %v and the notes %q", kinds(report), report.Notes)
			}
		})
	}
}

func TestOnlyCyclesCountInAProcessThatWasCutShort(t *testing.T) {
	dir := t.TempDir()
	p := historytest.Start(t, dir, "app")
	cross(p)
	wait(p.Main, trace.Recv, p.Main.Make(0))
	if err := exits.Record(dir, 1, trace.Exit{Status: 130, Signal: "interrupt"}); err != nil {
		t.Fatal(err)
	}
	if got := kinds(analyse(t, dir)); !slices.Equal(got, []findings.Kind{findings.Deadlock}) {
		t.Errorf("got %v", got)
	}
}

func TestAChildMayCrashIfItsParentPasses(t *testing.T) {
	for status, want := range [][]findings.Kind{nil, {findings.Panic, findings.Exit}} {
		dir := t.TempDir()
		historytest.Start(t, dir, "parent")
		child := historytest.Start(t, dir, "child")
		if err := os.WriteFile(strings.TrimSuffix(child.Path, ".trace")+".crash", []byte("panic: expected\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := exits.Record(dir, 1, trace.Exit{Status: status}); err != nil {
			t.Fatal(err)
		}
		if got := kinds(analyse(t, dir)); !slices.Equal(got, want) {
			t.Errorf("with status %d, got %v", status, got)
		}
	}
}

func TestColorAndRemarks(t *testing.T) {
	dir := t.TempDir()
	p := historytest.Start(t, dir, "app")
	cross(p)
	p.Main.Do(trace.Quit, nil)
	found := analyse(t, dir).Findings[0]
	found.Remarks = []string{"a passing run differs here"}
	plain, colored := found.Text(findings.Style{Replay: "again"}), found.Text(findings.Style{Color: true})
	if strings.Contains(plain, "\x1b") || !strings.HasSuffix(plain, "\n  a passing run differs here\n  replay: again\n") {
		t.Errorf("got %q", plain)
	}
	if !strings.HasPrefix(colored, "\x1b[1;31mdeadlock:\x1b[0m") || strings.Contains(colored, "\x1b[2J") {
		t.Errorf("got %q", colored)
	}
	if display.WantsColor(new(strings.Builder)) {
		t.Error("a buffer wants color")
	}
}

// chain makes a run in which each of so many goroutines waits for a lock that the next holds, and the last for the first.
func chain(t testing.TB, size int) (dir string) {
	dir = t.TempDir()
	p := historytest.Start(t, dir, "app")
	p.Main.At(p.Site(1, "mu", "mu.Lock()"))
	locks, goroutines := make([]*historytest.Object, size), make([]*goroutine, size)
	for i := range size {
		locks[i], goroutines[i] = p.Main.Touch(trace.ClassMutex), p.Main.Go()
		goroutines[i].Do(trace.Lock, locks[i])
	}
	for i, g := range goroutines {
		wait(g, trace.Lock, locks[(i+1)%size])
	}
	p.Main.Do(trace.Quit, nil)
	return dir
}

func TestALongCycleIsOneEntry(t *testing.T) {
	found := analyse(t, chain(t, 5000)).Findings
	if len(found) != 1 || found[0].Title != "5,000 goroutines wait for each other" || len(found[0].Parties) != 1 {
		t.Errorf("got %+v", found)
	}
}

func BenchmarkOf(b *testing.B) {
	for name, size := range map[string]int{"small": 3, "large": 100_000} {
		b.Run(name, func(b *testing.B) {
			run := historytest.Open(b, chain(b, size))
			for b.Loop() {
				if _, err := findings.Of(run, findings.Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestOneFunctionThatTakesLocksInBothOrders(t *testing.T) {
	dir := t.TempDir()
	p := historytest.Start(t, dir, "app")
	from, to := p.Site(1, "from.mu", "from.mu.Lock()"), p.Site(2, "to.mu", "to.mu.Lock()")
	left, right := p.Main.Touch(trace.ClassMutex), p.Main.Touch(trace.ClassMutex)
	for _, locks := range [][2]*historytest.Object{{left, right}, {right, left}} {
		g := p.Main.Go()
		g.At(from).Do(trace.Lock, locks[0])
		g.At(to).Do(trace.Lock, locks[1])
		g.Do(trace.Unlock, locks[1])
		g.Do(trace.Unlock, locks[0])
	}
	p.Main.Do(trace.Quit, nil)
	warnings := analyse(t, dir).Warnings
	if len(warnings) != 1 || len(warnings[0].Parties) != 2 || !strings.HasSuffix(warnings[0].Parties[1].Facts[0], "swapped") {
		t.Errorf("got %+v", warnings)
	}
}

func TestAChannelInReflectSelectKeepsItsName(t *testing.T) {
	dir := t.TempDir()
	p := historytest.Start(t, dir, "app")
	c := p.Main.At(p.Site(1, "jobs", "jobs := make(chan int)")).Make(0)
	wait(p.Main.Go().At(p.Site(2, "reflect.Select", "reflect.Select(cases)")), trace.Recv, c)
	p.Main.Do(trace.Quit, nil)
	found := analyse(t, dir).Findings
	if len(found) != 1 || !strings.HasPrefix(found[0].Parties[0].Facts[0], "receives from jobs ") {
		t.Errorf("got %+v", found)
	}
}
