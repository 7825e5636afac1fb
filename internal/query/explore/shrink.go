package explore

import (
	"context"
	"slices"

	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/replay/search"
)

// forcing returns the config that is the usual schedule but for the choices.
func forcing(like schedule.Config, choices []search.Choice) schedule.Config {
	like.Plan = search.Plan{Forced: choices}
	return like
}

// choices returns the departures that a trial really made.
func (t *trial) choices() (choices []search.Choice) {
	for _, d := range t.journal.Decisions {
		choices = append(choices, d.Choice)
	}
	return choices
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
			t := &trial{target: like.target, config: like.config}
			t.config.Plan = search.Plan{Hold: site, Skip: skip, Alone: true}
			t.config.MaxDelay = min(t.config.MaxDelay, 2*like.journal.Delay)
			err = s.run(ctx, t)
			if t.done && holds(t) {
				consider(t)
			}
		}
	}
	return best, err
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
				trials = append(trials, &trial{target: first.target, config: forcing(first.config, choices)})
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
	if !try(nil, first.choices()) {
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
			return best, err
		default:
			parts *= 2
		}
	}
	return best, err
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
		trials[i] = &trial{target: b.first.target, config: b.first.config}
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
