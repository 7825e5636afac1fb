package scheduler

import (
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/replay/search"
)

const (
	// The more often goroutines starve, the sooner they are served, so that a busy loop does not make a schedule long.
	firstStarvation, leastStarvation = 4000, 100
	// Of a long queue, only the usual goroutine and so many at either end are eligible.
	queueEnd = 16
)

// gather lists the eligible goroutines. It returns the index of the usual one, and any that waits to end the program.
//
// The usual one is that which ran last, or else the first of those that were passed over longest ago.
// Whatever the search chooses, the schedule is fair: a goroutine that polls gives way to all that do not, and none waits for ever.
//
//go:norace
func (c *core) gather(previous *scheduled) (final *scheduled, usual int) {
	c.sortArrivals()
	var starved *scheduled
	working := false
	for _, g := range c.ready {
		switch {
		case g.final && final == nil:
			final = g
		case g.final:
		case starved == nil && c.step-g.since > c.starvation+c.unfair+10*len(c.ready):
			starved, c.starvation, c.unfair = g, max(c.starvation*3/4, leastStarvation), 0
			c.search.Favor(g.id)
		default:
			working = working || !g.polls()
		}
	}
	c.eligible, c.candidates, c.sites = c.eligible[:0], c.candidates[:0], c.sites[:0]
	for _, g := range c.ready {
		if g.final || starved != nil && g != starved || starved == nil && working && g.polls() {
			continue
		}
		if len(c.eligible) > 0 {
			if !working { // those that poll take turns
				break
			}
			if c.eligible[usual] != previous && (g == previous || g.passedAt < c.eligible[usual].passedAt) {
				usual = len(c.eligible)
			}
		}
		c.eligible = append(c.eligible, g)
	}
	usual = c.dropMiddle(usual)
	for _, g := range c.eligible {
		c.candidates = append(c.candidates, c.candidate(g))
	}
	c.spin++
	if working || starved != nil && !starved.polls() || len(c.eligible) == 0 {
		c.spin = 0
	}
	return final, usual
}

// sortArrivals orders by number the goroutines that one step has woken, since Go chose the order in which they came.
//
//go:norace
func (c *core) sortArrivals() {
	for i, g := range c.ready {
		if g.since >= 0 {
			continue
		}
		g.since = c.step
		for ; i > 0 && c.ready[i-1].since == c.step && c.ready[i-1].number > g.number; i-- {
			c.ready[i], c.ready[i-1] = c.ready[i-1], g
		}
	}
}

// dropMiddle shortens a long list of eligible goroutines, and returns the new index of the usual one.
//
//go:norace
func (c *core) dropMiddle(usual int) int {
	extra := len(c.eligible) - 2*queueEnd - 1
	if extra <= 0 {
		return usual
	}
	kept := min(max(usual, queueEnd), queueEnd+extra) // of the middle
	c.eligible[queueEnd] = c.eligible[kept]
	race.Copy(c.eligible[queueEnd+1:], c.eligible[queueEnd+1+extra:])
	c.eligible = c.eligible[:2*queueEnd+1]
	return usual - (kept - queueEnd)
}

//go:norace
func (c *core) candidate(g *scheduled) search.Candidate {
	candidate, first := search.Candidate{ID: g.id, Count: g.turns}, len(c.sites)
	for i := range g.options {
		if c.config.NeedsSites() {
			c.sites = append(c.sites, c.cachedSiteKey(g.options[i].Site))
		}
		if o := g.options[i].Object; o != nil && candidate.Object == 0 {
			candidate.Object = o.Number
		}
	}
	candidate.Sites = c.sites[first:]
	return candidate
}
