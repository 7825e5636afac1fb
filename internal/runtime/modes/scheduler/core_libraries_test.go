package scheduler

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/search"
)

// inLibrary does each step at a site of its own in a library, under the user's call of that name unless it is "".
func inLibrary(call string, steps ...func(*task)) func(*task) {
	return func(g *task) {
		for i, step := range steps {
			g.where = place{at: site.Site{Package: "lib", Ordinal: i, Library: true}.Encode(), library: true}
			if call != "" {
				g.where.call = at(call)
			}
			step(g)
		}
		g.where = place{}
	}
}

func inTurn(steps ...func(*task)) func(*task) {
	return func(g *task) {
		for _, step := range steps {
			step(g)
		}
	}
}

// outputs returns what many random schedules print.
func outputs(t *testing.T, config schedule.Config, main func(*task)) []string {
	seen := map[string]bool{}
	for seed := range uint64(200) {
		config.Plan = search.Plan{Strategy: search.Walk, Noise: 1, Seed: seed}
		seen[strings.TrimSuffix(newProgram(t, config).run(main), " quit")] = true
	}
	return slices.Sorted(maps.Keys(seen))
}

func TestScopesOfSwitches(t *testing.T) {
	twoCalls := inTurn(inLibrary("Get", printing("a"), printing("b")), inLibrary("Put", printing("c")))
	inALoop := inTurn(inLibrary("Get", printing("a"), printing("b")), inLibrary("Get", printing("c")))
	for scope, want := range map[schedule.Scope]string{
		schedule.InOwnCode:  "a b c x",
		schedule.AtCalls:    "a b c x, a b x c, x a b c",
		schedule.Everywhere: "a b c x, a b x c, a x b c, x a b c",
	} {
		for _, calls := range []func(*task){twoCalls, inALoop} {
			if got := strings.Join(outputs(t, schedule.Config{Scope: scope}, with(calls, printing("x"))), ", "); got != want {
				t.Errorf("scope %d gives %s, want %s", scope, got, want)
			}
		}
	}
}

func TestCallsChangeNoScheduleOfTheUsersCode(t *testing.T) {
	program := func(between func(*task)) func(*task) {
		return with(inTurn(printing("a"), between, printing("b")), inTurn(between, printing("c"), between, printing("d")))
	}
	logging := inLibrary("Printf", func(g *task) { g.do(trace.Load) }, func(g *task) { g.do(trace.Put) })
	for seed := range uint64(60) {
		config := schedule.Config{Scope: schedule.InOwnCode, Plan: search.Plan{Strategy: search.Strategy(1 + seed%3), Noise: 0.5, Depth: 2, Length: 6, Seed: seed}}
		if plain, logged := newProgram(t, config).run(program(inTurn())), newProgram(t, config).run(program(logging)); plain != logged {
			t.Errorf("seed %d gives %q, and with calls of a library %q", seed, plain, logged)
		}
	}
}

func TestOnlyTheUsersAlarmsComeEarly(t *testing.T) {
	// The goroutines that print wait for the alarms to be set.
	late := inTurn(sleeping(ms, "a"), printing("b"))
	for _, test := range []struct {
		name   string
		others []func(*task)
		want   string
	}{
		{"a library's own", []func(*task){inLibrary("", sleeping(50*ms, "idle"))}, "a b idle"},
		{"under a call", []func(*task){inLibrary("Get", sleeping(50*ms, "timeout"))}, "a b timeout, a timeout b, timeout a b"},
		{"behind a library's own", []func(*task){inLibrary("", func(g *task) { g.sleep(20 * ms) }), sleeping(50*ms, "timeout")}, "a b timeout, a timeout b, timeout a b"},
	} {
		if got := strings.Join(outputs(t, schedule.Config{Scope: schedule.InOwnCode, MaxDelay: time.Second}, with(late, test.others...)), ", "); got != test.want {
			t.Errorf("%s: got %s, want %s", test.name, got, test.want)
		}
	}
}

func TestLibrariesThatKeepGoing(t *testing.T) {
	ticker := inLibrary("", repeating(func(g *task) { g.sleep(time.Second) }))
	store := func(g *task) { g.do(trace.Store) }
	answer := func(g *task) {
		g.program.outside, g.program.outsideEnd, g.program.state = g, 300*ms, peerMayAnswer
		g.park()
		g.print("answer")
	}
	for _, test := range []struct {
		name    string
		sockets bool
		main    func(*task)
		want    string
		marks   string
	}{
		{name: "a ticker keeps no deadlock alive", main: with((*task).block, ticker), want: "abandoned", marks: marks(schedule.Ticking)},
		{name: "nor makes a long sleep long", main: with(sleeping(1000*time.Hour, "a"), ticker),
			want: "a quit", marks: marks(schedule.Skipped, schedule.Overtime, schedule.Endless)},
		{name: "a busy loop starves nobody", main: with(printing("a"), inLibrary("", repeating(store))), want: "a quit", marks: marks(schedule.Endless)},
		{name: "endless work in a call", main: inLibrary("Run", repeating(store)), want: "abandoned", marks: marks(schedule.TooLong)},
		{name: "a loop that logs still only polls", main: repeating(inTurn(func(g *task) { g.do(trace.Load) }, inLibrary("Printf", store))),
			want: "abandoned", marks: marks(schedule.Spun)},
		{name: "a client's timeout waits for a slow peer", main: with(answer, inLibrary("Get", sleeping(time.Minute, "timeout"))),
			want: "answer timeout quit", marks: marks(schedule.Uncontrolled, schedule.Overtime)},
		{name: "a wait for a socket is no certain deadlock", sockets: true, main: (*task).block, want: "abandoned", marks: marks(schedule.SkippedEarly, schedule.Stuck)},
	} {
		p := newProgram(t, schedule.Config{Scope: schedule.InOwnCode})
		p.sockets = test.sockets
		if got := p.run(test.main); got != test.want || p.marks() != test.marks {
			t.Errorf("%s: got %q with marks %q, want %q with %q", test.name, got, p.marks(), test.want, test.marks)
		}
	}
}
