package scheduler

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/search"
)

const ms = time.Millisecond

func printing(words ...string) func(*task) { return func(g *task) { g.print(words...) } }

func sleeping(d time.Duration, word string) func(*task) {
	return func(g *task) {
		g.sleep(d)
		g.print(word)
	}
}

func reading(until time.Duration, word string) func(*task) {
	return func(g *task) {
		g.readOutside(until)
		g.print(word)
	}
}

func repeating(step func(*task)) func(*task) {
	return func(g *task) {
		for {
			step(g)
		}
	}
}

// with returns a main that starts the others, and then goes on with own.
func with(own func(*task), others ...func(*task)) func(*task) {
	return func(g *task) {
		for _, other := range others {
			g.spawn(other)
		}
		own(g)
	}
}

func TestSchedules(t *testing.T) {
	type config = schedule.Config
	var set bool
	poll := func(g *task) {
		g.pollUntil(&set)
		g.print("seen")
	}
	setAfter := func(first func(*task)) func(*task) {
		return func(g *task) {
			first(g)
			set = true
		}
	}
	load, store := func(g *task) { g.do(trace.Load) }, func(g *task) { g.do(trace.Store) }
	for _, test := range []struct {
		name      string
		config    config
		goDetects bool
		main      func(*task)
		want      string
		marks     string
		elapsed   time.Duration // of real time, to the nearest 100 ms
	}{
		// Turns
		{name: "a goroutine keeps its turn, and the others follow by number",
			main: with(printing("a", "b"), printing("c", "d"), printing("e")), want: "a b c d e quit"},
		{name: "one that has blocked goes behind",
			main: func(main *task) {
				main.spawn(func(g *task) {
					main.wake()
					g.print("b", "c")
				})
				main.block()
				main.print("a")
			}, want: "b c a quit"},
		{name: "one that polls gives way", main: with(poll, setAfter(printing("set"))), want: "set seen quit"},
		{name: "a busy one does not starve the others", main: with(func(g *task) {
			for !set {
				store(g)
			}
		}, setAfter(printing("set"))), want: "set quit"},

		// Virtual time
		{name: "alarms ring in order, and take no time",
			main: with(sleeping(3*time.Hour, "c"), sleeping(2*time.Hour, "b"), sleeping(time.Hour, "a")), want: "a b c quit"},
		{name: "time passes only when no one can run", main: with(sleeping(ms, "c"), printing("a", "b")), want: "a b c quit"},
		{name: "a cleared alarm and a replaced setting do not ring", main: func(g *task) {
			cleared, moved := &gate.Alarm{Ringer: g}, &gate.Alarm{Ringer: g}
			g.program.setAlarm(cleared, ms, at("set"))
			g.program.setAlarm(moved, 2*ms, at("set"))
			cleared.Setting = 0
			g.program.setAlarm(moved, time.Minute, at("set"))
			g.block()
			g.print(g.program.readClock().Round(ms).String())
		}, want: "1m0s quit"},
		{name: "time is skipped for one that polls", main: with(poll, setAfter(sleeping(time.Hour, "set"))),
			want: "set seen quit", marks: marks(schedule.Skipped)},
		{name: "and for one that polls the clock", main: func(g *task) {
			for g.program.readClock() < time.Second {
				g.do(trace.Now)
			}
		}, want: "quit", marks: marks(schedule.Skipped)},

		// Real time
		{name: "a wait within the config's real time is real", config: config{RealTime: 2 * time.Second},
			main: sleeping(time.Second, "a"), want: "a quit", elapsed: time.Second},
		{name: "one beyond it is left out", config: config{RealTime: 2 * time.Second},
			main: sleeping(time.Hour, "a"), want: "a quit", marks: marks(schedule.OmittedWait)},

		// Uninstrumented code
		{name: "a timeout overtakes a read in a hurry", main: with(sleeping(time.Second, "timeout"), reading(500*ms, "read")),
			want: "timeout quit", marks: marks(schedule.SkippedEarly)},
		{name: "but not with patience", config: config{Patient: true}, main: with(sleeping(time.Second, "timeout"), reading(500*ms, "read")),
			want: "read timeout quit", marks: marks(schedule.Uncontrolled), elapsed: time.Second},
		{name: "a long read seems stuck", main: reading(time.Minute, "read"),
			want: "abandoned", marks: marks(schedule.SkippedEarly, schedule.Stuck), elapsed: 100 * ms},
		{name: "but not to patience", config: config{Patient: true}, main: reading(time.Minute, "read"),
			want: "read quit", marks: marks(schedule.Uncontrolled), elapsed: time.Minute},

		// Programs that do not end
		{name: "a deadlock is left to Go", goDetects: true, main: (*task).block, want: "waits for ever"},
		{name: "unless Go cannot tell", config: config{Patient: true}, main: (*task).block, want: "deadlock", elapsed: 2 * time.Second},
		{name: "a livelock", main: with(repeating(load), repeating(load)), want: "abandoned", marks: marks(schedule.Spun)},
		{name: "endless work", config: config{MaxSteps: 500}, main: repeating(store), want: "abandoned", marks: marks(schedule.TooLong)},

		// Goroutines that outlive main
		{name: "they settle before the end", main: with(printing("a"), sleeping(time.Hour, "b")), want: "a b quit", marks: marks(schedule.Overtime)},
		{name: "but get no time if the config is punctual", config: config{Punctual: true},
			main: with(printing("a"), sleeping(time.Hour, "b")), want: "a quit", marks: marks(schedule.Unsettled)},
		{name: "a busy loop", main: with(printing("a"), repeating(store)), want: "a quit", marks: marks(schedule.Endless)},
		{name: "a loop on a timer", main: with(printing("a"), repeating(func(g *task) { g.sleep(time.Second) })),
			want: "a quit", marks: marks(schedule.Endless, schedule.Overtime)},
	} {
		t.Run(test.name, func(t *testing.T) {
			set = false
			p := newProgram(t, test.config)
			p.goDetects = test.goDetects
			if got := p.run(test.main); got != test.want || p.marks() != test.marks || p.realTime.Round(100*ms) != test.elapsed {
				t.Errorf("got %q with marks %q after %v, want %q with %q after %v", got, p.marks(), p.realTime, test.want, test.marks, test.elapsed)
			}
		})
	}
}

// racing has three goroutines that print, sleep and select.
func racing(main *task) {
	for _, name := range []string{"a", "b", "c"} {
		main.spawn(func(g *task) {
			g.print(name, name)
			g.sleep(ms)
			g.operate(trace.Record{Kind: trace.Recv}, nil, gate.Option{Kind: trace.Send})
			g.print(name + strconv.FormatUint(g.seed%10, 10))
		})
	}
	main.sleep(time.Second)
}

func TestAnOrderDeterminesItsSchedule(t *testing.T) {
	for _, strategy := range []search.Strategy{search.Walk, search.PCT, search.POS} {
		outputs := map[string]bool{}
		for seed := range uint64(20) {
			config := schedule.Config{Plan: search.Plan{Strategy: strategy, Seed: seed, Noise: 0.5, Depth: 3, Length: 20}, MaxDelay: 5 * ms, Fine: seed%2 == 0}
			first, second := newProgram(t, config), newProgram(t, config)
			output := first.run(racing)
			outputs[output] = true
			if again := second.run(racing); again != output || !bytes.Equal(first.written, second.written) {
				t.Fatalf("strategy %d, seed %d: %q and then %q", strategy, seed, output, again)
			}
			if delay := first.noted().Delay; delay > config.MaxDelay {
				t.Errorf("strategy %d, seed %d: alarms got ahead by %v", strategy, seed, delay)
			}
			config.Plan = search.Plan{}
			for _, decision := range first.noted().Decisions {
				config.Forced = append(config.Forced, decision.Choice)
			}
			if forced := newProgram(t, config).run(racing); forced != output {
				t.Errorf("strategy %d, seed %d: %q, but the journal's choices give %q", strategy, seed, output, forced)
			}
		}
		if len(outputs) < 15 {
			t.Errorf("strategy %d: 20 seeds give only %d schedules", strategy, len(outputs))
		}
	}
}

func TestOnlyTheEndsOfALongQueueAreEligible(t *testing.T) {
	const count, ends = 50, 16
	var firsts []int
	for seed := range uint64(300) {
		p := newProgram(t, schedule.Config{Plan: search.Plan{Strategy: search.Walk, Noise: 1, Seed: seed}})
		for i := range count {
			g := &task{program: p}
			p.tasks = append(p.tasks, g)
			p.enter(&g.scheduled, uint64(i+1), at("start"))
			p.arrive(&g.scheduled, 0, place{at: at("op")}, []gate.Option{{Kind: trace.Store}})
		}
		p.decide()
		firsts = append(firsts, int(p.runnable[0].number)-1)
	}
	slices.Sort(firsts)
	firsts = slices.Compact(firsts)
	if len(firsts) != 2*ends+1 || firsts[ends] != ends || firsts[ends+1] != count-ends {
		t.Errorf("these ran first: %v", firsts)
	}
}

func TestRandomNumbersFollowTheValuesAndNotTheSchedule(t *testing.T) {
	draw := func(values, seed uint64) string {
		drawn := make([]string, 3)
		p := newProgram(t, schedule.Config{Values: values, Plan: search.Plan{Strategy: search.Walk, Noise: 1, Seed: seed}})
		p.run(func(main *task) {
			for i := range drawn {
				main.spawn(func(g *task) { drawn[i] = fmt.Sprint(p.random(&g.scheduled), p.random(&g.scheduled)) })
			}
		})
		return strings.Join(drawn, " ")
	}
	first := draw(1, 1)
	if numbers := strings.Fields(first); first != draw(1, 2) || first == draw(2, 1) || len(slices.Compact(slices.Sorted(slices.Values(numbers)))) != 6 {
		t.Errorf("drew %s, with another schedule %s, and with other values %s", first, draw(1, 2), draw(2, 1))
	}
}

func TestASecretReturnsOnlyToItsOwnRead(t *testing.T) {
	read := func(given []schedule.Secret, site, fresh string) (string, []schedule.Secret) {
		p, buffer := newProgram(t, schedule.Config{Secrets: given}), []byte(fresh)
		p.run(func(g *task) { p.secret(&g.scheduled, at(site), buffer) })
		return string(buffer), p.noted().Secrets
	}
	_, noted := read(nil, "key", "old")
	for _, test := range [][3]string{{"key", "new", "old"}, {"nonce", "new", "new"}, {"key", "longer", "longer"}} {
		if got, _ := read(noted, test[0], test[1]); got != test[2] {
			t.Errorf("a read of %q at %s gives %q, want %q", test[1], test[0], got, test[2])
		}
	}
}

func TestSystemCallsByTheRealClock(t *testing.T) {
	virtual, realTime := newProgram(t, schedule.Config{}), newProgram(t, schedule.Config{RealTime: time.Minute})
	for _, p := range []*program{virtual, realTime} {
		p.setAlarm(&gate.Alarm{}, 150*ms, at("set"))
		p.worked(10 * ms) // which is too little to count
		p.worked(100 * ms)
	}
	if virtual.longestCall() != 200*ms || realTime.longestCall() != 50*ms {
		t.Errorf("a call may take %v in virtual time, and %v with an alarm due in 50 ms", virtual.longestCall(), realTime.longestCall())
	}
}
