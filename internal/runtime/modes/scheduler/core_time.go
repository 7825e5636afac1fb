package scheduler

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
)

// A setting is a time for which an alarm was set. It holds while the alarm has its number. The zero setting is none.
type setting struct {
	alarm  *gate.Alarm
	when   time.Duration // in virtual time
	number uint64        // from 1, which also orders equal times
	origin site.Text     // where the user's code set it, or called the library that did; or else ""
}

// A role says what an alarm is for. Several make a set.
type role uint8

const (
	foreground  role = 1 << iota // the user's code has set it, or called the library that did
	librarys                     // a library has set it on a goroutine of its own, as for a server's timeout
	libraryTick                  // likewise, and it is a ticker
	healing                      // it ends a fault of the network
)

//go:norace
func (a setting) role() role {
	switch {
	case a.origin != "":
		return foreground
	case a.alarm.Site == "":
		return healing
	case a.alarm.Period != 0:
		return libraryTick
	}
	return librarys
}

// mayComeEarly returns the alarms that the search can choose to ring while goroutines could run.
//
//go:norace
func (c *core) mayComeEarly() role {
	if c.config.Scope == schedule.InOwnCode {
		return foreground
	}
	return foreground | librarys
}

const endOfTime = time.Duration(1<<63 - 1)

//go:norace
func (a setting) exists() bool { return a.alarm != nil }

//go:norace
func (a setting) holds() bool { return a.alarm.Setting == a.number }

//go:norace
func (a setting) before(b setting) bool {
	return a.when < b.when || a.when == b.when && a.number < b.number
}

// readClock returns the virtual time since the schedule began. No two readings are equal.
//
//go:norace
func (c *core) readClock() time.Duration {
	c.now += 50 * time.Nanosecond
	return c.now
}

// setAlarm makes an alarm ring when the program's clock is so far from the schedule's start, in place of any earlier setting.
//
//go:norace
func (c *core) setAlarm(alarm *gate.Alarm, due time.Duration, origin site.Text) {
	due = min(due, 200*365*24*time.Hour) // which keeps virtual time from overflowing
	// A ticker that is set for a later tick keeps its lag, and so its place among the other alarms.
	if alarm.Period == 0 || alarm.Rings == 0 || (due-alarm.Due)%alarm.Period != 0 {
		alarm.Lag = c.clock.lag
	}
	c.alarms.last++
	alarm.Due, alarm.Setting = due, c.alarms.last
	c.alarms.add(setting{alarm, due - alarm.Lag, alarm.Setting, origin})
}

// ring moves time on to the earliest setting.
//
//go:norace
func (c *core) ring(next setting) {
	c.now, c.rung = max(c.now, next.when), c.step
	c.noteTime()
	c.alarms.drop()
	c.awaitRealClock(next.alarm.Due)
	if next.holds() { // a goroutine that is out of control may have changed it meanwhile
		next.alarm.Rings++
		c.system.fire(next.alarm)
	}
}

// ringUpTo moves time on to a setting. Those before it ring first, each as it is found due.
//
//go:norace
func (c *core) ringUpTo(last setting) {
	c.now = max(c.now, last.when)
	c.ring(c.alarms.first())
}

// noteTime tells the journal, to within a factor of two, how long the schedule would take by the real clock.
//
//go:norace
func (c *core) noteTime() {
	const least = 250 * time.Millisecond
	if c.end.steps == 0 && c.now > max(least, 2*c.clock.noted) {
		c.clock.noted = c.now
		c.journal.Note(schedule.Reached, []uint64{uint64(c.now)})
	}
}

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

// programClock returns what the program would read now.
//
//go:norace
func (c *core) programClock() time.Duration { return c.system.elapsed() + c.clock.skipped }

// waitsUntil reports whether the schedule really waits for a time. It does not once the program has come to its end.
//
//go:norace
func (c *core) waitsUntil(due time.Duration) bool {
	return c.config.RealTime > 0 && due-c.clock.skipped <= c.config.RealTime && c.end.steps == 0
}

// awaitRealClock lets the program's clock come to due. Goroutines that come to the gate meanwhile stay there.
//
//go:norace
func (c *core) awaitRealClock(due time.Duration) {
	if c.config.RealTime <= 0 {
		return
	}
	switch left := due - c.programClock(); {
	case left <= 0:
	case c.waitsUntil(due):
		c.system.sleep(left)
	default:
		c.clock.skipped += left
		if c.end.steps == 0 {
			c.journal.Once(schedule.OmittedWait)
			if c.system.hasChild() {
				c.journal.Once(schedule.OmittedChildWait)
			}
		}
	}
}

// longestCall returns how long a system call keeps its goroutine's turn. By the real clock,
// that must not make an alarm late, nor hold up other goroutines for longer than the config allows.
//
//go:norace
func (c *core) longestCall() time.Duration {
	limit := longCall
	if c.config.RealTime <= 0 {
		return limit
	}
	if next := c.alarms.first(); next.exists() {
		limit = min(limit, next.when-c.now)
	}
	if len(c.ready) > 0 {
		limit = min(limit, c.config.MaxDelay-c.delay-c.clock.heldUp)
	}
	return max(limit, notableWork)
}

// worked tells of the real time that system calls or a long computation took during a turn.
// If the schedule keeps to real time, virtual time passes with it.
//
//go:norace
func (c *core) worked(took time.Duration) {
	if c.config.RealTime <= 0 || took <= notableWork {
		return
	}
	c.now += took
	if len(c.ready) > 1 { // one may be the worker itself
		c.clock.heldUp += took
	}
}

// alarms is a binary heap of settings, earliest first. One that no longer holds stays until it comes to the top.
type alarms struct {
	heap []setting
	last uint64 // the number of the latest
}

//go:norace
func (a *alarms) add(s setting) {
	a.heap = race.Append(a.heap, s)
	for i := len(a.heap) - 1; i > 0 && a.heap[i].before(a.heap[(i-1)/2]); i = (i - 1) / 2 {
		a.heap[i], a.heap[(i-1)/2] = a.heap[(i-1)/2], a.heap[i]
	}
}

// first returns the earliest setting that holds, or none.
//
//go:norace
func (a *alarms) first() setting {
	for len(a.heap) > 0 && !a.heap[0].holds() {
		a.drop()
	}
	if len(a.heap) == 0 {
		return setting{}
	}
	return a.heap[0]
}

// firstOf returns the earliest setting up to a limit that holds and has one of some roles, or none.
//
//go:norace
func (a *alarms) firstOf(roles role, limit time.Duration) setting {
	return a.firstBelow(0, roles, limit)
}

//go:norace
func (a *alarms) firstBelow(i int, roles role, limit time.Duration) setting {
	if i >= len(a.heap) || a.heap[i].when > limit {
		return setting{}
	} else if s := a.heap[i]; s.holds() && s.role()&roles != 0 {
		return s
	}
	left := a.firstBelow(2*i+1, roles, limit)
	if left.exists() {
		limit = left.when
	}
	if right := a.firstBelow(2*i+2, roles, limit); right.exists() && (!left.exists() || right.before(left)) {
		return right
	}
	return left
}

// drop removes the earliest setting.
//
//go:norace
func (a *alarms) drop() {
	last := len(a.heap) - 1
	a.heap[0], a.heap[last] = a.heap[last], setting{}
	a.heap = a.heap[:last]
	for i := 0; 2*i+1 < last; {
		child := 2*i + 1
		if child+1 < last && a.heap[child+1].before(a.heap[child]) {
			child++
		}
		if !a.heap[child].before(a.heap[i]) {
			return
		}
		a.heap[i], a.heap[child], i = a.heap[child], a.heap[i], child
	}
}
