package predicate

import (
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

// lockingInTurn records two goroutines that each call a library, send, and call it again, the second after the first.
// The library takes a lock each time, and has a goroutine of its own that leaves a message in a channel.
func lockingInTurn(t *testing.T, library string) string {
	p := historytest.Start(t, t.TempDir(), "app")
	own, call := p.Site(5, "steps", "steps <- 1"), p.Call(4, "clerk", "lib.Print")
	inner, background := p.Library(call, library, "mu"), p.Background(call, library, "queue")
	clerks := []*historytest.Goroutine{p.Main.At(p.Site(2, "clerk", "go clerk()")).Go(), p.Main.Go()}
	flusher := p.Main.At(inner).Go().At(background)
	flusher.Do(trace.Send, flusher.Make(1))
	mutex := clerks[0].At(inner).Touch(trace.ClassMutex)
	for _, g := range clerks {
		steps := g.At(own).Make(2)
		for range 2 {
			g.At(inner).Do(trace.Lock, mutex)
			g.Do(trace.Unlock, mutex)
			g.At(own).Do(trace.Send, steps)
		}
	}
	return p.Path
}

func TestPredicatesAreOfTheUsersCode(t *testing.T) {
	const bothAtFirstStep = `all(clerk, .times("send") == 1 && .at("main.go:4"))`
	for _, test := range []struct {
		library, text string
		want          Verdict
		unreachable   bool
	}{
		{"log", bothAtFirstStep, Yes, true},
		{"example.com/lib", bothAtFirstStep, No, false},
		{"log", `clerk[1].times("send") == 2`, Yes, false},
		{"log", `len(goroutines) == 3`, Yes, false},
		{"log", `goroutines("main.1L").did("send")`, Yes, false},
		{"log", `len(transit) > 4`, No, false},
		{"log", `any(clerk, .did("lock") || .events() > 4)`, No, false},
		{"log", `any(clerk, .did("lock", "log.mu"))`, Yes, false},
		{"log", `any(clerk, .did("send") && .will("send") && .holds("log.mu"))`, Yes, false},
	} {
		p, err := Parse(test.text)
		if err != nil {
			t.Fatal(err)
		}
		got, err := p.Find(historytest.Open(t, lockingInTurn(t, test.library)), Options{}, false)
		if err != nil || got.Possibly.Verdict != test.want || got.Unreachable != test.unreachable {
			t.Errorf("with %s, %s: got %+v, %v", test.library, test.text, got, err)
		}
	}
}

func TestAServerOrdersNoRequests(t *testing.T) {
	for file, want := range map[string]Verdict{"server.go": Yes, "transport.go": No} {
		p := historytest.Start(t, t.TempDir(), "app")
		p.Library(0, "net/http", "")
		own, inner := p.Site(5, "steps", "steps <- 1"), p.SiteOf(site.Site{Package: "net/http", File: file, Name: "mu", Library: true})
		handlers := []*historytest.Goroutine{p.Main.At(p.Site(2, "handler", "go handler()")).Go(), p.Main.Go()}
		mutex := handlers[0].At(inner).Touch(trace.ClassMutex)
		for _, g := range handlers {
			for range 2 {
				g.At(inner).Do(trace.Lock, mutex)
				g.Do(trace.Unlock, mutex)
				g.At(own).Make(1)
			}
		}
		predicate, err := Parse(`handler[1].did("make") && !handler[0].did("make")`)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := predicate.Find(historytest.Open(t, p.Path), Options{}, false); err != nil || got.Possibly.Verdict != want {
			t.Errorf("%s: got %+v, %v", file, got, err)
		}
	}
}

func TestVariablesWithinALibraryCall(t *testing.T) {
	const never = ^uint32(0)
	old, next := &captured.Value{Kind: captured.String, Text: "old"}, &captured.Value{Kind: captured.String, Text: "next"}
	for name, test := range map[string]struct {
		stretch             stretch
		before, after, want *captured.Value
		earlyOrLate         bool
	}{
		"it only computes":         {stretch{returned: never}, old, next, next, false},
		"it waits":                 {stretch{quiet: 1, returned: never}, old, next, old, true},
		"it waits, with no change": {stretch{quiet: 1, returned: never}, old, old, old, false},
		"it has just received":     {stretch{quiet: 1, returned: never, received: true}, old, next, next, true},
		"the variable dies":        {stretch{returned: never}, old, nil, old, true},
		"it is between requests":   {stretch{quiet: 1, resumed: 1}, old, next, nil, false},
	} {
		if got, earlyOrLate := test.stretch.choose(0, test.before, test.after); got != test.want || earlyOrLate != test.earlyOrLate {
			t.Errorf("%s: got %v, %t", name, got, earlyOrLate)
		}
	}
}
