package scheduler

import (
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/logging/trace"
)

// Libraries have most of a program's operations and few of its bugs. So the search is asked only about the operations within the
// config's [schedule.Scope]. The others are unasked: they go first, in a fixed order, and are no part of any choice.
// A call that is added to the user's code then changes no schedule of the narrowest scope.

const (
	// After maxUnasked such operations the search gets a step, so that a library's loop neither starves others nor runs for ever.
	maxUnasked = 1024
	// So many of them count as a step towards the limits.
	unaskedPerStep = 8
)

// A place is where a goroutine's operation stands.
type place struct {
	at      site.Text
	library bool
	call    site.Text // if so, the user's call that has led there, unless none is on the stack
}

// isTheUsers reports whether the user's code has the operation, or waits for it.
func (p place) isTheUsers() bool { return !p.library || p.call != "" }

// scopeOfArrival returns the narrowest scope that has g's next operation.
//
//go:norace
func (g *scheduled) scopeOfArrival(kind trace.Kind) schedule.Scope {
	switch {
	case !g.library:
		g.calls.Begins("", "")
		return schedule.InOwnCode
	case kind == trace.OSSignal:
		return schedule.InOwnCode
	case kind == trace.Start:
		return schedule.AtCalls
	case !schedule.IsLocal(kind) && g.calls.Begins(g.call, g.at):
		return schedule.AtCalls
	}
	return schedule.Everywhere
}

// scopeOfWaking is the same for a goroutine that goes on after it has blocked.
//
//go:norace
func (g *scheduled) scopeOfWaking() schedule.Scope {
	switch {
	case !g.library:
		return schedule.InOwnCode
	case g.call != "":
		return schedule.AtCalls
	}
	return schedule.Everywhere
}

// passesUnasked reports whether g goes on without parking. Otherwise it may still be unasked, and wait only for the processor.
//
//go:norace
func (c *core) passesUnasked(g *scheduled, seq uint64) bool {
	if !g.unasked {
		return false
	}
	g.seed = wire.Mix(wire.Mix(c.config.Values, g.id), seq) | 1
	if c.current != g || c.unasked >= maxUnasked {
		return false
	}
	c.unasked++
	return true
}

// letLibraryGoOn gives the processor to the goroutine with the lowest number that is unasked, and reports whether there is one.
// That costs previous, which may be nil, neither its turn nor its place.
//
//go:norace
func (c *core) letLibraryGoOn(previous *scheduled) bool {
	var first *scheduled
	for _, g := range c.ready {
		if g.unasked && (first == nil || g.number < first.number) {
			first = g
		}
	}
	if first == nil || c.unasked >= maxUnasked {
		return false
	}
	if previous != nil && previous != first && previous.atGate {
		c.overtaken = previous
	}
	c.unasked++
	c.release(first)
	return true
}

// countStep counts a step of the search, with the unasked operations before it.
// Only those of a long stretch count, so that short calls leave the steps as they would be without them.
//
//go:norace
func (c *core) countStep() {
	steps := 1
	if c.unasked >= maxUnasked {
		steps = maxUnasked / unaskedPerStep
	}
	c.step, c.unasked = c.step+steps, 0
	if c.end.steps > 0 {
		c.end.steps += steps - 1
	}
}

// outlastTicks comes before time passes to next, with no goroutine at the gate. It reports whether it has taken a step.
//
// A library's own goroutine may tick for ever, and any tick might be the one that wakes the user's code.
// After many that have not, time jumps to the next alarm that the user's code waits for. If there is none, the schedule is given up.
//
//go:norace
func (c *core) outlastTicks(next setting) bool {
	if next.role()&(foreground|healing) != 0 {
		return false
	}
	c.ticks++
	if c.ticks <= c.config.MaxSpin/10 {
		return false
	}
	c.ticks = 0
	if c.alarms.firstOf(healing, endOfTime).exists() { // all may change once the network has healed
		return false
	} else if awaited := c.alarms.firstOf(foreground, endOfTime); awaited.exists() {
		c.skip(awaited.when - c.now)
	} else {
		c.abandon(schedule.Ticking)
	}
	return true
}
