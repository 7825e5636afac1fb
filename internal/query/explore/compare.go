package explore

import (
	"context"
	"slices"

	"github.com/ddgen/ddgen/internal/base/schedule"
)

// compare adds the decision at which the failing run parts from a passing one.
// It looks for the latest such decision only while effort lasts.
func (s *explorer) compare(ctx, effort context.Context, f *Finding, kept *openTrial) error {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout/2) // which leaves time to try the replay
	defer cancel()
	failing, passing := kept, (*openTrial)(nil)
	defer func() { f.mentionPanics(kept, passing) }() // which needs only the passing run's journal
	// Another failure may only have come first.
	passes := func(t *trial) bool {
		return (t.abandoned == "" || t.isCutOff()) && !t.isInconclusive() && !t.shows(f.Fingerprint) && (!t.fails() || len(failing.findings) > 1 && failing.fails())
	}
	// Of the two runs, one has a last choice more than the other.
	with, withFails := failing, len(failing.journal.Decisions) > 0
	if !withFails {
		var err error
		with, err = s.nearestPass(ctx, f, failing.target, failing.config, passes)
		if with == nil {
			return err
		}
		defer with.run.Close()
	}
	choices := with.choices()
	without, err := s.runAndOpen(ctx, with.like(forcing(with.config, choices[:len(choices)-1])))
	if without == nil {
		return err
	}
	defer without.run.Close()
	if passes(without.trial) != withFails { // shrinking was cut short, or there is another failure in the way
		f.blame(with.switchSites()...)
		return nil
	}
	passing = without
	last := with.journal.Decisions[len(choices)-1]
	drawn := last.Draw
	if !withFails {
		failing, passing = without, with
	}
	parted := difference(with, without, withFails)
	if withFails && !drawn {
		closer, err := s.narrow(effort, failing, passes)
		if err != nil {
			return err
		} else if closer != nil {
			defer closer.run.Close()
			// The goroutine that was held may go on to cause the failure anew, and then the edge is at no operation that matters.
			if !isRelease(failing.action(closer.journal.Decisions[len(choices)].Passed).kind) {
				parted = difference(closer, failing, false)
			}
		}
	}
	f.Remarks = append(f.Remarks, "a passing run differs here: "+parted.sentence)
	consequence, turned := explainDivergence(failing, passing)
	if consequence != "" && (!drawn || last.Fault != 0) { // the sentence tells of a draw's
		f.Remarks = append(f.Remarks, consequence)
	}
	f.blame(slices.Concat(parted.sites[:min(len(parted.sites), 2)], turned[:min(len(turned), 1)], with.switchSites(), parted.sites, turned)...)
	f.blameDecision(kept, parted)
	return nil
}

// narrow returns the passing run that keeps to a failing one for longest after its last switch, or nil.
// There the goroutine that was held goes on just before the operation that does the harm.
func (s *explorer) narrow(ctx context.Context, failing *openTrial, passes func(*trial) bool) (*openTrial, error) {
	choices := failing.choices()
	config := forcing(failing.config, choices)
	config.After = choices[len(choices)-1].Point
	good, bad := 0, 0 // windows
	for bad != good+1 {
		config.Window = (good + bad) / 2
		if bad == 0 {
			config.Window = 2*good + 1
		}
		t := failing.like(config)
		if err := s.run(ctx, t); err != nil || !t.done {
			return nil, err
		}
		if passes(t) && len(t.journal.Decisions) == len(choices)+1 {
			good = config.Window
		} else {
			bad = config.Window
		}
	}
	config.Window = good
	if good == 0 {
		return nil, nil
	}
	closer, err := s.runAndOpen(ctx, failing.like(config))
	if closer != nil && (!passes(closer.trial) || len(closer.journal.Decisions) != len(choices)+1) {
		return nil, closer.run.Close()
	}
	return closer, err
}

// nearestPass returns a run that passes with few choices, for a bug that needs none. If there is none it says why in f.
func (s *explorer) nearestPass(ctx context.Context, f *Finding, target *Target, quick schedule.Config, passes func(*trial) bool) (*openTrial, error) {
	i := slices.IndexFunc(target.outcomes, func(o outcome) bool { return !o.fails && !slices.Contains(o.fingerprints, f.Fingerprint) })
	if i < 0 {
		if target.runs > 1 && f.Schedules >= target.runs {
			f.Remarks = append(f.Remarks, "every schedule that was tried shows it")
		}
		return nil, nil
	}
	first := &trial{target: target, config: target.outcomes[i].config}
	if f.Kind == Race && first.config.Race != quick.Race { // only the detector could have shown it
		return nil, nil
	}
	if err := s.run(ctx, first); err != nil || !first.done {
		return nil, err
	}
	small, err := s.shrink(ctx, first, passes)
	if small == nil {
		return nil, err
	}
	if len(small.journal.Decisions) == 0 {
		if first.config.Values != quick.Values && len(quick.Secrets) == 0 {
			f.Remarks = append(f.Remarks, "it depends on the program's random numbers: the same schedule passes with others")
		}
		return nil, nil
	}
	return s.runAndOpen(ctx, first.like(forcing(first.config, small.choices())))
}
