package explore

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/replay/search"
)

// A strategy is a way to fill in the plan of a config, which has its scope. length is how many steps the schedule is likely to have.
type strategy struct {
	name  string
	share int
	plan  func(s *explorer, c *schedule.Config, target *Target, length int)
}

// strategies is the mix. Each finds bugs that the others are slow to; BenchmarkStrategies measures that.
var strategies = []strategy{
	{"walk", 1, (*explorer).walk},
	{"pct", 2, (*explorer).pct},
	{"pos", 2, (*explorer).pos},
	{"sweep", 2, (*explorer).sweep},
	{"reverse", 2, (*explorer).reverse},
	{"hold", 2, (*explorer).holdAnywhere},
	{"focus", 2, (*explorer).focus},
	{"revise", 3, (*explorer).revise},
}

func pick[T any](random *rand.Rand, options ...T) T { return options[random.IntN(len(options))] }

// between returns a number for which each order of magnitude is as likely as another.
func between(random *rand.Rand, least, most int) int {
	return int(float64(least) * math.Pow(float64(max(most, least))/float64(least), random.Float64()))
}

func (s *explorer) drawStrategy() strategy {
	var lots []strategy
	for _, each := range s.strategies {
		lots = append(lots, slices.Repeat([]strategy{each}, each.share)...)
	}
	return pick(s.random, lots...)
}

func (s *explorer) walk(c *schedule.Config, _ *Target, _ int) {
	c.Strategy, c.Noise = search.Walk, pick(s.random, 1, 0.5, 0.1)
}

func (s *explorer) pct(c *schedule.Config, _ *Target, length int) {
	c.Strategy, c.Depth, c.Length = search.PCT, pick(s.random, 1, 2, 2, 3, 3, 4), max(length/pick(s.random, 1, 2, 4), 4)
}

func (s *explorer) pos(c *schedule.Config, _ *Target, _ int) { c.Strategy = search.POS }

// sweep makes one long pause, and little else.
func (s *explorer) sweep(c *schedule.Config, target *Target, length int) {
	next := target.orderings.nextSweep(s.random, c.Scope)
	c.Strategy, c.Noise, c.Fine, c.MaxDelay = search.Walk, 0.1/float64(length), false, pick(s.random, s.MaxDelay/20, s.MaxDelay)
	c.Hold, c.Skip, c.Alone = next.site, next.skip, true
}

// reverse steers for an order of two sites that no schedule has shown.
func (s *explorer) reverse(c *schedule.Config, target *Target, length int) {
	if pair, ok := target.orderings.unseen(s.random, c.Scope); ok {
		s.hold(c, target, pair.second, pair.first)
	} else {
		s.holdAnywhere(c, target, length)
	}
}

// holdAnywhere holds a site that is passed once as often as one that is passed all the time.
func (s *explorer) holdAnywhere(c *schedule.Config, target *Target, _ int) {
	s.hold(c, target, target.orderings.site(s.random, c.Scope), target.orderings.site(s.random, c.Scope))
}

// hold makes a config keep goroutines waiting at one site until another is passed.
func (s *explorer) hold(c *schedule.Config, target *Target, at, until uint64) {
	some := func(site uint64) int { return s.random.IntN(max(target.orderings.visits[site].all, 1)) }
	c.Strategy, c.Noise = pick(s.random, search.POS, search.Walk, search.Walk), pick(s.random, 0.1, 2/float64(max(target.orderings.steps[c.Scope], 4)))
	c.Hold, c.Until, c.Skip = at, until, pick(s.random, 0, 0, some(at))
	c.Wait, c.Alone = pick(s.random, 0, some(until)), s.random.IntN(3) > 0
	c.MaxDelay = pick(s.random, s.MaxDelay/20, s.MaxDelay)
}

// focus spends all its switches on the rarer sites at which goroutines conflict.
func (s *explorer) focus(c *schedule.Config, target *Target, length int) {
	c.Strategy, c.Focus, c.Fine = search.Focus, target.orderings.rareConflicts(s.random, c.Scope), false
	c.Length = between(s.random, 8, 4*length)
}

// revise takes up a schedule in focus that has shown a new pair of conflicting operations, and draws some of its pauses again.
func (s *explorer) revise(c *schedule.Config, target *Target, length int) {
	lead := target.orderings.nextLead(s.random)
	if lead == nil {
		s.focus(c, target, length)
		return
	}
	c.Plan, c.Scope, c.Values, c.Fine, c.MaxDelay = lead.Plan, lead.Scope, lead.Values, lead.Fine, lead.MaxDelay
	c.Faults = 0 // they are drawn afresh
	c.Revisions, c.Noise = append(slices.Clip(c.Revisions), s.random.Uint64()), revisedShare
	c.Focus = merged(c.Focus, target.orderings.rareConflicts(s.random, c.Scope)) // with the sites that it may have brought to light
}

const revisedShare = 0.25

func merged(a, b []uint64) []uint64 {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
