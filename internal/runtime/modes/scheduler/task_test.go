package scheduler

import (
	"cmp"
	"iter"
	"time"

	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/logging/trace"
)

// A task is a goroutine of a program.
type task struct {
	scheduled
	program *program
	events  uint64
	where   place // of its operations, if that is in a library
	resume  func()
	park    func()
}

type testOver struct{}

func (p *program) start(body func(g *task)) {
	g := &task{program: p}
	p.tasks = append(p.tasks, g)
	number := uint64(len(p.tasks))
	next, stop := iter.Pull(func(yield func(bool) bool) {
		defer func() {
			if problem := recover(); problem != nil && problem != (testOver{}) {
				panic(problem)
			}
		}()
		g.park = func() {
			if !yield(true) {
				panic(testOver{})
			}
		}
		p.enter(&g.scheduled, number, at("start"))
		g.do(trace.Start)
		body(g)
		if p.ending == "" {
			g.do(trace.End)
		}
	})
	p.t.Cleanup(stop)
	g.resume = func() { next() }
	g.wake()
}

func (g *task) wake() { g.program.runnable = append(g.program.runnable, g) }

func (g *task) Ring() { g.wake() }

// operate takes g through the gate, with work in the place of the real operation.
func (g *task) operate(event trace.Record, work func(), more ...gate.Option) {
	p := g.program
	if p.arrive(&g.scheduled, g.events, cmp.Or(g.where, place{at: at("op")}), append([]gate.Option{{Kind: event.Kind, Site: at("op")}}, more...)) {
		g.park()
	}
	if work != nil {
		work()
	}
	g.events++
	p.logged(&g.scheduled, &event, nil)
	if p.leave(&g.scheduled, g.events) {
		g.park()
	}
}

func (g *task) do(kind trace.Kind) { g.operate(trace.Record{Kind: kind}, nil) }

// print has an event that changes something for each word.
func (g *task) print(words ...string) {
	for _, word := range words {
		g.operate(trace.Record{Kind: trace.Store}, func() { g.program.output = append(g.program.output, word) })
	}
}

func (g *task) spawn(body func(g *task)) {
	g.operate(trace.Record{Kind: trace.Go, Value: int64(len(g.program.tasks) + 1)}, nil)
	g.program.start(body)
}

// block waits until another calls g.wake.
func (g *task) block() { g.operate(trace.Record{Kind: trace.Recv}, g.park) }

func (g *task) sleep(d time.Duration) {
	g.operate(trace.Record{Kind: trace.Sleep, Value: int64(d)}, func() {
		alarm, origin := &gate.Alarm{Site: at("sleep"), Ringer: g}, at("sleep")
		if g.where.library {
			alarm.Site, origin = g.where.at, g.where.call
		}
		g.program.setAlarm(alarm, g.program.readClock()+d, origin)
		g.park()
	})
}

// readOutside waits in uninstrumented code until so much real time has passed.
func (g *task) readOutside(until time.Duration) {
	g.program.outside, g.program.outsideEnd, g.program.state = g, until, mayWake
	g.park()
}

// pollUntil loads a variable until it is set.
func (g *task) pollUntil(set *bool) {
	for !*set {
		g.do(trace.Load)
	}
}
