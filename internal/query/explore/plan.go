package explore

import (
	"cmp"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/replay/search"
)

// Which schedules are tried depends only on the seed and on what earlier batches showed.

const (
	// Most schedules are given up early, and those that matter are run again thoroughly.
	maxSteps, thoroughSteps = 500_000, 2_000_000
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
		config.MaxSteps = thoroughSteps // nothing is known yet of how long it is
		if s.Near != nil {
			config = s.near(target, 0)
		}
		trials = append(trials, &trial{target: target, config: config})
	}
	if len(trials) > 0 {
		return trials
	}
	// Targets get equal shares of the work, so that a long test does not starve the short ones.
	plans := map[*Target]*planned{}
	for _, target := range s.targets {
		plans[target] = new(planned)
	}
	open := slices.DeleteFunc(slices.Clone(s.targets), func(t *Target) bool { return t.settled || t.slow >= maxSlow })
	for work := 0; len(trials) < size && len(open) > 0 && (work < 2*abandonCost || len(trials) < 4); {
		target := slices.MinFunc(open, func(a, b *Target) int { return cmp.Compare(a.cost+plans[a].cost, b.cost+plans[b].cost) })
		work -= plans[target].cost
		trials = append(trials, s.nextOf(target, plans[target]))
		work += plans[target].cost
	}
	return trials
}

func (s *explorer) joinParallelTests() {
	s.joined = true
	for i, target := range s.targets {
		if target.isSubtest { // those come last
			break
		} else if i == 0 || target.program.Path != s.targets[i-1].program.Path {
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
		RealSockets: target.realSockets,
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
	c.MaxSteps = max(c.MaxSteps, min(thoroughSteps, 4*target.length))
	return c
}

func thoroughly(c schedule.Config) schedule.Config {
	c.MaxSteps, c.MaxSpin = thoroughSteps, thoroughSpin
	return c
}

// vary draws a schedule of about so many steps at most, or if that is 0 a whole one.
func (s *explorer) vary(target *Target, horizon int) schedule.Config {
	if s.Near != nil && s.random.IntN(4) != 0 {
		return s.near(target, pick(s.random, 0.01, 0.05, 0.2))
	}
	c := s.usual(target)
	c.Seed, c.Values, c.Fine = s.random.Uint64(), s.random.Uint64(), s.random.IntN(4) == 0
	// Most schedules allow little delay, so that the findings which need little come first.
	c.MaxDelay = pick(s.random, 0, s.MaxDelay/100, s.MaxDelay/20, s.MaxDelay/4, s.MaxDelay)
	c.Scope = target.orderings.scope(s.random)
	length := max(target.orderings.steps[c.Scope], 4)
	if horizon > 0 {
		c.MaxSteps, length = horizon, horizon/4
	} else if target.length > maxSpin && s.random.IntN(2) == 0 { // a goroutine may come only when another's long loop is over
		c.Unfair = target.length
	}
	s.drawStrategy().plan(s, &c, target, length)
	s.disturb(&c, target)
	return c
}

// nextOf plans a schedule of a target that has had its first, and adds it to those that are planned.
func (s *explorer) nextOf(target *Target, planned *planned) *trial {
	t := &trial{target: target, brief: s.Near == nil && target.nextIsBrief(planned.cost, planned.briefCost)}
	cost := (target.cost - target.briefs.cost) / max(target.runs-target.briefs.runs, 1)
	switch promising := &target.briefs.promising; {
	case t.brief:
		t.config = s.vary(target, between(s.random, 200, longTarget/4))
		cost = startCost + t.config.MaxSteps
		planned.briefCost += cost
	case len(*promising) > 0:
		t.config, *promising = (*promising)[0], (*promising)[1:]
		t.config.MaxSteps = s.usual(target).MaxSteps
	case target.runs+planned.runs == 1 && target.racePath != "" && s.Near == nil && target.length <= longTarget:
		t.config = s.usual(target)
	default:
		t.config = s.vary(target, 0)
	}
	// The second schedule is the first with the race detector, so that a short search has one too.
	t.config.Race = target.racePath != "" && ((target.runs+planned.runs)%raceShare == 1 || s.Near != nil && s.Near.Race)
	planned.runs, planned.cost = planned.runs+1, planned.cost+cost
	return t
}

// planned counts the schedules of a target that are in the batch so far.
type planned struct{ runs, cost, briefCost int }

// near returns the saved failure's schedule, disturbed at the rate noise.
func (s *explorer) near(target *Target, noise float64) schedule.Config {
	c := s.usual(target)
	if noise == 0 {
		same := s.Near.Config
		same.MaxDelay, same.Race = c.MaxDelay, same.Race && target.racePath != ""
		return same
	}
	c.Values, c.Fine, c.Forced, c.Secrets = s.Near.Values, s.Near.Fine, s.Near.Forced, s.Near.Secrets
	c.Scope, c.Seed, c.Noise = s.Near.Scope, s.random.Uint64(), noise
	if s.Faults != 0 && s.random.IntN(2) == 0 { // a fix moves the points of faults too
		c.Faults, c.FaultRate = s.Near.faults(), 2/float64(max(target.transfers, 1))
	}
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
	target.race = target.race || t.summary.race
	target.cost += t.cost()
	target.orderings.add(t.summary)
	target.orderings.addConflicts(t)
	target.realSockets, target.fixedPort = target.realSockets || t.config.RealSockets, target.fixedPort || marks[schedule.FixedPort]
	target.parallel = target.parallel || t.summary.parallel > 0 && target.test != ""
	if marks[schedule.Uncontrolled] || marks[schedule.SkippedEarly] || t.abandoned == timedOut { // then steps are no measure, and the seed does not decide all anyway
		target.cost += int(t.took / time.Microsecond / 4)
	}
	if t.isCutOff() {
		target.briefs.add(t)
		return
	} else if t.abandoned != "" {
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
	if (!t.outlasts() || !t.fails()) && !slices.ContainsFunc(t.journal.Decisions, isFailure) {
		target.length, target.transfers = max(target.length, t.summary.events), max(target.transfers, t.summary.transfers)
		if !t.config.Race {
			target.longest = max(target.longest, t.took)
		}
		for scope, steps := range t.summary.steps {
			target.orderings.steps[scope] = max(target.orderings.steps[scope], steps)
		}
	}
	target.settled = target.runs == 1 && !t.summary.choices && !marks[schedule.SkippedEarly]
	if t.isInconclusive() {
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

// cost returns the work that a trial was, in steps.
func (t *trial) cost() int { return startCost + t.summary.events }

// passed takes in a schedule that ended without a failure.
func (t *Target) passed(pass *trial) {
	t.passes++
	if !slices.ContainsFunc(pass.journal.Decisions, isFailure) {
		t.reached = max(t.reached, pass.journal.Reached)
	}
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
