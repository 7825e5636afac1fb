// Package scheduler is the mode in which a program runs the schedule that a search has chosen. Start with [New].
//
// It runs one goroutine at a time, in virtual time, and has no model of channels or locks. The goroutine whose
// turn it is does its real operation, and really blocks if it must. The process has one processor,
// so a hidden goroutine can tell when all have come to rest, and then gives the next turn.
//
// The files whose names begin with core make every decision, and need no running program. The others drive that core.
package scheduler

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/ops/timing"
	"github.com/ddgen/ddgen/internal/runtime/quiesce"
)

// A scheduler is the program's [gate.Controller], [gate.Clock], [gate.Random] and [gate.Network], and its core's system.
type scheduler struct {
	start         time.Time
	journalFile   *os.File
	endInDeadlock func(reason string)
	arrived       chan struct{} // has a token if a goroutine may have come to the gate
	processors    int           // as the program believes
	panics        race.Uint64

	// Only the hidden goroutine touches these.
	yielder     quiesce.Yielder
	network     quiesce.NetworkPoll
	runsExample bool // package testing reads an example's output from a pipe

	mutex                  race.Mutex // guards the core, apart from its config, each goroutine's state, and what follows
	socketsUsed, pipesUsed bool       // since the network was last polled
	lastToGoOn             *scheduled // with the program's code, after an operation
	turnsNoted             int
	*core
}

// New returns the hooks that put the program under a scheduler. If it cannot, the process ends.
// endInDeadlock must end the process as a deadlock does.
func New(asked job.Search, endInDeadlock func(reason string)) gate.Hooks {
	s := &scheduler{arrived: make(chan struct{}, 1), endInDeadlock: endInDeadlock}
	var config schedule.Config
	text, err := os.ReadFile(filepath.Join(asked.Dir, schedule.ConfigFile))
	if err == nil {
		config, err = schedule.ParseConfig(string(text))
	}
	if err == nil {
		s.journalFile, err = os.OpenFile(filepath.Join(asked.Dir, schedule.JournalFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "ddgen:", err)
		syscall.Exit(job.FailureStatus)
	}
	s.start = time.Now()
	if config.RealTime <= 0 {
		s.start = timing.WithWall(s.start, config.Start)
	}
	s.processors = quiesce.UseOneProcessor()
	s.core, panicking = newCore(config, s), s.notePanic
	return gate.Hooks{
		Controller: s, Serial: true, Clock: s, Random: s, Network: s, GOMAXPROCS: s.setProcessors, SignalSent: s.noteSignal,
		Start: []func(){func() { goroutine.GoHidden(s.run) }},
	}
}

// run is the hidden goroutine.
//
//go:norace
func (s *scheduler) run() {
	for {
		var began int64
		if s.config.RealTime > 0 { // no other schedule counts work, or needs to pay for a reading
			began = goroutine.Now()
		}
		worked, gaveUp := s.yielder.Yield(s) // until every goroutine is at the gate or blocked
		if gaveUp {
			s.journal.Once(schedule.Uncontrolled)
		}
		if worked && began != 0 { // other time is the scheduler's own or the machine's load, and must not put the alarms in another order
			s.mutex.Lock()
			s.worked(time.Duration(goroutine.Now() - began))
			s.mutex.Unlock()
		}
		timing.NoticeResets()
		s.mutex.Lock()
		polls := s.pipesUsed || s.socketsUsed && s.awaitsSockets()
		s.socketsUsed, s.pipesUsed = false, false
		if !polls {
			s.decide()
		}
		s.mutex.Unlock()
		if polls { // so that whoever the turn has sent something takes part in the next decision, in every run
			s.network.Wake()
		}
	}
}

// TurnIsOver implements [quiesce.Turn].
//
//go:norace
func (s *scheduler) TurnIsOver() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.current != nil && s.current.atGate
}

// LongestCall implements [quiesce.Turn].
//
//go:norace
func (s *scheduler) LongestCall() time.Duration {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.longestCall()
}

// noteSignal is called by the goroutine that has sent one.
//
//go:norace
func (s *scheduler) noteSignal() {
	takeSignals()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.signalSent = true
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
