package core

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/base/site"
)

// runsAway deals with a schedule that does not seem to end, and reports whether it has taken a step for that.
//
// Goroutines that keep running may be waiting for a time, which at the rate of steps would take too many.
// They may also just have much to do, so the journal tells how much time was skipped.
//
//go:norace
func (s *Scheduler) runsAway(next setting) bool {
	polls := s.spin - s.order.MaxSpin/10 // steps of polling beyond what is let pass
	switch {
	case s.step > s.order.MaxSteps:
		s.abandon(schedule.TooLong)
	case polls > 0 && s.eligible[0].readsClock && s.spin <= s.order.MaxSpin:
		// The time that it waits for is unknown, so the clock moves ever faster.
		gap := min(time.Duration(polls)*time.Duration(polls)*time.Microsecond, time.Minute)
		s.skip(gap)
		s.awaitRealClock(s.programClock() + gap)
	case next.exists() && (polls > 0 || s.step-s.rung > 5*s.order.MaxSpin):
		s.spin, s.rung = 0, s.step
		if s.mayPass(next) {
			s.skip(next.when - s.now)
			s.ring(next)
		}
		return true
	case s.spin > s.order.MaxSpin:
		if s.system.Background() != Quiet {
			s.await(hurry) // it may be polling for uninstrumented code
		} else if !s.spendSlack(fullSlack) {
			s.abandon(schedule.Spun)
		}
		s.spin = 0
	}
	return false
}

//go:norace
func (s *Scheduler) skip(gap time.Duration) {
	s.now += gap
	s.noteTime()
	s.journal.Note(schedule.Skipped, []uint64{uint64(gap)})
}

// abandon ends a schedule that would not end by itself.
//
//go:norace
func (s *Scheduler) abandon(mark schedule.Mark) {
	s.journal.Once(mark)
	s.system.Exit()
}

// An ending is what has happened since a goroutine came to end the program or its last test.
// That goroutine waits while the others settle, so that those which are left are leaks.
type ending struct {
	steps    int
	rings    map[site.Text]int // of the alarms set at each site
	setAside []setting         // alarms of loops that go on for ever
}

// settled reports whether the program may now end. If it may not and no goroutine can run, it has taken a step.
//
//go:norace
func (s *Scheduler) settled(next setting) bool {
	var endless []schedule.Party
	s.end.steps++
	switch {
	case s.end.steps <= s.order.MaxSpin:
		if len(s.eligible) > 0 || s.settleLater(next) {
			return false
		}
	case next.exists() || s.system.Background() != Quiet:
		s.journal.Once(schedule.Restless)
	default:
		for _, g := range s.eligible {
			endless = append(endless, g.party())
		}
	}
	for _, aside := range s.end.setAside { // TestMain may have more to do
		s.alarms.add(aside)
		if aside.holds() {
			endless = append(endless, schedule.Party{Site: aside.alarm.Site})
		}
	}
	s.end = ending{}
	if len(endless) > 0 {
		s.journal.Note(schedule.Endless, nil, endless...)
	}
	return true
}

// settleLater is idle for a program that has come to its end. It reports whether there is more to wait for.
//
//go:norace
func (s *Scheduler) settleLater(next setting) bool {
	if s.system.Background() != Quiet && (s.awaitBackground(MayWake, hurry, hurry) || s.spendSlack(fullSlack)) {
		return true
	}
	if !next.exists() {
		return false
	}
	if s.order.Punctual {
		s.journal.Once(schedule.Restless)
		return false
	}
	s.journal.Once(schedule.Overtime)
	if s.end.rings == nil {
		s.end.rings = map[site.Text]int{}
	}
	// Each goroutine may sleep at a site once. An alarm that rings well beyond that is in a loop.
	s.end.rings[next.alarm.Site]++
	if s.end.rings[next.alarm.Site] > s.order.MaxSpin/500+s.system.Goroutines() {
		s.end.setAside = append(s.end.setAside, next)
		s.alarms.drop()
	} else {
		s.ring(next)
	}
	return true
}
