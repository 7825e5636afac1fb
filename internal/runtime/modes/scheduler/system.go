package scheduler

import (
	"runtime"
	"syscall"
	"time"

	"github.com/ddgen/ddgen/internal/base/endpoint"
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/quiesce"
)

// This file implements the core's system. The mutex is held in every method that touches the core.

// background takes a view only if there are goroutines that it knows nothing of.
//
//go:norace
func (s *scheduler) background() background {
	if s.yielder.AnyComputes() {
		return busy
	}
	for _, g := range s.goroutines {
		if g.awaitsSocket() && endpoint.LeadsOutside(g.socket) {
			return peerMayAnswer
		}
	}
	known := 0 // Go does not count the hidden goroutine
	for i := len(s.goroutines) - 1; i >= 0; i-- {
		switch g := s.goroutines[i]; {
		case g.g.ID != g.goID: // uninstrumented code started it, and it has ended
			s.forget(g)
		case s.isQuiet(g):
			known++
		case g.g.Blocked:
			return mayWake
		}
	}
	if runtime.NumGoroutine() <= known || s.isStuck(quiesce.Look()) {
		return quiet
	}
	return mayWake
}

//go:norace
func (s *scheduler) awaitsSockets() bool {
	for _, g := range s.goroutines {
		if g.awaitsSocket() {
			return true
		}
	}
	return false
}

//go:norace
func (g *scheduled) awaitsSocket() bool {
	return g.socket != 0 && !g.atGate && g.g.ID == g.goID && g.g.Blocked
}

// isQuiet reports whether g is known to wait for the scheduler or for another goroutine. Main waits for its tests.
//
//go:norace
func (s *scheduler) isQuiet(g *scheduled) bool {
	return g.atGate || g.number == 1 && s.tests > 0 || g.g.Blocked && !g.waitsForeign || g.awaitsTest == g.g.Seq+1 && !s.config.Patient
}

//go:norace
func (s *scheduler) isStuck(view quiesce.View) bool {
	ids := map[uint64]bool{}
	for _, g := range s.goroutines {
		if s.isQuiet(g) {
			ids[g.goID] = true
		} else if stack := view.Stack(g.goID); stack != nil && g.number != 1 && quiesce.AwaitsTest(stack) {
			g.awaitsTest = g.g.Seq + 1 // which saves the next view
		}
	}
	// A program that has sent itself a signal is taken to expect none from a person.
	expectsNoSignal := s.signalled && !s.hasChild()
	return view.Stuck(func(g *stacks.Goroutine) bool {
		// The goroutine that reads an example's output waits only for the example.
		reads := g.Creator.Function == "testing.runExample" && !g.Top().In("testing.runExample")
		s.runsExample = s.runsExample || reads
		return reads || ids[g.ID] || expectsNoSignal && g.AwaitsSignals()
	})
}

//go:norace
func (s *scheduler) await(limit time.Duration) (took time.Duration, arrived bool) {
	began, waiting := time.Now(), len(s.ready)
	var timeout <-chan time.Time
	if limit >= 0 {
		// The race detector must see the timer set, or it takes the firing for a race with package time's init.
		// It must not see the receive, which would order this goroutine after all that ever set a timer.
		timer := time.NewTimer(limit)
		defer timer.Stop()
		timeout = timer.C
	}
	race.Disable()
	for expired := false; !expired && len(s.ready) == waiting; {
		s.mutex.Unlock()
		select {
		case <-s.arrived:
		case <-timeout:
			expired = true
		}
		s.mutex.Lock()
	}
	race.Enable()
	return time.Since(began), len(s.ready) != waiting
}

//go:norace
func (s *scheduler) sleep(duration time.Duration) {
	s.mutex.Unlock()
	quiesce.Sleep(duration)
	s.mutex.Lock()
}

//go:norace
func (s *scheduler) wake(g *scheduled) { g.parker.Unpark() }

func (s *scheduler) elapsed() time.Duration { return time.Since(s.start) }

//go:norace
func (s *scheduler) goDetectsDeadlock() bool {
	return !race.Enabled && runtime.NumCgoCall() == 0 && !s.runsExample && !s.signalled
}

//go:norace
func (s *scheduler) fire(alarm *gate.Alarm) { go ringAlone(alarm) }

//go:norace
func ringAlone(alarm *gate.Alarm) { alarm.Ringer.Ring() }

//go:norace
func (s *scheduler) writeJournal(line []byte) {
	race.Disable()
	defer race.Enable()
	_, _ = s.journalFile.Write(line) // without it the run is only less well explained
}

func (s *scheduler) deadlock() { s.endInDeadlock("all goroutines are asleep") }

func (s *scheduler) exit() { syscall.Exit(job.FailureStatus) }
