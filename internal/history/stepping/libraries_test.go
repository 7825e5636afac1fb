package stepping

import (
	"slices"
	"testing"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

// loadRequest makes up a run in which main calls http.Get on line 2, a handler stores on line 3, and main then loads on line 4.
func loadRequest(t *testing.T) (s *Stepper, main *history.Goroutine) {
	dir := t.TempDir()
	p := historytest.Start(t, dir, "app")
	serve, get := p.Call(1, "main", "http.Serve"), p.Call(2, "main", "http.Get")
	client, inServer, inGet := p.Main, p.Background(serve, "net/http", "conn"), p.Library(get, "net/http", "conn")
	server := client.At(p.Library(serve, "net/http", "serve")).Go().At(inServer)
	client.At(p.Library(get, "net/http", "mu")).Do(trace.Load, client.Touch(trace.ClassAtomic))
	// The runtime stamps what comes from the network later than all that has gone there, and names no cause.
	wait := func(g *historytest.Goroutine, events int) *historytest.Goroutine {
		for range events {
			g.Do(trace.Now, nil)
		}
		return g
	}
	dialed, accepted := client.At(inGet).Link(wait(server, 10), "80")
	client.Transmit(dialed, "GET")
	server.Take(accepted, "GET")
	server.At(p.Site(3, "stored", "")).Do(trace.Store, server.Touch(trace.ClassAtomic))
	server.At(inServer).Transmit(accepted, "OK")
	wait(client, 20).Take(dialed, "OK")
	client.At(p.Site(4, "loaded", "")).Do(trace.Load, client.Touch(trace.ClassAtomic))
	run := historytest.Open(t, dir)
	s, err := Load(run, run.Processes[0])
	if err != nil {
		t.Fatal(err)
	}
	return s, run.Processes[0].GoroutineNumbered(1)
}

// linesAt returns those before which a step has ended.
func linesAt(s *Stepper, c history.Cut) (lines []int) {
	for goroutine, count := range c {
		if next := s.At(goroutine, count); count < s.end[goroutine] && s.endsStep(next) {
			lines = append(lines, s.Label(next).Site.Line)
		}
	}
	return lines
}

func TestACallIsOneStep(t *testing.T) {
	s, main := loadRequest(t)
	c := s.Start()
	for _, want := range []int{1, 2, 3, 4} {
		c = s.Step(c)
		if got := linesAt(s, c); !slices.Equal(got, []int{want}) {
			t.Fatalf("a step ends at lines %v, want %d", got, want)
		}
	}
	for _, want := range []int{3, 2} {
		c = s.Back(c)
		if got := linesAt(s, c); !slices.Equal(got, []int{want}) {
			t.Fatalf("a step back ends at lines %v, want %d", got, want)
		}
	}
	// The answer brings its handler along.
	if after := s.StepOne(c, main); !slices.Equal(linesAt(s, after), []int{4}) || s.Count(after) != s.Count(c)+2 {
		t.Errorf("a step of main leads from %v to %v", c, after)
	}
	s.Unfold = true
	if after := s.StepOne(c, main); after.Count(main) != c.Count(main)+1 || s.Count(after) != after.Events() {
		t.Errorf("unfolded, a step of main leads from %v to %v", c, after)
	}
}

func TestCallsInARow(t *testing.T) {
	for sites, want := range map[string]int{"abc": 1, "aaa": 3, "ababab": 3, "abcabd": 1, "abcabdabcabd": 2} {
		dir := t.TempDir()
		p := historytest.Start(t, dir, "app")
		call, numbers := p.Call(1, "main", "lib.Do"), map[rune]uint32{}
		for _, name := range sites {
			if numbers[name] == 0 {
				numbers[name] = p.Library(call, "lib", string(name))
			}
			p.Main.At(numbers[name]).Do(trace.Now, nil)
		}
		run := historytest.Open(t, dir)
		s, err := Load(run, run.Processes[0])
		if err != nil {
			t.Fatal(err)
		}
		if got := int(s.Count(s.End())) - 1; got != want { // without main's start
			t.Errorf("events at the sites %s are %d calls, want %d", sites, got, want)
		}
	}
}
