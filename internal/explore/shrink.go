package explore

import (
	"context"
	"slices"

	"github.com/ddgen/ddgen/internal/runtime/schedule"
	"github.com/ddgen/ddgen/replay"
)

// forcing returns the order that is the usual schedule but for the choices.
func forcing(like schedule.Order, choices []replay.Choice) schedule.Order {
	like.Plan = replay.Plan{Forced: choices}
	return like
}

// choices returns the departures that a trial really made.
func (t *trial) choices() (choices []replay.Choice) {
	for _, d := range t.journal.Decisions {
		choices = append(choices, d.Choice)
	}
	return choices
}

// shrink returns a trial with few choices for which holds is still true, by
// delta debugging (Zeller and Hildebrandt, 2002). If ctx does not end first, no
// single choice can be dropped from it. The result is nil if forcing first's choices does not repeat it.
func (s *search) shrink(ctx context.Context, first *trial, order schedule.Order, holds func(*trial) bool) (best *trial, err error) {
	// try runs the candidates side by side, and adopts the first that holds.
	try := func(candidates ...[]replay.Choice) bool {
		for some := range slices.Chunk(candidates, s.Jobs) {
			var trials []*trial
			for _, choices := range some {
				trials = append(trials, &trial{target: first.target, order: forcing(order, choices)})
			}
			if err = s.runAll(ctx, trials, nil); err != nil {
				return false
			}
			for _, t := range trials {
				if t.done && holds(t) {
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
		var remainders [][]replay.Choice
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
