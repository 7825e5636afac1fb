package timing

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/internal/testenv/gatetest"
	"github.com/ddgen/ddgen/logging/trace"
)

const here site.Text = "timing_test|test|0|timing_test.go|1|1||"

// The tests count in hours, so that one in which real time decides anything never ends.
const hour = time.Hour

var start = time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)

// A program is one run of a test's code. It does what rewritten code would, and lists what it sees.
type program struct {
	clock *fakeClock // nil in a replay, where no time need pass
	seen  []string
}

func (p *program) see(values ...any) {
	for _, value := range values {
		if t, ok := value.(time.Time); ok {
			value = t.Sub(start).Hours()
		}
		p.seen = append(p.seen, strings.TrimPrefix(fmt.Sprint(value), "context "))
	}
}

func (p *program) advance(d time.Duration) {
	if p.clock != nil {
		p.clock.advance(d)
	}
}

// poll sees what a select with a default receives from c, or "none".
func (p *program) poll(c <-chan time.Time) {
	var receive channel.Case
	value := new(time.Time)
	receive.Describe(here, channel.Address(c), channel.ElementOf[time.Time](), false)
	receive.Bind(unsafe.Pointer(value), nil)
	if channel.Select(here, []*channel.Case{&receive}, nil) == channel.None {
		p.see("none")
	} else {
		p.see(*value)
	}
}

func (p *program) err(ctx context.Context) { p.see(Err(here, ctx, ctx.Err)) }

// await waits for the end of ctx, and sees its error.
func (p *program) await(ctx context.Context) {
	channel.Do(here, channel.Address(Done(here, ctx)), channel.ElementOf[struct{}](), unsafe.Pointer(new(struct{})), false)
	p.err(ctx)
}

// withTimeout is rt.WithTimeout under a clock or a recording.
func withTimeout(parent context.Context, timeout time.Duration) (ctx context.Context, cancel func()) {
	var real func()
	scope := Derive(here, parent, &Deadline{Timeout: timeout}, func(parent Context, _ bool) Context {
		ctx, real = context.WithTimeout(parent, Postponed)
		return ctx
	})
	return ctx, func() { scope.Cancel(ctx, real) }
}

var programs = []struct {
	name, want string
	run        func(p *program)
}{
	{"Now and Sleep", "0, 3, 3", func(p *program) {
		p.see(Now(here))
		if p.clock != nil {
			p.clock.onSet = func() { p.advance(3 * hour) }
		}
		Sleep(here, 3*hour)
		p.see(Now(here))
		Sleep(here, 0)
		p.see(Now(here))
	}},
	{"a timer sends the time at which it was due, once", "none, 2, none", func(p *program) {
		c := After(here, 2*hour)
		p.advance(2*hour - 1)
		p.poll(c)
		p.advance(5 * hour)
		p.poll(c)
		p.advance(5 * hour)
		p.poll(c)
	}},
	{"Stop", "true, none, false", func(p *program) {
		timer := NewTimer(here, hour)
		p.see(Stop(here, timer))
		p.advance(2 * hour)
		p.poll(timer.C)
		p.see(Stop(here, timer))
	}},
	{"Reset before and after firing", "true, none, 4, false, 5", func(p *program) {
		timer := NewTimer(here, 2*hour)
		p.advance(hour)
		p.see(Reset(here, timer, 3*hour))
		p.advance(2 * hour)
		p.poll(timer.C)
		p.advance(hour)
		p.poll(timer.C)
		p.see(Reset(here, timer, hour))
		p.advance(hour)
		p.poll(timer.C)
	}},
	{"a ticker drops the ticks that nobody reads", "2, none, 8, none", func(p *program) {
		ticker := NewTicker(here, 2*hour)
		p.advance(7 * hour)
		p.poll(ticker.C)
		p.poll(ticker.C)
		p.advance(hour)
		p.poll(ticker.C)
		StopTicker(here, ticker)
		p.advance(10 * hour)
		p.poll(ticker.C)
	}},
	{"a ticker gets a new period", "none, 3, 6", func(p *program) {
		ticker := NewTicker(here, hour)
		ResetTicker(here, ticker, 3*hour)
		for _, d := range []time.Duration{2 * hour, hour, 3 * hour} {
			p.advance(d)
			p.poll(ticker.C)
		}
	}},
	{"AfterFunc runs once for each setting that is not stopped", "ran, false, ran, false, true", func(p *program) {
		ran := make(chan string, 3)
		timer := AfterFunc(here, hour, func() { ran <- "ran" })
		p.advance(hour)
		p.see(<-ran, Reset(here, timer, hour))
		p.advance(hour)
		p.see(<-ran, Reset(here, timer, hour), Stop(here, timer))
		p.advance(hour)
	}},
	{"a deadline passes", "2, true, <nil>, deadline exceeded, deadline exceeded", func(p *program) {
		ctx, cancel := withTimeout(context.Background(), 2*hour)
		p.see(ctx.Deadline())
		p.advance(hour)
		p.err(ctx)
		p.advance(hour)
		p.await(ctx)
		cancel()
		p.err(ctx)
	}},
	{"a cancel comes before the deadline", "canceled", func(p *program) {
		ctx, cancel := withTimeout(context.Background(), hour)
		cancel()
		p.advance(hour)
		p.await(ctx)
	}},
	{"a deadline has passed already", "deadline exceeded", func(p *program) {
		ctx, _ := withTimeout(context.Background(), -hour)
		p.err(ctx)
	}},
	{"a child has its parent's earlier deadline", "1, true, deadline exceeded", func(p *program) {
		parent, _ := withTimeout(context.Background(), hour)
		child, _ := withTimeout(context.WithValue(parent, p, 0), 5*hour)
		p.see(child.Deadline())
		p.advance(hour)
		p.await(child)
	}},
	{"a child expires alone", "deadline exceeded, <nil>", func(p *program) {
		parent, _ := withTimeout(context.Background(), 5*hour)
		child, _ := withTimeout(parent, hour)
		p.advance(hour)
		p.await(child)
		p.err(parent)
	}},
	{"context.AfterFunc", "true, ran, false", func(p *program) {
		ctx, cancel := withTimeout(context.Background(), hour)
		ran, register := make(chan string, 2), func(f func()) func() bool { return context.AfterFunc(ctx, f) }
		p.see(AfterDone(here, ctx, func() { ran <- "stopped in vain" }, register)())
		stop := AfterDone(here, ctx, func() { ran <- "ran" }, register)
		cancel()
		p.see(<-ran, stop())
	}},
}

// runToEnd is [gatetest.Run], and also waits for the goroutines of callbacks, which must not outlive the hooks.
func runToEnd(body func()) uint64 {
	number := gatetest.Run(body)
	for strings.Contains(stacks.AllText(), "timing.(*callback)") {
		runtime.Gosched()
	}
	return number
}

// record runs a program under a fake clock, and returns it with its events but for Start and End.
func record(t *testing.T, serial bool, run func(*program)) (*program, []trace.Record) {
	p := &program{clock: &fakeClock{now: start}}
	log := gatetest.Install(t, gate.Hooks{Clock: p.clock, Serial: serial})
	events := log.Events(runToEnd(func() { run(p) }))
	return p, events[1 : len(events)-1]
}

// repeat runs a program in a replay of events. If clock is not nil, the program may branch.
func repeat(t *testing.T, events []trace.Record, clock gate.Clock, run func(*program)) (*program, []trace.Record) {
	p, r := new(program), newFakeReplay(t, events)
	log := gatetest.Install(t, gate.Hooks{Controller: r, Recording: r, Clock: clock})
	events = log.Events(runToEnd(func() {
		r.follow()
		run(p)
	}))
	return p, events[1 : len(events)-1]
}

func (p *program) check(t *testing.T, want string) {
	t.Helper()
	if got := strings.Join(p.seen, ", "); got != want {
		t.Errorf("it saw %q, want %q", got, want)
	}
}

func TestProgramsUnderAClockAndInItsReplay(t *testing.T) {
	for _, test := range programs {
		t.Run(test.name, func(t *testing.T) {
			p, recorded := record(t, false, test.run)
			p.check(t, test.want)
			p, repeated := repeat(t, recorded, nil, test.run)
			p.check(t, test.want)
			if !slices.EqualFunc(recorded, repeated, func(a, b trace.Record) bool {
				return a.Kind == b.Kind && a.Flags == b.Flags && a.Value == b.Value
			}) {
				t.Errorf("the replay logged\n%+v\nwant\n%+v", repeated, recorded)
			}
		})
	}
}

func TestEndOfAContextNamesItsCause(t *testing.T) {
	for _, test := range []struct {
		name  string
		end   func(p *program, cancel func())
		cause int // its place among the events
		flags trace.Flags
	}{
		{"the parent's deadline", func(p *program, _ func()) { p.advance(hour) }, 0, trace.Expired},
		{"the parent's cancel", func(_ *program, cancel func()) { cancel() }, 2, 0},
	} {
		_, events := record(t, false, func(p *program) {
			parent, cancel := withTimeout(context.Background(), hour)
			child, _ := withTimeout(parent, 2*hour)
			test.end(p, cancel)
			p.await(child)
		})
		err, cause := events[len(events)-1], events[test.cause]
		if err.Cause != (trace.Ref{Object: cause.Object, Order: cause.Order}) || err.Flags != test.flags {
			t.Errorf("%s: got %+v, want it caused by %+v", test.name, err, cause)
		}
	}
}

func TestUninstrumentedStopIsRespected(t *testing.T) {
	p, _ := record(t, false, func(p *program) {
		timer := NewTimer(here, hour)
		p.see(timer.Stop())
		p.advance(hour)
		p.poll(timer.C)
	})
	p.check(t, "true, none")
}

func TestUninstrumentedResetIsTakenOver(t *testing.T) {
	const d = 5000 * time.Second // the duration is only known within bounds, and the roundest is chosen
	p, _ := record(t, true, func(p *program) {
		timer := NewTimer(here, 10*d)
		timer.Reset(d)
		NoticeResets()
		p.advance(0)
		p.advance(d - 1)
		p.poll(timer.C)
		p.advance(1)
		p.poll(timer.C)
	})
	p.check(t, fmt.Sprint("none, ", d.Hours()))
}

func TestTimersGoOnAfterABranch(t *testing.T) {
	var timer *time.Timer
	var ticker *time.Ticker
	beginning := func(p *program) {
		timer, ticker = NewTimer(here, hour), NewTicker(here, 2*hour)
		p.advance(2 * hour)
		p.poll(timer.C)
		p.poll(ticker.C)
	}
	_, events := record(t, false, beginning)
	clock := &fakeClock{now: start}
	p, _ := repeat(t, events, clock, func(p *program) {
		beginning(p)
		gate.Branch()
		clock.advance(3 * hour)
		p.poll(timer.C)
		p.poll(ticker.C)
		clock.advance(hour)
		p.poll(ticker.C)
	})
	p.check(t, "1, 2, none, none, 4")
}

func TestRoundest(t *testing.T) {
	for _, test := range []struct{ low, high, want time.Duration }{
		{990 * time.Millisecond, 1003 * time.Millisecond, time.Second},
		{24_900 * time.Microsecond, 25_100 * time.Microsecond, 25 * time.Millisecond},
		{-5, 30, 30},
		{7, 7, 7},
	} {
		if got := roundest(test.low, test.high); got != test.want {
			t.Errorf("roundest(%v, %v) = %v, want %v", test.low, test.high, got, test.want)
		}
	}
}
