package scheduler

import (
	"runtime"
	"syscall"
	"time"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/modes/scheduler/core"
	"github.com/ddgen/ddgen/internal/runtime/quiesce"
)

// This file implements [core.System]. Every method is called with the mutex held.

// Background takes a view only if there are goroutines that it knows nothing of.
//
//go:norace
func (s *scheduler) Background() core.Background {
	if s.yielder.AnyComputes() {
		return core.Busy
	}
	quiet := 0 // Go does not count the hidden goroutine
	for i := len(s.goroutines) - 1; i >= 0; i-- {
		switch g := s.goroutines[i]; {
		case g.g.ID != g.goID: // uninstrumented code started it, and it has ended
			s.forget(g)
		case s.isQuiet(g):
			quiet++
		case g.g.Blocked:
			return core.MayWake
		}
	}
	if runtime.NumGoroutine() <= quiet || s.isStuck(quiesce.Look()) {
		return core.Quiet
	}
	return core.MayWake
}

// isQuiet reports whether g is known to wait for the scheduler or for another goroutine.
//
//go:norace
func (s *scheduler) isQuiet(g *scheduled) bool {
	return s.core.IsHeld(&g.core) || g.g.Blocked && !g.waitsForeign || g.awaitsTest == g.g.Seq+1 && !s.order.Patient
}

//go:norace
func (s *scheduler) isStuck(view quiesce.View) bool {
	quiet := map[uint64]bool{}
	for _, g := range s.goroutines {
		if s.isQuiet(g) {
			quiet[g.goID] = true
		} else if stack := view.Stack(g.goID); stack != nil && g.g.Number != 1 && quiesce.AwaitsTest(stack) {
			g.awaitsTest = g.g.Seq + 1 // which saves the next view
		}
	}
	return view.Stuck(func(g *stacks.Goroutine) bool {
		// The goroutine that reads an example's output waits only for the example.
		reads := g.Creator.Function == "testing.runExample" && !g.Top().In("testing.runExample")
		s.runsExample = s.runsExample || reads
		return reads || quiet[g.ID]
	})
}

//go:norace
func (s *scheduler) Await(limit time.Duration) (took time.Duration, arrived bool) {
	began, waiting := time.Now(), s.core.Waiting()
	var timeout <-chan time.Time
	if limit >= 0 {
		// The race detector must see the timer set, or it takes the firing for a race with package time's init.
		// It must not see the receive, which would order this goroutine after all that ever set a timer.
		timer := time.NewTimer(limit)
		defer timer.Stop()
		timeout = timer.C
	}
	race.Disable()
	for expired := false; !expired && s.core.Waiting() == waiting; {
		s.mutex.Unlock()
		select {
		case <-s.arrived:
		case <-timeout:
			expired = true
		}
		s.mutex.Lock()
	}
	race.Enable()
	return time.Since(began), s.core.Waiting() != waiting
}

//go:norace
func (s *scheduler) Sleep(duration time.Duration) {
	s.mutex.Unlock()
	quiesce.Sleep(duration)
	s.mutex.Lock()
}

//go:norace
func (s *scheduler) Goroutines() int { return len(s.goroutines) }

func (s *scheduler) Elapsed() time.Duration { return time.Since(s.start) }

func (s *scheduler) GoDetectsDeadlock() bool {
	return !race.Enabled && runtime.NumCgoCall() == 0 && !s.runsExample
}

//go:norace
func (s *scheduler) Ring(alarm *gate.Alarm) { go ring(alarm) }

//go:norace
func ring(alarm *gate.Alarm) { alarm.Ringer.Ring() }

//go:norace
func (s *scheduler) WriteJournal(line []byte) {
	race.Disable()
	defer race.Enable()
	_, _ = s.journal.Write(line) // without it the run is only less well explained
}

func (s *scheduler) Deadlock() { s.endInDeadlock("all goroutines are asleep") }

func (s *scheduler) Exit() { syscall.Exit(job.FailureStatus) }
