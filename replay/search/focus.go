package search

import (
	"math"
	"slices"

	"github.com/ddgen/ddgen/internal/base/wire"
)

// A pause is the wait of one operation at a site in focus.
type pause struct {
	count uint64 // the candidate's
	until int    // a step
}

// pickInFocus has each operation at a site in focus pause, while all else goes on as usual.
// So busy goroutines use up no switches, and yet get in between the operations that are rare.
func (s *Search) pickInFocus(candidates []Candidate, usual int) int {
	soonest, until, other, timer := -1, 0, -1, -1
	for _, i := range s.free {
		c := candidates[i]
		switch {
		case slices.ContainsFunc(c.Sites, func(site uint64) bool { return s.focus[site] }):
			if end := s.pauseOf(c); soonest < 0 || end < until {
				soonest, until = i, end
			}
		case c.Timer:
			timer = i
		case other < 0 || i == usual:
			other = i
		}
	}
	switch {
	case soonest >= 0 && until <= s.step:
		return soonest
	case other >= 0:
		return other
	case soonest < 0 || timer >= 0 && s.random.IntN(2) == 0:
		return timer
	}
	s.step = until
	return soonest
}

// pauseOf returns the step at which c's pause ends. Each order of magnitude up to the plan's Length is as likely as another.
// The length follows from the operation and not from the steps before it, so a plan with one more revision keeps most.
func (s *Search) pauseOf(c Candidate) int {
	if p, ok := s.pauses[c.ID]; ok && p.count == c.Count {
		return p.until
	}
	operation := wire.Mix(c.ID, c.Count)
	random := wire.Mix(s.plan.Seed, operation)
	for _, revision := range s.plan.Revisions {
		if again := wire.Mix(revision, operation); fraction(again) < s.plan.Noise {
			random = wire.Mix(again, 1)
		}
	}
	s.pauses[c.ID] = pause{c.Count, s.step + int(math.Pow(float64(s.plan.Length), fraction(random))) - 1}
	return s.pauses[c.ID].until
}
