package explore

import (
	"context"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/replay/search"
)

// forcing returns the config that is the usual schedule but for the choices.
func forcing(like schedule.Config, choices []search.Choice) schedule.Config {
	like.Plan = search.Plan{Forced: choices}
	return like
}

// choices returns the departures that a trial really made.
func (t *trial) choices() []search.Choice { return choicesOf(t.journal.Decisions) }

func choicesOf(decisions []schedule.Decision) (choices []search.Choice) {
	for _, d := range decisions {
		choices = append(choices, d.Choice)
	}
	return choices
}

// failures returns the faults that a trial had, of those that only --faults brings.
func (t *trial) failures() []schedule.Decision {
	return slices.DeleteFunc(slices.Clone(t.journal.Decisions), func(d schedule.Decision) bool { return !isFailure(d) })
}

// like returns a trial of t's target that is as brief as t, under another config.
func (t *trial) like(config schedule.Config) *trial {
	return &trial{target: t.target, config: config, brief: t.brief}
}

// simplify returns a trial that shows a bug with few choices, or nil if forcing its choices does not repeat it.
func (s *explorer) simplify(ctx context.Context, b *bug) (best *trial, err error) {
	holds := func(t *trial) bool { return t.shows(b.finding.Fingerprint) }
	consider := func(t *trial) {
		var small *trial
		small, err = s.shrink(ctx, t, holds)
		if small != nil && (best == nil || compareSimplicity(small, best) < 0) {
			best = small
		}
	}
	consider(b.simplest)
	if err == nil && b.first != b.simplest && (best == nil || len(best.journal.Decisions) > 1) {
		consider(b.first)
	}
	if best == nil {
		return nil, err
	}
	// Choices may each be needed only because of the others. Then holding a goroutine at one of their sites often does as well.
	like := best
	for _, site := range like.suspects() {
		for skip := 0; skip < 3 && err == nil && len(best.journal.Decisions) > 1; skip++ {
			t := like.like(like.config)
			t.config.Plan = search.Plan{Hold: site, Skip: skip, Alone: true}
			t.config.MaxDelay = min(t.config.MaxDelay, 2*like.journal.Delay)
			err = s.run(ctx, t)
			if t.done && holds(t) {
				consider(t)
			}
		}
	}
	if err != nil {
		return best, err
	}
	return s.holdAfterRelease(ctx, best, holds)
}

// holdAfterRelease returns a trial that holds a goroutine at its next operation, where t only holds it at an unlock, or else t.
// The unlock does no harm, so a report that names what follows tells more.
func (s *explorer) holdAfterRelease(ctx context.Context, t *trial, holds func(*trial) bool) (*trial, error) {
	if len(t.journal.Decisions) != 1 || !strings.Contains(t.journal.Decisions[0].Passed.Location().Source, "Unlock(") {
		return t, nil
	}
	opened, err := s.runAndOpen(ctx, t.like(t.config))
	if opened == nil {
		return t, err
	}
	defer opened.run.Close()
	passed := t.journal.Decisions[0].Passed
	process := opened.run.Processes[0]
	cursor := process.Trace.Cursor(passed.Goroutine)
	next := cursor.Next()
	for next != nil && (next.Seq <= passed.Seq || !next.Kind.IsEvent() || isRelease(next.Kind)) {
		next = cursor.Next()
	}
	if next == nil {
		return t, nil
	}
	later := t.like(t.config)
	later.config.Plan = search.Plan{Hold: schedule.SiteKey(*process.SiteNumbered(next.Site)), Alone: true}
	if err := s.run(ctx, later); err != nil || !later.done || !holds(later) {
		return t, err
	}
	small, err := s.shrink(ctx, later, holds)
	if small == nil || compareSimplicity(small, t) > 0 {
		return t, err
	}
	return small, err
}

// suspects returns the last few sites at which a trial held goroutines.
func (t *trial) suspects() (sites []uint64) {
	for _, d := range slices.Backward(t.journal.Decisions) {
		if site := schedule.SiteKey(d.Passed.Location()); !d.Draw && len(sites) < 6 && !slices.Contains(sites, site) {
			sites = append(sites, site)
		}
	}
	return sites
}

// shrink returns a trial with few choices for which holds is still true, by
// delta debugging (Zeller and Hildebrandt, 2002). If ctx does not end first, no
// single choice can be dropped from it. The result is nil if forcing first's choices does not repeat it.
func (s *explorer) shrink(ctx context.Context, first *trial, holds func(*trial) bool) (best *trial, err error) {
	// try runs the candidates side by side, and adopts the first that holds.
	try := func(candidates ...[]search.Choice) bool {
		for some := range slices.Chunk(candidates, s.Jobs) {
			var trials []*trial
			for _, choices := range some {
				trials = append(trials, first.like(forcing(first.config, choices)))
			}
			err = s.runAll(ctx, trials, nil)
			if err != nil {
				return false
			}
			for _, t := range trials {
				if t.done && holds(t) && (best == nil || len(t.journal.Decisions) < len(best.journal.Decisions)) {
					best = t
					return true
				}
			}
		}
		return false
	}
	var onlyFaults []search.Choice // which are often all that it takes
	for _, d := range first.journal.Decisions {
		if d.Fault != 0 {
			onlyFaults = append(onlyFaults, d.Choice)
		}
	}
	if !try(slices.CompactFunc([][]search.Choice{nil, onlyFaults, first.choices()}, slices.Equal)...) {
		return nil, err
	}
	for parts := 2; err == nil && ctx.Err() == nil && len(best.journal.Decisions) > 1; {
		choices := best.choices()
		parts = min(parts, len(choices))
		var remainders [][]search.Choice
		for i := 0; i < parts && parts > 2 && parts <= 8; i++ { // each part alone
			remainders = append(remainders, choices[i*len(choices)/parts:(i+1)*len(choices)/parts])
		}
		for i := parts - 1; i >= 0; i-- { // later choices first, as dropping them disturbs least
			remainders = append(remainders, slices.Concat(choices[:i*len(choices)/parts], choices[(i+1)*len(choices)/parts:]))
		}
		switch {
		case try(remainders...):
			parts = max(parts-1, 2)
		case parts == len(choices):
			if !try(shortcuts(best.journal.Decisions)...) {
				return best, err
			}
		default:
			parts *= 2
		}
	}
	return best, err
}

// shortcuts returns the ways to go from a switch straight to the goroutine of one of the next few.
// Those between may only have run goroutines that have no part in the failure, yet each was needed to get to the next.
func shortcuts(decisions []schedule.Decision) (all [][]search.Choice) {
	const farthest = 3
	for skipped := 1; skipped <= farthest; skipped++ {
		for from, to := 0, skipped; to < len(decisions); from, to = from+1, to+1 {
			if !decisions[from].Draw && !decisions[to].Draw {
				direct := search.Choice{Point: decisions[from].Point, Value: decisions[to].Value}
				all = append(all, slices.Concat(choicesOf(decisions[:from]), []search.Choice{direct}, choicesOf(decisions[to+1:])))
			}
		}
	}
	return all
}

// Every run of a search gets fresh bytes from crypto/rand, since programs store what they make of them.
// Only a failure that needs certain bytes is given them again.

// freshTries is how often a failure must come with fresh bytes to be taken not to depend on them.
const freshTries = 8

// needsSecrets reports whether a bug depends on what crypto/rand returned.
func (s *explorer) needsSecrets(ctx context.Context, b *bug) (bool, error) {
	if len(b.first.journal.Secrets) == 0 {
		return false, nil
	}
	if len(b.confirmed.config.Secrets) > 0 {
		return true, nil
	}
	trials := make([]*trial, freshTries)
	for i := range trials {
		trials[i] = b.first.like(b.first.config)
	}
	err := s.runAll(ctx, trials, nil)
	return slices.ContainsFunc(trials, func(t *trial) bool { return t.done && !t.shows(b.finding.Fingerprint) }), err
}

// withOwnSecrets returns a copy of the trial whose config has the bytes that it read.
func (t *trial) withOwnSecrets() *trial {
	same := *t
	same.config.Secrets = t.journal.Secrets
	return &same
}
