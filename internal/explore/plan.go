package explore

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/runtime/schedule"
	"github.com/ddgen/ddgen/replay"
)

// A planner decides which schedules to try. What it decides depends only on the seed and on what earlier batches showed.
type planner struct {
	*search
	random   *rand.Rand
	surveyed int  // targets that have been given their first schedule
	joined   bool // the targets that run parallel tests together have been added
}

func newPlanner(s *search) *planner {
	return &planner{search: s, random: rand.New(rand.NewPCG(s.Seed, 0))}
}

const (
	maxSteps = 500_000
	maxSpin  = 20_000

	// startCost is what starting a process costs, and abandonCost what a schedule that does not end does, in steps.
	startCost, abandonCost = 2000, maxSteps
	// maxSlow is how many schedules of a target may have to be abandoned.
	maxSlow = 12
)

// next plans at most size trials. Each target's first is its usual schedule.
func (p *planner) next(size int) (trials []*trial) {
	if p.surveyed == len(p.targets) && !p.joined && p.Near == nil {
		p.joinParallelTests()
	}
	for ; p.surveyed < len(p.targets) && len(trials) < size; p.surveyed++ {
		target := p.targets[p.surveyed]
		order := p.usual(target)
		if p.Near != nil {
			order = p.near(target, 0)
		}
		trials = append(trials, &trial{target: target, order: order})
	}
	if len(trials) > 0 {
		return trials
	}
	// Targets get equal shares of the work, so that a long test does not starve the short ones.
	planned := map[*Target]int{}
	open := slices.DeleteFunc(slices.Clone(p.targets), func(t *Target) bool { return t.settled || t.slow >= maxSlow })
	for work := 0; len(trials) < size && len(open) > 0 && (work < 2*abandonCost || len(trials) < 4); {
		target := slices.MinFunc(open, func(a, b *Target) int { return cmp.Compare(a.cost+planned[a], b.cost+planned[b]) })
		cost := target.cost / max(target.runs, 1)
		planned[target], work = planned[target]+cost, work+cost
		trials = append(trials, &trial{target: target, order: p.vary(target)})
	}
	return trials
}

func (p *planner) joinParallelTests() {
	p.joined = true
	for i, target := range p.targets {
		if i == 0 || target.program.Path != p.targets[i-1].program.Path {
			if all := together(target, p.targets); all != nil {
				p.targets = append(p.targets, all)
			}
		}
	}
}

func (p *planner) usual(target *Target) schedule.Order {
	return schedule.Order{
		Target: target.Name, Values: p.Seed, Start: p.start.UnixNano(),
		MaxDelay: p.MaxDelay, MaxSteps: maxSteps, MaxSpin: maxSpin, Patient: target.patient,
	}
}

func pick[T any](random *rand.Rand, options ...T) T { return options[random.IntN(len(options))] }

// vary draws a schedule from a mix of strategies, since each finds bugs that the others are slow to.
func (p *planner) vary(target *Target) schedule.Order {
	if p.Near != nil && p.random.IntN(4) != 0 {
		return p.near(target, pick(p.random, 0.01, 0.05, 0.2))
	}
	o := p.usual(target)
	o.Seed, o.Values, o.Fine = p.random.Uint64(), p.random.Uint64(), p.random.IntN(4) == 0
	// Most schedules allow little delay, so that the findings which need little come first.
	o.MaxDelay = pick(p.random, 0, p.MaxDelay/100, p.MaxDelay/20, p.MaxDelay/4, p.MaxDelay)
	switch p.random.IntN(8) {
	case 0, 1:
		o.Strategy, o.Noise = replay.Walk, pick(p.random, 1, 0.5, 0.1, 0.02)
	case 2, 3, 4:
		o.Strategy, o.Depth, o.Length = replay.PCT, pick(p.random, 1, 2, 2, 3, 3, 4), max(target.length/pick(p.random, 1, 2, 4), 4)
	case 5:
		o.Strategy = replay.POS
	default:
		o.Strategy, o.Noise = pick(p.random, replay.POS, replay.Walk), 0.05
		if pair, ok := target.orderings.unseen(p.random); ok {
			o.Hold, o.Until, o.Skip = pair.second, pair.first, pick(p.random, 0, 0, 1, p.random.IntN(8))
			o.MaxDelay = pick(p.random, p.MaxDelay/20, p.MaxDelay)
		}
	}
	return o
}

// near returns the saved failure's schedule, disturbed at the rate noise.
func (p *planner) near(target *Target, noise float64) schedule.Order {
	o := *p.Near
	o.Start, o.MaxDelay, o.Patient = p.start.UnixNano(), max(o.MaxDelay, p.MaxDelay), target.patient
	o.MaxSteps, o.MaxSpin = maxSteps, maxSpin
	if noise == 0 {
		return o
	}
	o.Seed, o.Noise = p.random.Uint64(), max(o.Noise, noise)
	o.Forced = slices.DeleteFunc(slices.Clone(o.Forced), func(replay.Choice) bool { return p.random.Float64() < noise })
	return o
}

func (p *planner) learn(t *trial) {
	target := t.target
	target.runs++
	target.cost += startCost + t.shape.events
	target.orderings.add(t.shape.pairs)
	target.parallel = target.parallel || t.shape.parallel && target.test != ""
	if t.abandoned != "" {
		target.cost += abandonCost
		target.slow++
		return
	}
	target.length, target.longest = max(target.length, t.shape.events), max(target.longest, t.took)
	target.settled = target.runs == 1 && !t.shape.choices
	if target.patient {
		target.cost += int(t.took / time.Microsecond / 4)
	}
	fingerprints := t.fingerprints()
	if !slices.ContainsFunc(target.outcomes, func(o outcome) bool { return slices.Equal(o.fingerprints, fingerprints) }) {
		target.outcomes = append(target.outcomes, outcome{t.order, fingerprints})
	}
}
