package core

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/schedule"
)

// A Background is what goes on outside the scheduler's control, in uninstrumented code.
type Background int

// The backgrounds.
const (
	Quiet   Background = iota // nothing can happen unless the scheduler acts, or such code has set an AfterFunc
	MayWake                   // something waits for I/O or perhaps for real time
	Busy                      // something is running
)

const (
	// A schedule that is not Patient waits only this long for uninstrumented code before time moves on,
	// and before it takes the program to be stuck.
	hurry, hurryStuck = time.Millisecond, 100 * time.Millisecond
	// A Patient one waits this long where no alarm limits the wait.
	patience = 2 * time.Second
	// Nothing shows that uninstrumented code has set an AfterFunc. So a Patient schedule keeps
	// to real time for this long after such code was last heard of, even if all seems quiet.
	fullSlack = time.Second
	forever   = time.Duration(-1)
)

// LostControl notes that a goroutine has run or waited outside the scheduler's control.
func (s *Scheduler) LostControl() { s.journal.Once(schedule.Loose) }

// idle is the step at which no goroutine is at the gate.
//
//go:norace
func (s *Scheduler) idle(next setting) {
	if next.exists() {
		if s.mayPass(next) {
			s.ring(next)
		}
		return
	}
	switch background := s.system.Background(); {
	case background == Quiet && s.system.GoDetectsDeadlock(): // Go knows best, since it sees every timer
		s.await(forever)
	case background == Quiet:
		if !s.awaitBackground(background, patience, hurry) {
			s.system.Deadlock()
		}
	case background == Busy || s.order.Patient: // the ddgen command limits the whole run
		s.await(forever)
	case !s.awaitBackground(background, patience, hurryStuck):
		s.abandon(schedule.Stuck)
	}
}

// mayPass reports whether virtual time may move on to the next alarm, having given uninstrumented code its chance.
//
//go:norace
func (s *Scheduler) mayPass(next setting) bool {
	gap, background := next.when-s.now, s.system.Background()
	switch {
	case s.waitsUntil(next.alarm.Due):
		left := max(0, next.alarm.Due-s.programClock())
		if background != Quiet {
			left = max(left, gap) // the scheduler's own time is not to be taken from that code
		}
		s.slack -= left
		return !s.await(left)
	case background != Quiet:
		return !s.awaitBackground(background, gap, hurry)
	}
	return !s.spendSlack(gap)
}

// await lets up to limit of real time pass, and reports whether a goroutine came to the gate. If so, virtual time has passed too.
//
//go:norace
func (s *Scheduler) await(limit time.Duration) bool {
	took, arrived := s.system.Await(limit)
	if arrived {
		s.LostControl()
		s.now, s.slack = s.now+took, fullSlack
	}
	return arrived
}

// spendSlack is await for no longer than a Patient schedule's slack.
//
//go:norace
func (s *Scheduler) spendSlack(limit time.Duration) bool {
	limit = min(limit, s.slack)
	if !s.order.Patient || limit <= 0 {
		return false
	}
	s.slack -= limit
	return s.await(limit)
}

// awaitBackground is await for due, or for no longer than brief if the schedule is in a hurry.
//
//go:norace
func (s *Scheduler) awaitBackground(background Background, due, brief time.Duration) bool {
	if s.order.Patient || background == Busy || due <= brief {
		return s.await(max(due, 0))
	}
	if s.await(brief) {
		return true
	}
	s.journal.Once(schedule.Hurried)
	return false
}
