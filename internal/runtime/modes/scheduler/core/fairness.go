package core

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
func (s *Scheduler) gather(previous *Goroutine) (final *Goroutine, usual int) {
	s.sortArrivals()
	var starved *Goroutine
	working := false
	for _, g := range s.ready {
		switch {
		case g.final && final == nil:
			final = g
		case g.final:
		case starved == nil && s.step-g.since > s.starvation+10*len(s.ready):
			starved, s.starvation = g, max(s.starvation*3/4, leastStarvation)
			s.search.Favor(g.id)
		default:
			working = working || g.idleness < polling
		}
	}
	s.eligible, s.candidates, s.sites = s.eligible[:0], s.candidates[:0], s.sites[:0]
	for _, g := range s.ready {
		if g.final || starved != nil && g != starved || starved == nil && working && g.idleness >= polling {
			continue
		}
		if len(s.eligible) > 0 {
			if !working { // those that poll take turns
				break
			}
			if s.eligible[usual] != previous && (g == previous || g.passedAt < s.eligible[usual].passedAt) {
				usual = len(s.eligible)
			}
		}
		s.eligible = append(s.eligible, g)
	}
	usual = s.dropMiddle(usual)
	for _, g := range s.eligible {
		s.candidates = append(s.candidates, s.candidate(g))
	}
	s.spin++
	if working || starved != nil && starved.idleness < polling || len(s.eligible) == 0 {
		s.spin = 0
	}
	return final, usual
}

// sortArrivals orders by number the goroutines that one step has woken, since Go chose the order in which they came.
//
//go:norace
func (s *Scheduler) sortArrivals() {
	for i, g := range s.ready {
		if g.since >= 0 {
			continue
		}
		g.since = s.step
		for ; i > 0 && s.ready[i-1].since == s.step && s.ready[i-1].number > g.number; i-- {
			s.ready[i], s.ready[i-1] = s.ready[i-1], g
		}
	}
}

// dropMiddle shortens a long list of eligible goroutines, and returns the new index of the usual one.
//
//go:norace
func (s *Scheduler) dropMiddle(usual int) int {
	extra := len(s.eligible) - 2*queueEnd - 1
	if extra <= 0 {
		return usual
	}
	kept := min(max(usual, queueEnd), queueEnd+extra) // of the middle
	s.eligible[queueEnd] = s.eligible[kept]
	race.Copy(s.eligible[queueEnd+1:], s.eligible[queueEnd+1+extra:])
	s.eligible = s.eligible[:2*queueEnd+1]
	return usual - (kept - queueEnd)
}

//go:norace
func (s *Scheduler) candidate(g *Goroutine) search.Candidate {
	c, first := search.Candidate{ID: g.id, Count: g.turns}, len(s.sites)
	for i := range g.options {
		if s.order.Hold != 0 {
			s.sites = append(s.sites, s.cachedSiteKey(g.options[i].Site))
		}
		if o := g.options[i].Object; o != nil && c.Object == 0 {
			c.Object = o.Number
		}
	}
	c.Sites = s.sites[first:]
	return c
}
