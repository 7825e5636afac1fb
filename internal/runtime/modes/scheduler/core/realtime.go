package core

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/schedule"
)

// A realClock lets a schedule keep to real time, which files, child processes and uninstrumented code go by.
//
// Virtual time still puts the alarms in order, so the schedule stays the one that was asked for. But the
// program reads the real clock, and no alarm rings before that has come to it. So the run is one that
// the program could have by itself. Every duration here counts from the schedule's start.
type realClock struct {
	lag     time.Duration // of virtual time behind the program's latest reading
	skipped time.Duration // the waits that were left out, by which readings are ahead of the real clock
	heldUp  time.Duration // for which goroutines that could run have waited for another's work
	noted   time.Duration // the latest time that the journal has as Reached
}

const (
	// notableWork is the least work that counts as taking time. Less would put the alarms in another order from run to run.
	notableWork = 20 * time.Millisecond
	longCall    = 200 * time.Millisecond
)

// RealNow is Now for a schedule that keeps to real time. It is given the real time
// since the schedule began, and returns how far ahead of that the program's clock is.
//
//go:norace
func (s *Scheduler) RealNow(elapsed time.Duration) (ahead time.Duration) {
	s.clock.lag = elapsed + s.clock.skipped - s.Now()
	return s.clock.skipped
}

// programClock returns what the program would read now.
//
//go:norace
func (s *Scheduler) programClock() time.Duration { return s.system.Elapsed() + s.clock.skipped }

// waitsUntil reports whether the schedule really waits for a time. It does not once the program has come to its end.
//
//go:norace
func (s *Scheduler) waitsUntil(due time.Duration) bool {
	return s.order.RealTime > 0 && due-s.clock.skipped <= s.order.RealTime && s.end.steps == 0
}

// awaitRealClock lets the program's clock come to due. Goroutines that come to the gate meanwhile stay there.
//
//go:norace
func (s *Scheduler) awaitRealClock(due time.Duration) {
	if s.order.RealTime <= 0 {
		return
	}
	switch left := due - s.programClock(); {
	case left <= 0:
	case s.waitsUntil(due):
		s.system.Sleep(left)
	default:
		s.clock.skipped += left
		if s.end.steps == 0 {
			s.journal.Once(schedule.Outran)
			if s.system.HasChild() {
				s.journal.Once(schedule.Unwaited)
			}
		}
	}
}

// LongestCall returns how long a system call keeps its goroutine's turn. By the real clock,
// that must not make an alarm late, nor hold up other goroutines for longer than the order allows.
//
//go:norace
func (s *Scheduler) LongestCall() time.Duration {
	limit := longCall
	if s.order.RealTime <= 0 {
		return limit
	}
	if next := s.alarms.first(); next.exists() {
		limit = min(limit, next.when-s.now)
	}
	if len(s.ready) > 0 {
		limit = min(limit, s.order.MaxDelay-s.delay-s.clock.heldUp)
	}
	return max(limit, notableWork)
}

// Worked tells of the real time that system calls or a long computation took during a turn.
// If the schedule keeps to real time, virtual time passes with it.
//
//go:norace
func (s *Scheduler) Worked(took time.Duration) {
	if s.order.RealTime <= 0 || took <= notableWork {
		return
	}
	s.now += took
	if len(s.ready) > 1 { // one may be the worker itself
		s.clock.heldUp += took
	}
}
