package explore

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/base/schedule"
)

// A bug is a distinct failure.
type bug struct {
	finding   findings.Finding
	target    *Target // in which it was first seen
	first     *trial  // the earliest that showed it and held up
	confirmed *trial  // the one that showed it again, whose run is in the search's folder
	simplest  *trial  // of the same target
	sighting  *trial  // one that showed it and did not hold up, whose run is in the search's folder
	schedule  int     // in which it was first seen, from 1
	count     int     // of schedules that showed it
	dismissed int     // times that it could not be reproduced
	explained int     // those of them for which a short cut is to blame
	unwaited  *Target // in which it came again only with a wait for a child left out
}

// maxDismissals keeps a failure that never holds up from using up the budget.
// Patient schedules get as many again, so that false failures of a test do not hide its true one.
const maxDismissals = 4

// learn takes in a batch's results, in the order in which they were planned.
func (s *explorer) learn(ctx context.Context, trials []*trial) error {
	trials = slices.DeleteFunc(trials, func(t *trial) bool { return !t.done })
	for _, t := range trials {
		defer t.discard()
		if t.target.runs == 0 {
			if err := s.trySockets(ctx, t); err != nil {
				return err
			}
		}
		s.measure(t)
		if t.target.runs == 1 && s.Near == nil {
			s.addSubtests(t)
		}
		s.tally.add(t)
		t.rehearsed = map[string]*trial{}
	}
	if err := s.rehearse(ctx, trials); err != nil {
		return err
	}
	for _, t := range trials {
		s.runs++
		for _, f := range t.findings {
			if slices.Contains(s.Ignore, f.Kind) || t.target.realTime && t.mayBeMisled() {
				continue
			}
			b := s.seen[f.Fingerprint]
			if b == nil {
				b = new(bug)
				s.seen[f.Fingerprint], s.bugs = b, append(s.bugs, b)
			}
			if b.count == 0 {
				b.finding, b.target, b.schedule = f, t.target, s.runs
			}
			b.count++
			switch {
			case b.confirmed != nil:
				if t.target == b.first.target && t.config.Race == b.first.config.Race && compareSimplicity(t, b.simplest) < 0 {
					b.simplest = t
				}
			case b.unwaited == t.target && t.target.passes == 0: // another try would take as long, and tell no more
			case b.dismissed < maxDismissals || t.config.Patient && b.dismissed < 2*maxDismissals:
				if err := s.confirm(ctx, b, t); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// compareSimplicity puts schedules that need no delay first, then those with few faults, and then those with few switches.
func compareSimplicity(a, b *trial) int {
	return cmp.Or(cmp.Compare(min(a.journal.Delay, 1), min(b.journal.Delay, 1)), cmp.Compare(len(a.failures()), len(b.failures())),
		cmp.Compare(len(a.journal.Decisions), len(b.journal.Decisions)), cmp.Compare(a.journal.Delay, b.journal.Delay))
}

// confirm runs a failing schedule again, alone, and without the short cuts that could have caused the failure.
func (s *explorer) confirm(ctx context.Context, b *bug, seen *trial) error {
	first, err := s.withoutRace(ctx, b, seen)
	if err != nil {
		return err
	}
	if s.Accepted[b.finding.Fingerprint] {
		b.first, b.simplest, b.confirmed = first, first, first
		first.target.endless = first.target.endless || first.abandoned != ""
		return nil
	}
	target, again := first.target, first.rehearsed[b.finding.Fingerprint]
	if again != nil { // that was not alone, but by the real clock
		alone := first.like(first.config)
		err = s.run(ctx, alone)
		if !alone.shows(b.finding.Fingerprint) {
			again = nil
		}
	}
	if again == nil && err == nil {
		again, err = s.repeat(ctx, b.finding, first)
	}
	if err != nil || !again.done {
		b.remember(seen)
		return err
	}
	holds := again.shows(b.finding.Fingerprint)
	if holds && again.mayHaveOutrunChild(b.finding.Kind) {
		b.unwaited = target
		_ = os.RemoveAll(again.keep) // or else it goes with the search
		return nil
	}
	if holds && again.abandoned == spun && !again.outlasts() {
		ends, err := s.endsFreely(ctx, target)
		if err != nil || ctx.Err() != nil {
			return err
		}
		holds = !ends
	}
	if holds {
		b.first, b.simplest, b.confirmed = first, first, again
		if len(again.config.Forced) > len(first.config.Forced) {
			forced := *first
			forced.config.Plan = again.config.Plan
			b.first, b.simplest = &forced, &forced
		}
		target.endless = target.endless || again.abandoned != "" && !again.isCutOff()
		return nil
	}
	_ = os.RemoveAll(again.keep) // or else it goes with the search
	if blameShortCut(b, first, again) {
		b.dismissed, b.explained = b.dismissed+1, b.explained+1
		return nil
	}
	if first.mayBeMisled() && again.abandoned == "" {
		// The clock is to blame if the failure does come again without the real one.
		virtual := &trial{target: target, config: first.withOwnSecrets().config}
		if err := s.run(ctx, virtual); err != nil || !virtual.done {
			return err
		}
		if virtual.shows(b.finding.Fingerprint) {
			target.needsRealClock(again)
			b.count--
			return nil
		}
	}
	b.dismissed++
	b.remember(seen)
	return nil
}

// blameShortCut reports whether a short cut in first accounts for a failure that again did not have.
// It keeps the target's later schedules from taking that.
func blameShortCut(b *bug, first, again *trial) bool {
	switch target := first.target; {
	case first.abandoned == spun || first.abandoned == tooLong || first.abandoned == ticking:
		target.thorough = target.thorough || again.abandoned == ""
		return first.config.MaxSpin < thoroughSpin || again.abandoned != ""
	case len(first.loops) > 0 && b.finding.Kind == findings.Leak:
		target.thorough = true
		return true
	case again.journal.Marks[schedule.Uncontrolled] && !first.config.Patient && (first.journal.Marks[schedule.SkippedEarly] || !first.journal.Marks[schedule.Uncontrolled]):
		target.patient = true
		return true
	}
	return false
}

// maxAttempts is how often a schedule is run to reproduce a failure, where the schedule does not decide everything.
const maxAttempts = 3

// strictly returns first's config without the short cuts that could have caused a failure of some kind.
func (s *explorer) strictly(first *trial, kind findings.Kind) schedule.Config {
	config := first.config
	config.Patient = true
	if first.abandoned != "" && !first.isCutOff() || len(first.loops) > 0 && kind == findings.Leak {
		config = thoroughly(config)
	}
	switch {
	case !first.mayBeMisled():
		return config
	case first.abandoned != "":
		return s.byRealClockBriefly(first.target, config)
	}
	return s.byRealClock(first.target, config)
}

// rehearse repeats the new failures of a batch side by side, since by the real clock that is mostly waiting.
// A failure that comes there need only come once more, alone and in virtual time.
func (s *explorer) rehearse(ctx context.Context, trials []*trial) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4 * s.Jobs)
	var mutex sync.Mutex
	taken := map[string]bool{}
	for _, t := range trials {
		for _, f := range t.findings {
			if s.seen[f.Fingerprint] != nil || taken[f.Fingerprint] || s.Accepted[f.Fingerprint] || slices.Contains(s.Ignore, f.Kind) {
				continue
			}
			taken[f.Fingerprint] = true
			if s.Jobs == 1 || !t.mayBeMisled() || t.target.realTime || t.config.Race && f.Kind != Race {
				continue
			}
			group.Go(func() error {
				again, err := s.repeat(ctx, f, t)
				if err == nil && again.shows(f.Fingerprint) {
					mutex.Lock()
					defer mutex.Unlock()
					t.rehearsed[f.Fingerprint] = again
				}
				return err
			})
		}
	}
	return group.Wait()
}

// repeat returns the last of a few attempts to reproduce a finding of first's without short cuts. Its run is kept whole.
func (s *explorer) repeat(ctx context.Context, f findings.Finding, first *trial) (*trial, error) {
	config := s.strictly(first, f.Kind)
	dir, err := os.MkdirTemp(s.scratch, "")
	if err != nil {
		return nil, err
	}
	t := &trial{target: first.target, config: config, timeout: s.Timeout + config.RealTime, keep: dir, whole: true, brief: first.brief}
	if first.abandoned == timedOut || first.abandoned == stuck {
		t.timeout = min(s.Timeout, freeRun+50*t.target.longest) + config.RealTime
	}
	for attempts := 1; ; attempts++ {
		err := s.run(ctx, t)
		if err != nil || !t.done || t.shows(f.Fingerprint) || attempts == maxAttempts {
			return t, err
		}
		// Only uninstrumented code, other random bytes and other readings of the clock can make it come out otherwise.
		switch {
		case len(t.config.Secrets) == 0 && len(first.journal.Secrets) > 0:
			t.config.Secrets = first.journal.Secrets
		case first.journal.Marks[schedule.Uncontrolled]: // which may have changed what the same seed draws
			t.config = forcing(t.config, first.choices())
		case config.RealTime == 0 || t.took > time.Second:
			return t, nil
		}
		t.reset()
	}
}

// Files, children, connections and uninstrumented code go by the real clock, and a program that compares
// them with virtual time may fail for that reason alone. Nothing shows that it does. So a failure
// counts only if it also comes under the real clock, with the same order of goroutines and timers.

// byRealClock returns config with the real clock, which is waited for as long as a sound run of the target may need.
func (s *explorer) byRealClock(target *Target, config schedule.Config) schedule.Config {
	config.Patient, config.RealTime = true, s.Timeout*3/4
	if target.passes > 0 && !target.realTime {
		// A wait that is far longer than all those of the passing schedules is a sign of the failure, and not its cause.
		config.RealTime = min(config.RealTime, 2*time.Second+4*target.reached)
	}
	return config
}

// byRealClockBriefly is byRealClock for a schedule that did not end, and so would use up any wait.
func (s *explorer) byRealClockBriefly(target *Target, config schedule.Config) schedule.Config {
	config = s.byRealClock(target, config)
	if !target.realTime {
		config.RealTime = min(config.RealTime, s.Timeout/4)
	}
	return config
}

// needsRealClock puts the rest of a target's schedules under the real clock. sound is one that has ended there.
func (t *Target) needsRealClock(sound *trial) {
	t.realTime, t.longest = true, max(t.longest, sound.took)
}

// mayHaveOutrunChild reports whether a trial's failure may only come from a wait for a child that was too long to make.
// A schedule that passes without the waits shows that the test does not need them. A race needs no time.
func (t *trial) mayHaveOutrunChild(kind findings.Kind) bool {
	return t.journal.Marks[schedule.OmittedChildWait] && t.abandoned == "" && t.target.passes == 0 && kind != Race
}

// mayBeMisled reports whether virtual time may have decided how a trial went.
func (t *trial) mayBeMisled() bool { return t.summary.timed && t.config.RealTime == 0 }
