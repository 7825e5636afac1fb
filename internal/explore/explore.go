// Package explore searches the schedules of a program or its tests for failures.
//
// Each schedule is a process of its own, under the runtime's scheduler. A
// failure counts once it has been had again. It is then shrunk to few departures
// from the usual schedule, held against a passing run, and kept as a run that replays.
package explore

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ddgen/ddgen/internal/findings"
	"github.com/ddgen/ddgen/internal/runtime/schedule"
)

// Options steer a search.
type Options struct {
	Runs      int           // the most schedules to run, or 0 for no limit
	Budget    time.Duration // for running them, or 0 for no limit
	Seed      uint64
	Jobs      int
	MaxDelay  time.Duration // by which timers may get ahead of goroutines that can run
	Timeout   time.Duration // of one schedule, in real time
	StopEarly bool          // at the first new finding
	Ignore    []findings.Kind
	Accepted  map[string]bool // fingerprints
	Near      *schedule.Order // search around this failure
	// NewRun returns an empty folder in which to keep a finding.
	NewRun   func(name string) (string, error)
	Progress func(Progress)
}

// Progress is how far a search has got.
type Progress struct {
	Runs, Findings int
	Shrinking      bool
}

// A search is the state of [Explore].
type search struct {
	Options
	scratch string
	start   time.Time // of virtual time
	targets []*Target
	planner *planner
	runs    int
	bugs    []*bug
	seen    map[string]*bug // by fingerprint
	tally   tally
}

// A bug is a distinct failure.
type bug struct {
	finding   findings.Finding
	trial     *trial // that showed it, if it is confirmed
	schedule  int    // in which it was first seen, from 1
	count     int    // of schedules that showed it
	dismissed int    // times that it could not be had again
}

// batch is how many schedules are planned at once. It does not depend on the
// number of processors, so that neither do the schedules.
const batch = 32

// Explore searches until a limit is reached or ctx ends, and reports what it has found by then.
func Explore(ctx context.Context, targets []*Target, options Options) (*Report, error) {
	scratch, err := os.MkdirTemp("", "ddgen-explore-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	s := &search{Options: options, scratch: scratch, start: time.Now(), targets: targets, seen: map[string]*bug{}}
	s.planner = newPlanner(s)
	limited := ctx
	if s.Budget > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, s.Budget)
		defer cancel()
	}
	for limited.Err() == nil && (!s.StopEarly || s.found() == 0) {
		size := batch
		if s.Runs > 0 {
			size = min(size, s.Runs-s.runs)
		}
		trials := s.planner.next(size)
		if len(trials) == 0 {
			break
		}
		progress := Progress{Runs: s.runs, Findings: s.found()}
		if err := s.runAll(limited, trials, func() { progress.Runs++; s.Progress(progress) }); err != nil {
			return nil, err
		}
		for _, t := range trials {
			if err := s.learn(limited, t); err != nil {
				return nil, err
			}
		}
	}
	return s.report(ctx, time.Since(s.start))
}

// runAll runs trials side by side, and calls each, if it is not nil, after every one that ctx has not cut short.
func (s *search) runAll(ctx context.Context, trials []*trial, each func()) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(s.Jobs)
	var one sync.Mutex
	for _, t := range trials {
		group.Go(func() error {
			err := s.run(ctx, t)
			if t.done && each != nil {
				one.Lock()
				defer one.Unlock()
				each()
			}
			return err
		})
	}
	return group.Wait()
}

func (s *search) found() (count int) {
	for _, b := range s.bugs {
		if b.trial != nil && !s.Accepted[b.finding.Fingerprint] {
			count++
		}
	}
	return count
}

// maxDismissals keeps a failure that never holds up from using up the budget.
const maxDismissals = 3

// learn takes in a trial's result. Trials come in the order in which they were planned.
func (s *search) learn(ctx context.Context, t *trial) error {
	if !t.done {
		return nil
	}
	s.runs++
	s.planner.learn(t)
	s.tally.add(t, s.MaxDelay)
	for _, f := range t.findings {
		if slices.Contains(s.Ignore, f.Kind) {
			continue
		}
		b := s.seen[f.Fingerprint]
		if b == nil {
			b = &bug{finding: f, schedule: s.runs}
			s.seen[f.Fingerprint], s.bugs = b, append(s.bugs, b)
		}
		if b.count++; b.trial != nil || b.dismissed == maxDismissals {
			continue
		}
		if err := s.confirm(ctx, b, t); err != nil {
			return err
		}
	}
	return nil
}

// confirm runs a failing schedule again, alone, and without the short cuts that could have caused the failure.
func (s *search) confirm(ctx context.Context, b *bug, first *trial) error {
	if s.Accepted[b.finding.Fingerprint] {
		b.trial = first
		return nil
	}
	// The budget does not cut this short, or a failure in the last batch would be lost.
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		ctx = context.WithoutCancel(ctx)
	}
	again := first.carefully(b.finding.Kind)
	attempts := 1
	if first.journal.Marks[schedule.Loose] {
		attempts = 3
	}
	for range attempts {
		t := &trial{target: first.target, order: again, careful: true}
		if err := s.run(ctx, t); err != nil || !t.done {
			return err
		}
		if t.shows(b.finding.Fingerprint) {
			b.trial = t
			return nil
		}
	}
	b.dismissed++
	first.target.patient = first.target.patient || first.journal.Marks[schedule.Hurried]
	return nil
}
