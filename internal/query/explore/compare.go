package explore

import (
	"context"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// compare adds the decision at which the failing run parts from a passing one.
// It looks for the latest such decision only while effort lasts.
func (s *explorer) compare(ctx, effort context.Context, f *Finding, failing *openTrial) error {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout/2) // which leaves time to try the replay
	defer cancel()
	// Another failure may only have come first.
	passes := func(t *trial) bool {
		return t.abandoned == "" && !t.overdue && !t.shows(f.Fingerprint) && (!t.fails() || len(failing.findings) > 1 && failing.fails())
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
	without, err := s.runAndOpen(ctx, failing.target, forcing(with.config, choices[:len(choices)-1]))
	if without == nil {
		return err
	}
	defer without.run.Close()
	if passes(without.trial) != withFails { // shrinking was cut short, or there is another failure in the way
		f.blame(with.switchSites()...)
		return nil
	}
	passing, drawn := without, with.journal.Decisions[len(choices)-1].Draw
	if !withFails {
		failing, passing = without, with
	}
	sentence, sites := difference(with, without, withFails)
	if withFails && !drawn {
		closer, err := s.narrow(effort, failing, passes)
		if err != nil {
			return err
		} else if closer != nil {
			defer closer.run.Close()
			// The goroutine that was held may go on to cause the failure anew, and then the edge is at no operation that matters.
			if last := closer.journal.Decisions[len(choices)]; !isRelease(failing.action(last.Passed).kind) {
				sentence, sites = difference(closer, failing, false)
			}
		}
	}
	f.Remarks = append(f.Remarks, "a passing run differs here: "+sentence)
	consequence, turned := explainDivergence(failing, passing)
	if consequence != "" && !drawn { // the sentence tells of a draw's
		f.Remarks = append(f.Remarks, consequence)
	}
	f.blame(slices.Concat(sites[:min(len(sites), 2)], turned[:min(len(turned), 1)], with.switchSites(), sites, turned)...)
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
		t := &trial{target: failing.target, config: config}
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
	closer, err := s.runAndOpen(ctx, failing.target, config)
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
	return s.runAndOpen(ctx, target, forcing(first.config, small.choices()))
}

// blame adds lines that a comparison points to, after the finding's own most guilty ones.
func (f *Finding) blame(sites ...*trace.Site) {
	own := 5
	if f.Kind == findings.Exit { // the trace only guesses why
		own = 3
	}
	var added []string
	for _, site := range sites {
		if site != nil && isUsersLine(site) {
			added = append(added, history.Position(site))
		}
	}
	f.Positions = merge(f.Positions[:min(len(f.Positions), own)], added, f.Positions)
}

// isUsersLine reports whether a site's position is in the user's code.
func isUsersLine(site *trace.Site) bool {
	return site.Line != 0 && (!site.Library || site.Inner != nil)
}

// merge returns as many distinct positions as a finding may blame.
func merge(lists ...[]string) []string {
	const most = 8
	merged := []string{}
	for _, position := range slices.Concat(lists...) {
		if len(merged) < most && !slices.Contains(merged, position) {
			merged = append(merged, position)
		}
	}
	return merged
}
