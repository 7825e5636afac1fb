package control

import (
	"syscall"
	"time"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/base/site"
)

// This file is how the director deals with goroutines that do not stop, before the program's end and after it.

// runsAway deals with a schedule that does not seem to end, and reports whether it has taken a step for that.
//
// Goroutines that keep running may be waiting for a time, which at the rate of steps would take too many.
// They may also just have much to do, so the journal tells how much time was skipped.
//
//go:norace
func (d *director) runsAway(next setting, pending bool) bool {
	polls := d.spin - d.order.MaxSpin/10
	switch {
	case d.step > d.order.MaxSteps:
		d.abandon(schedule.TooLong)
	case polls > 0 && d.behind[0].readsClock && d.spin <= d.order.MaxSpin:
		gap := min(time.Duration(polls)*time.Duration(polls)*time.Microsecond, time.Minute)
		d.skip(gap)
		d.awaitRealClock(d.readRealClock() + gap)
	case pending && (polls > 0 || d.step-d.rung > 5*d.order.MaxSpin):
		d.spin, d.rung = 0, d.step
		if d.mayPass(next) {
			d.skip(next.when - d.now)
			d.ring(next)
		}
		return true
	case d.spin > d.order.MaxSpin:
		if d.outlook() != certain {
			d.dawdle(hurry) // it may be polling for uninstrumented code
		} else if !d.linger(slack) {
			d.abandon(schedule.Spun)
		}
		d.spin = 0
	}
	return false
}

//go:norace
func (d *director) skip(gap time.Duration) {
	d.now += gap
	d.noteTime()
	d.journal.Note(schedule.Skipped, []uint64{uint64(gap)})
}

// abandon ends a schedule that would not end by itself.
//
//go:norace
func (d *director) abandon(mark schedule.Mark) {
	d.journal.Once(mark)
	syscall.Exit(job.FailureStatus)
}

// An ending is what has happened since a goroutine came to end the program or its last test.
// That goroutine waits while the others settle, so that those which are left are leaks.
type ending struct {
	steps   int
	rings   map[site.Text]int
	shelved []setting // of loops that go on for ever
}

// settled reports whether the program may now end. If it may not and no goroutine can run, it has taken a step.
//
//go:norace
func (d *director) settled(next setting, pending bool) bool {
	var endless []schedule.Party
	d.end.steps++
	switch {
	case d.end.steps <= d.order.MaxSpin:
		if len(d.behind) > 0 || d.settleLater(next, pending) {
			return false
		}
	case pending || d.outlook() != certain:
		d.journal.Once(schedule.Restless)
	default:
		for _, p := range d.behind {
			endless = append(endless, p.party())
		}
	}
	for _, s := range d.end.shelved { // TestMain may have more to do
		d.alarms.add(s)
		if s.alarm.Setting == s.number {
			endless = append(endless, schedule.Party{Site: s.alarm.Site})
		}
	}
	d.end = (ending{})
	if len(endless) > 0 {
		d.journal.Note(schedule.Endless, nil, endless...)
	}
	return true
}

// settleLater is idle for a program that has come to its end. It reports whether there is more to wait for.
//
//go:norace
func (d *director) settleLater(next setting, pending bool) bool {
	if d.outlook() != certain && (d.giveTime(doubtful, hurry, hurry) || d.linger(slack)) {
		return true
	}
	if !pending {
		return false
	} else if d.order.Punctual {
		d.journal.Once(schedule.Restless)
		return false
	}
	d.journal.Once(schedule.Overtime)
	if d.end.rings == nil {
		d.end.rings = map[site.Text]int{}
	}
	d.end.rings[next.alarm.Site]++
	if d.end.rings[next.alarm.Site] > d.order.MaxSpin/500+len(d.players) {
		d.end.shelved = append(d.end.shelved, next)
		d.alarms.drop()
	} else {
		d.ring(next)
	}
	return true
}
