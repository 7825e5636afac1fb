package control

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/runtime/gate"
)

// This file is how a schedule keeps to the real clock, which files, children and uninstrumented code go by.
//
// Virtual time still puts the alarms in order, so the schedule stays the one that was asked for. But the
// program reads the real clock, and no alarm rings before that has come to it. So the run is one that
// the program could have by itself. Every duration here counts from the scheduler's start.

// A realClock is guarded by the scheduler's mutex.
type realClock struct {
	lag     time.Duration // of virtual time behind the program's latest reading
	skipped time.Duration // the waits that were left out, by which readings are ahead of the real clock
	heldUp  time.Duration // for which goroutines that could run have waited for another's work
	noted   time.Duration // the latest time that the journal has as Reached
}

// notableWork is the least work that counts as taking time. Less would put the alarms in another order from run to run.
const notableWork = 20 * time.Millisecond

//go:norace
func (s *scheduler) keepsRealTime() bool { return s.order.RealTime > 0 }

// readRealClock returns what the program would read now.
//
//go:norace
func (s *scheduler) readRealClock() time.Duration { return time.Since(s.start) + s.clock.skipped }

// virtualTimeOf returns the virtual time for an alarm that is being set to a time on the program's clock.
//
//go:norace
func (s *scheduler) virtualTimeOf(alarm *gate.Alarm, due time.Duration) time.Duration {
	// A ticker that is set for a later tick keeps its place among the other alarms.
	if alarm.Period == 0 || alarm.Rings == 0 || (due-alarm.Due)%alarm.Period != 0 {
		alarm.Lag = s.clock.lag
	}
	alarm.Due = due
	return due - alarm.Lag
}

// waitsUntil reports whether the schedule really waits for a time. It does not once the program has come to its end.
//
//go:norace
func (d *director) waitsUntil(due time.Duration) bool {
	return d.keepsRealTime() && due-d.clock.skipped <= d.order.RealTime && d.end.steps == 0
}

// awaitRealClock lets the program's clock come to due. Goroutines that come to the gate meanwhile stay there.
//
//go:norace
func (d *director) awaitRealClock(due time.Duration) {
	if !d.keepsRealTime() {
		return
	}
	switch left := due - d.readRealClock(); {
	case left <= 0:
	case d.waitsUntil(due):
		d.mutex.Unlock()
		nap(left)
		d.mutex.Lock()
	default:
		d.clock.skipped += left
		if d.end.steps == 0 {
			d.journal.Once(schedule.Outran)
			if hasChild() {
				d.journal.Once(schedule.Unwaited)
			}
		}
	}
}

// longestCall returns how long a system call keeps its goroutine's turn. By the real clock,
// that must not make an alarm late, nor hold up other goroutines for longer than the order allows.
//
//go:norace
func (d *director) longestCall() time.Duration {
	if !d.keepsRealTime() {
		return longCall
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	limit := longCall
	if next, pending := d.alarms.first(); pending {
		limit = min(limit, next.when-d.now)
	}
	if len(d.ready) > 0 {
		limit = min(limit, d.order.MaxDelay-d.delay-d.clock.heldUp)
	}
	return max(limit, notableWork)
}

// countWork lets virtual time pass by the real time that a system call or a long computation has taken.
//
//go:norace
func (d *director) countWork(took time.Duration) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.now += took
	if len(d.ready) > 1 { // one may be the worker itself
		d.clock.heldUp += took
	}
}

// noteTime tells the journal, to within a factor of two, how long the schedule would take by the real clock.
//
//go:norace
func (d *director) noteTime() {
	const least = 250 * time.Millisecond
	if d.end.steps == 0 && d.now > max(least, 2*d.clock.noted) {
		d.clock.noted = d.now
		d.journal.Note(schedule.Reached, []uint64{uint64(d.now)})
	}
}
