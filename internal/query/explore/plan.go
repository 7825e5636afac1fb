package explore

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/replay/search"
)

// Which schedules are tried depends only on the seed and on what earlier batches showed.

const (
	// Most schedules are given up early, and those that matter are run again thoroughly.
	maxSteps, thoroughSteps = 500_000, 1_000_000
	maxSpin, thoroughSpin   = 4000, 400_000

	// startCost is what starting a process costs, and abandonCost what a schedule that does not end does, in steps.
	startCost, abandonCost = 2000, maxSteps
	// maxSlow is how many schedules of a target may have to be abandoned.
	maxSlow = 12
)

// next plans at most size trials. Each target's first is its usual schedule.
func (s *explorer) next(size int) (trials []*trial) {
	if s.started == len(s.targets) && !s.joined && s.Near == nil {
		s.joinParallelTests()
	}
	for ; s.started < len(s.targets) && len(trials) < size; s.started++ {
		target := s.targets[s.started]
		config := s.usual(target)
		if s.Near != nil {
			config = s.near(target, 0)
		}
		trials = append(trials, &trial{target: target, config: config})
	}
	if len(trials) > 0 {
		return trials
	}
	// Targets get equal shares of the work, so that a long test does not starve the short ones.
	planned := map[*Target]int{}
	open := slices.DeleteFunc(slices.Clone(s.targets), func(t *Target) bool { return t.settled || t.slow >= maxSlow })
	for work := 0; len(trials) < size && len(open) > 0 && (work < 2*abandonCost || len(trials) < 4); {
		target := slices.MinFunc(open, func(a, b *Target) int { return cmp.Compare(a.cost+planned[a], b.cost+planned[b]) })
		cost := target.cost / max(target.runs, 1)
		planned[target], work = planned[target]+cost, work+cost
		trials = append(trials, &trial{target: target, config: s.vary(target)})
	}
	return trials
}

func (s *explorer) joinParallelTests() {
	s.joined = true
	for i, target := range s.targets {
		if i == 0 || target.program.Path != s.targets[i-1].program.Path {
			if all := together(target, s.targets); all != nil {
				s.targets = append(s.targets, all)
			}
		}
	}
}

func (s *explorer) usual(target *Target) schedule.Config {
	c := schedule.Config{
		Target: target.Name, Values: s.Seed, Start: s.start.Truncate(time.Second).UnixNano(),
		MaxDelay: s.MaxDelay, MaxSteps: maxSteps, MaxSpin: maxSpin, Patient: target.patient, Scope: schedule.InOwnCode,
	}
	if target.realTime {
		c = s.byRealClock(target, c)
	}
	switch {
	case target.thorough:
		return thoroughly(c)
	case target.length > 0 && target.endless:
		c.MaxSteps = min(maxSteps, max(2*maxSpin, 30*target.length))
	case target.length > 0:
		c.MaxSteps = min(maxSteps, max(10*maxSpin, 30*target.length))
	}
	return c
}

func thoroughly(c schedule.Config) schedule.Config {
	c.MaxSteps, c.MaxSpin = thoroughSteps, thoroughSpin
	return c
}

func pick[T any](random *rand.Rand, options ...T) T { return options[random.IntN(len(options))] }

// vary draws a schedule from a mix of strategies, since each finds bugs that the others are slow to.
func (s *explorer) vary(target *Target) schedule.Config {
	if s.Near != nil && s.random.IntN(4) != 0 {
		return s.near(target, pick(s.random, 0.01, 0.05, 0.2))
	}
	c := s.usual(target)
	c.Seed, c.Values, c.Fine = s.random.Uint64(), s.random.Uint64(), s.random.IntN(4) == 0
	// Most schedules allow little delay, so that the findings which need little come first.
	c.MaxDelay = pick(s.random, 0, s.MaxDelay/100, s.MaxDelay/20, s.MaxDelay/4, s.MaxDelay)
	c.Scope = target.orderings.scope(s.random)
	length := max(target.orderings.steps[c.Scope], 4)
	switch s.random.IntN(14) {
	case 0:
		c.Strategy, c.Noise = search.Walk, pick(s.random, 1, 0.5, 0.1)
	case 1, 2: // a few switches in all
		c.Strategy, c.Noise = search.Walk, pick(s.random, 2.0, 4, 8)/float64(length)
	case 3, 4, 5:
		c.Strategy, c.Depth, c.Length = search.PCT, pick(s.random, 1, 2, 2, 3, 3, 4), max(length/pick(s.random, 1, 2, 4), 4)
	case 6, 7:
		c.Strategy = search.POS
	case 8, 9: // one long pause, and little else
		next := target.orderings.nextSweep(s.random, c.Scope)
		c.Strategy, c.Noise, c.Fine, c.MaxDelay = search.Walk, 0.1/float64(length), false, pick(s.random, s.MaxDelay/20, s.MaxDelay)
		c.Hold, c.Skip, c.Alone = next.site, next.skip, true
	case 10, 11:
		if pair, ok := target.orderings.unseen(s.random, c.Scope); ok {
			s.hold(&c, target, pair.second, pair.first)
			break
		}
		fallthrough
	default: // a site that is passed once is held as often as one that is passed all the time
		s.hold(&c, target, target.orderings.site(s.random, c.Scope), target.orderings.site(s.random, c.Scope))
	}
	return c
}

// hold makes a config keep goroutines waiting at one site until another is passed.
func (s *explorer) hold(c *schedule.Config, target *Target, at, until uint64) {
	some := func(site uint64) int { return s.random.IntN(max(target.orderings.visits[site].all, 1)) }
	c.Strategy, c.Noise = pick(s.random, search.POS, search.Walk, search.Walk), pick(s.random, 0.1, 2/float64(max(target.orderings.steps[c.Scope], 4)))
	c.Hold, c.Until, c.Skip = at, until, pick(s.random, 0, 0, some(at))
	c.Wait, c.Alone = pick(s.random, 0, some(until)), s.random.IntN(3) > 0
	c.MaxDelay = pick(s.random, s.MaxDelay/20, s.MaxDelay)
}

// near returns the saved failure's schedule, disturbed at the rate noise.
func (s *explorer) near(target *Target, noise float64) schedule.Config {
	c := s.usual(target)
	if noise == 0 {
		same := s.Near.Config
		same.MaxDelay = c.MaxDelay
		return same
	}
	c.Values, c.Fine, c.Forced, c.Secrets = s.Near.Values, s.Near.Fine, s.Near.Forced, s.Near.Secrets
	c.Scope, c.Seed, c.Noise = s.Near.Scope, s.random.Uint64(), noise
	c.Forced = slices.DeleteFunc(slices.Clone(c.Forced), func(search.Choice) bool { return s.random.Float64() < noise })
	// A fix that adds or drops an operation moves the points of the forced choices, but leaves most sites.
	if len(s.Near.Suspects) > 0 && s.random.IntN(2) == 0 {
		s.hold(&c, target, pick(s.random, s.Near.Suspects...), 0)
	}
	return c
}

// measure adds a trial to what is known of its target.
func (s *explorer) measure(t *trial) {
	target, marks := t.target, t.journal.Marks
	target.runs++
	if target.first == nil {
		target.first, target.packages, target.loops = t, map[string]bool{}, map[string]int{}
	}
	for _, name := range t.packages {
		target.packages[name] = true
	}
	target.race = t.summary.race
	target.cost += startCost + t.summary.events
	target.orderings.add(t.summary)
	target.parallel = target.parallel || t.summary.parallel > 0 && target.test != ""
	if marks[schedule.Uncontrolled] || marks[schedule.SkippedEarly] || t.abandoned == timedOut { // then steps are no measure, and the seed does not decide all anyway
		target.cost += int(t.took / time.Microsecond / 4)
	}
	if t.abandoned != "" {
		if target.length == 0 || t.abandoned == timedOut || t.abandoned == stuck || t.summary.events > maxSteps/2 {
			target.cost += abandonCost
			target.slow++
		}
		return
	}
	if t.config.RealTime > 0 {
		target.realTime = true
	} else if t.config.Patient && (s.Near == nil || target.runs > 1) { // a failure's own schedule is often more patient than it needs to be
		target.patient = true
	}
	if !t.outlasts() || !t.fails() {
		target.length, target.longest = max(target.length, t.summary.events), max(target.longest, t.took)
		for scope, steps := range t.summary.steps {
			target.orderings.steps[scope] = max(target.orderings.steps[scope], steps)
		}
	}
	target.settled = target.runs == 1 && !t.summary.choices && !marks[schedule.SkippedEarly]
	if t.overdue {
		return
	}
	if !t.fails() {
		target.passed(t)
	}
	fingerprints := t.fingerprints()
	if !slices.ContainsFunc(target.outcomes, func(o outcome) bool { return slices.Equal(o.fingerprints, fingerprints) }) {
		target.outcomes = append(target.outcomes, outcome{t.config, fingerprints, t.fails()})
	}
}

// passed takes in a schedule that ended without a failure.
func (t *Target) passed(pass *trial) {
	t.passes++
	t.reached = max(t.reached, pass.journal.Reached)
	t.thorough = t.thorough || pass.config.MaxSpin == thoroughSpin
	if t.runs == 1 || len(pass.findings) == 0 {
		t.skips = max(t.skips, pass.journal.Skipped)
	}
	if pass.journal.Marks[schedule.Unsettled] {
		return
	}
	t.rests++
	for _, start := range pass.loops {
		t.loops[start]++
	}
}
