package scheduler

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/schedule"
)

// A background is what goes on outside the scheduler's control, in uninstrumented code or in another process.
type background int

const (
	quiet         background = iota // nothing can happen unless the scheduler acts, or such code has set an AfterFunc
	mayWake                         // something waits for I/O or perhaps for real time
	peerMayAnswer                   // something waits for a connection to another process
	busy                            // something is running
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

// idle is the step at which no goroutine is at the gate.
//
//go:norace
func (c *core) idle(next setting) {
	if next.exists() {
		if !c.outlastTicks(next) && c.mayPass(next) {
			c.ring(next)
		}
		return
	}
	background := c.system.background()
	if background == quiet && c.system.awaitsSockets() {
		background = mayWake
	}
	switch {
	case background == quiet && c.system.goDetectsDeadlock(): // Go knows best, since it sees every timer
		c.awaitArrival(forever)
	case background == quiet:
		if !c.awaitBackground(background, patience, hurry) {
			c.system.deadlock()
		}
	case background == busy || c.config.Patient: // the ddgen command limits the whole run
		c.awaitArrival(forever)
	case !c.awaitBackground(background, patience, hurryStuck):
		c.abandon(schedule.Stuck)
	}
}

// signalTime is how long a signal that the program has sent may take to wake one of its goroutines.
const signalTime = 50 * time.Millisecond

// awaitsSignal lets such a signal come to the gate, so that the search and not real time says when it is handed out. It reports whether it has waited.
//
//go:norace
func (c *core) awaitsSignal() bool {
	sent := c.signalSent
	c.signalSent = false
	for i := 0; sent && i < len(c.goroutines); i++ {
		if g := c.goroutines[i]; g.asksSystem && !g.atGate {
			c.system.await(signalTime)
			return true
		}
	}
	return false
}

// awaitsExpected gives a goroutine time to come back from the system, if the plan has it run now. It reports whether it has waited.
//
//go:norace
func (c *core) awaitsExpected(usual int) bool {
	if len(c.config.Forced) == 0 {
		return false
	}
	expected := c.search.Expects(c.candidates[usual])
	for i := 0; expected != 0 && i < len(c.goroutines); i++ {
		if g := c.goroutines[i]; g.id == expected && g.asksSystem && !g.atGate {
			if previous := c.eligible[usual]; c.awaitArrival(patience) {
				c.overtaken = previous
				return true
			}
		}
	}
	return false
}

// mayPass reports whether virtual time may move on to the next alarm, having given uninstrumented code its chance.
//
//go:norace
func (c *core) mayPass(next setting) bool {
	gap, background := next.when-c.now, c.system.background()
	switch {
	case c.waitsUntil(next.alarm.Due):
		left := max(0, next.alarm.Due-c.programClock())
		if background != quiet {
			left = max(left, gap) // the scheduler's own time is not to be taken from that code
		}
		c.slack -= left
		return !c.awaitArrival(left)
	case background == peerMayAnswer && !c.config.Patient && c.slack > hurry && next.alarm.Site.InLibrary() && next.alarm.Period == 0:
		// It is likely to be a client's timeout. If that always won, no schedule would get an answer.
		limit := min(gap, c.slack)
		c.slack -= limit
		if c.awaitArrival(limit) {
			return false
		} else if limit < gap {
			c.journal.Once(schedule.SkippedEarly)
		}
		return true
	case background != quiet:
		return !c.awaitBackground(background, gap, hurry)
	}
	return !c.spendSlack(gap)
}

// awaitArrival lets up to limit of real time pass, and reports whether a goroutine came to the gate. If so, virtual time has passed too.
//
//go:norace
func (c *core) awaitArrival(limit time.Duration) bool {
	took, arrived := c.system.await(limit)
	if arrived {
		c.journal.Once(schedule.Uncontrolled)
		c.now, c.slack = c.now+took, fullSlack
	}
	return arrived
}

// spendSlack is awaitArrival for no longer than a Patient schedule's slack.
//
//go:norace
func (c *core) spendSlack(limit time.Duration) bool {
	limit = min(limit, c.slack)
	if !c.config.Patient || limit <= 0 {
		return false
	}
	c.slack -= limit
	return c.awaitArrival(limit)
}

// awaitBackground is awaitArrival for due, or for no longer than brief if the schedule is in a hurry.
//
//go:norace
func (c *core) awaitBackground(state background, due, brief time.Duration) bool {
	if c.config.Patient || state == busy || due <= brief {
		return c.awaitArrival(max(due, 0))
	}
	if c.awaitArrival(brief) {
		return true
	}
	c.journal.Once(schedule.SkippedEarly)
	return false
}
