// Package scheduler is the mode in which a program runs the schedule that a search has chosen. Start with [New].
//
// Package core makes every decision. This package drives it: the program's goroutines report to it
// from the gate and park there, and a hidden goroutine has it decide whenever they have all come to rest.
// The process has one processor, so that goroutine can tell when they have.
package scheduler

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/modes/scheduler/core"
	"github.com/ddgen/ddgen/internal/runtime/ops/timing"
	"github.com/ddgen/ddgen/internal/runtime/quiesce"
)

// A scheduler is the program's [gate.Controller], [gate.Clock] and [gate.Random], and the core's [core.System].
type scheduler struct {
	order         schedule.Order
	start         time.Time
	journal       *os.File
	endInDeadlock func(reason string)
	arrived       chan struct{} // has a token if a goroutine may have come to the gate
	processors    int           // as the program believes

	// Only the hidden goroutine touches these.
	yielder     quiesce.Yielder
	runsExample bool // package testing reads an example's output from a pipe

	mutex      race.Mutex // guards the rest, and each goroutine's state
	core       *core.Scheduler
	goroutines []*scheduled // that have not ended
}

// New returns the hooks that put the program under a scheduler. If it cannot, the process ends.
// endInDeadlock must end the process as a deadlock does.
func New(asked job.Search, endInDeadlock func(reason string)) gate.Hooks {
	s := &scheduler{arrived: make(chan struct{}, 1), endInDeadlock: endInDeadlock}
	text, err := os.ReadFile(filepath.Join(asked.Dir, schedule.OrderFile))
	if err == nil {
		s.order, err = schedule.ParseOrder(string(text))
	}
	if err == nil {
		s.journal, err = os.OpenFile(filepath.Join(asked.Dir, schedule.JournalFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "ddgen:", err)
		syscall.Exit(job.FailureStatus)
	}
	s.start = time.Now()
	if s.order.RealTime <= 0 {
		s.start = timing.WithWall(s.start, s.order.Start)
	}
	s.processors = runtime.GOMAXPROCS(1)
	time.NewTimer(time.Hour).Stop() // package time sets itself up at first use, which the race detector must see
	s.core = core.New(s.order, s)
	return gate.Hooks{
		Controller: s, Serial: true, Clock: s, Random: s, GOMAXPROCS: s.setProcessors,
		Start: []func(){func() { goroutine.GoHidden(s.run) }},
	}
}

// run is the hidden goroutine.
//
//go:norace
func (s *scheduler) run() {
	for {
		s.awaitRest()
		timing.NoticeResets()
		s.mutex.Lock()
		s.core.Decide()
		s.mutex.Unlock()
	}
}

// awaitRest lets the other goroutines run until each is at the gate or blocked.
//
//go:norace
func (s *scheduler) awaitRest() {
	began := goroutine.Now()
	// Time in which no goroutine worked is the scheduler's own or the machine's load, and must not put the alarms in another order.
	if worked, gaveUp := s.yielder.Yield(s); worked || gaveUp {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if worked {
			s.core.Worked(time.Duration(goroutine.Now() - began))
		}
		if gaveUp {
			s.core.LostControl()
		}
	}
}

// TurnIsOver implements [quiesce.Turn].
//
//go:norace
func (s *scheduler) TurnIsOver() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.core.TurnIsOver()
}

// LongestCall implements [quiesce.Turn].
//
//go:norace
func (s *scheduler) LongestCall() time.Duration {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.core.LongestCall()
}

// setProcessors is runtime.GOMAXPROCS as the program sees it. The real number has to stay 1.
//
//go:norace
func (s *scheduler) setProcessors(n int) (previous int) {
	previous = s.processors
	if n > 0 {
		s.processors = n
	}
	return previous
}
