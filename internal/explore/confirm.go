package explore

import (
	"cmp"
	"context"
	"slices"

	"github.com/ddgen/ddgen/internal/findings"
	"github.com/ddgen/ddgen/internal/runtime/schedule"
)

// A bug is a distinct failure.
type bug struct {
	finding   findings.Finding
	target    *Target // in which it was first seen
	first     *trial  // the earliest that showed it and held up
	confirmed *trial  // the one that showed it again
	simplest  *trial  // of the same target
	schedule  int     // in which it was first seen, from 1
	count     int     // of schedules that showed it
	dismissed int     // times that it could not be had again
	explained int     // those of them for which a short cut is to blame
}

// maxDismissals keeps a failure that never holds up from using up the budget.
const maxDismissals = 4

// learn takes in a batch's results, in the order in which they were planned.
func (s *search) learn(ctx context.Context, trials []*trial) error {
	trials = slices.DeleteFunc(trials, func(t *trial) bool { return !t.done })
	for _, t := range trials {
		s.planner.learn(t)
		s.tally.add(t)
	}
	for _, t := range trials {
		s.runs++
		for _, f := range t.findings {
			if slices.Contains(s.Ignore, f.Kind) {
				continue
			}
			b := s.seen[f.Fingerprint]
			if b == nil {
				b = &bug{finding: f, target: t.target, schedule: s.runs}
				s.seen[f.Fingerprint], s.bugs = b, append(s.bugs, b)
			}
			switch b.count++; {
			case b.confirmed != nil:
				if t.target == b.first.target && compareSimplicity(t, b.simplest) < 0 {
					b.simplest = t
				}
			case b.dismissed < maxDismissals:
				if err := s.confirm(ctx, b, t); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// compareSimplicity puts schedules that need no delay first, and then those with few switches.
func compareSimplicity(a, b *trial) int {
	return cmp.Or(cmp.Compare(min(a.journal.Delay, 1), min(b.journal.Delay, 1)),
		cmp.Compare(len(a.journal.Decisions), len(b.journal.Decisions)), cmp.Compare(a.journal.Delay, b.journal.Delay))
}

// confirm runs a failing schedule again, alone, and without the short cuts that could have caused the failure.
func (s *search) confirm(ctx context.Context, b *bug, first *trial) error {
	again, target := first, first.target
	if !s.Accepted[b.finding.Fingerprint] {
		var err error
		if again, err = s.repeat(ctx, b, first); err != nil || !again.done {
			return err
		}
	}
	holds := again.shows(b.finding.Fingerprint)
	if holds && again != first && again.abandoned == spun && !again.outlasts() {
		ends, err := s.endsFreely(ctx, target)
		if holds = !ends; err != nil {
			return err
		}
	}
	if holds {
		b.first, b.simplest, b.confirmed = first, first, again
		target.endless = target.endless || again.abandoned != ""
		return nil
	}
	switch b.dismissed++; {
	case first.abandoned == spun || first.abandoned == tooLong:
		target.thorough = target.thorough || again.abandoned == ""
	case len(first.loops) > 0 && b.finding.Kind == findings.Leak:
	case again.journal.Marks[schedule.Loose] && !first.order.Patient && (first.journal.Marks[schedule.Hurried] || !first.journal.Marks[schedule.Loose]):
		target.patient = true
	default:
		return nil
	}
	b.explained++
	return nil
}

// repeat returns the last of a few attempts to have a failure again.
func (s *search) repeat(ctx context.Context, b *bug, first *trial) (*trial, error) {
	t := &trial{target: first.target, order: first.order, timeout: s.Timeout}
	if t.order.Patient = true; first.abandoned != "" || len(first.loops) > 0 && b.finding.Kind == findings.Leak {
		t.order = thoroughly(t.order)
	}
	if first.abandoned == timedOut || first.abandoned == stuck {
		t.timeout = min(s.Timeout, freeRun+50*t.target.longest)
	}
	for attempts := 1; ; attempts++ {
		err := s.run(ctx, t)
		// Only uninstrumented code can make it come out otherwise.
		if err != nil || !t.done || t.shows(b.finding.Fingerprint) || !first.journal.Marks[schedule.Loose] || attempts == 3 {
			return t, err
		}
		t.reset()
	}
}
