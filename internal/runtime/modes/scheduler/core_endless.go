package scheduler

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
func (c *core) runsAway(next setting) bool {
	polls := c.spin - c.config.MaxSpin/10 // steps of polling beyond what is let pass
	switch {
	case c.step > c.config.MaxSteps:
		c.abandon(schedule.TooLong)
	case polls > 0 && c.eligible[0].pollsClock() && c.spin <= c.config.MaxSpin:
		// The time that it waits for is unknown, so the clock moves ever faster.
		gap := min(time.Duration(polls)*time.Duration(polls)*time.Microsecond, time.Minute)
		c.skip(gap)
		c.awaitRealClock(c.programClock() + gap)
	case next.exists() && (polls > 0 || c.step-c.rung > 5*c.config.MaxSpin):
		c.spin, c.rung = 0, c.step
		if c.mayPass(next) {
			c.skip(next.when - c.now)
			c.ring(next)
		}
		return true
	case c.spin > c.config.MaxSpin:
		if c.system.background() != quiet {
			c.awaitArrival(hurry) // it may be polling for uninstrumented code
		} else if !c.spendSlack(fullSlack) {
			c.abandon(schedule.Spun)
		}
		c.spin = 0
	}
	return false
}

//go:norace
func (c *core) skip(gap time.Duration) {
	c.now += gap
	c.noteTime()
	c.journal.Note(schedule.Skipped, []uint64{uint64(gap)})
}

// abandon ends a schedule that would not end by itself.
//
//go:norace
func (c *core) abandon(mark schedule.Mark) {
	if c.alarms.firstOf(healing, endOfTime).exists() {
		c.journal.Once(schedule.Unhealed)
	}
	c.journal.Once(mark)
	c.system.exit()
}

// An ending is what has happened since a goroutine came to end the program.
// That goroutine waits while the others settle, so that those which are left are leaks.
type ending struct {
	steps    int
	began    time.Duration     // in virtual time
	rings    map[site.Text]int // of the alarms set at each site
	setAside []setting         // alarms of loops that go on for ever
}

// settled reports whether the program may now end. If it may not and no goroutine can run, it has taken a step.
//
//go:norace
func (c *core) settled(next setting) bool {
	var endless []schedule.Party
	if c.end.steps == 0 {
		c.end.began = c.now
	}
	c.end.steps++
	switch {
	case c.testFailed: // that leaves goroutines behind as a matter of course
	case c.end.steps <= c.config.MaxSpin:
		if len(c.eligible) > 0 || c.settleLater(next) {
			return false
		}
	case next.exists() || c.system.background() != quiet:
		c.journal.Once(schedule.Unsettled)
	default:
		for _, g := range c.eligible {
			endless = append(endless, g.party())
		}
	}
	for _, aside := range c.end.setAside {
		if aside.holds() {
			endless = append(endless, schedule.Party{Site: aside.alarm.Site})
		}
	}
	c.end = ending{}
	if len(endless) > 0 {
		c.journal.Note(schedule.Endless, nil, endless...)
	}
	return true
}

// afterlife is how long the goroutines that a test leaves may go on and still fail it, as they would beside the next test.
const afterlife = time.Second

// settleLater is idle for a program that has come to its end. It reports whether there is more to wait for.
//
//go:norace
func (c *core) settleLater(next setting) bool {
	if c.system.background() != quiet && (c.awaitBackground(mayWake, hurry, hurry) || c.spendSlack(fullSlack)) {
		return true
	}
	if !next.exists() {
		return false
	}
	if c.config.Punctual && (!c.tested || next.when-c.end.began > afterlife) {
		c.journal.Once(schedule.Unsettled)
		return false
	}
	c.journal.Once(schedule.Overtime)
	if c.end.rings == nil {
		c.end.rings = map[site.Text]int{}
	}
	// Each goroutine may sleep at a site once. An alarm that rings well beyond that is in a loop.
	c.end.rings[next.alarm.Site]++
	if c.end.rings[next.alarm.Site] > c.config.MaxSpin/500+len(c.goroutines) {
		c.end.setAside = append(c.end.setAside, next)
		c.alarms.drop()
	} else {
		c.ring(next)
	}
	return true
}
