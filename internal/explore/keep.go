package explore

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/findings"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/rerun"
	"github.com/ddgen/ddgen/internal/runtime/schedule"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Finding is a bug with the schedule that shows it.
type Finding struct {
	findings.Finding
	Schedule  int           `json:"schedule"`  // the first that showed it, from 1
	Schedules int           `json:"schedules"` // how many did
	Switches  int           `json:"switches"`  // forced in its run
	Delay     time.Duration `json:"delay"`     // nanoseconds by which timers got ahead of running code there
}

// keep shrinks a bug's schedule while effort lasts, records it for good, and explains it.
func (s *search) keep(effort context.Context, b *bug) (*Finding, error) {
	fingerprint, order := b.finding.Fingerprint, b.trial.order
	quick := order
	quick.Patient, quick.MaxSpin, quick.MaxSteps = b.trial.target.patient, maxSpin, maxSteps
	small, err := s.shrink(effort, b.trial, quick, func(t *trial) bool { return t.shows(fingerprint) })
	if err != nil {
		return nil, err
	}
	orders := []schedule.Order{order, order, order} // uninstrumented code may make it come out otherwise
	if small != nil {
		shrunk := forcing(order, small.choices())
		shrunk.MaxSpin = maxSpin // a spin has been confirmed, and need not fill the disk again
		orders = slices.Insert(orders, 0, shrunk)
	}
	dir, err := s.NewRun(string(b.finding.Kind) + "-" + fingerprint[:8])
	if err != nil {
		return nil, err
	}
	kept, err := s.record(context.WithoutCancel(effort), b, dir, orders)
	if kept == nil {
		return nil, err
	}
	defer kept.run.Close()
	f := &Finding{Schedule: b.schedule, Schedules: b.count, Switches: len(kept.journal.Decisions), Delay: kept.journal.Delay}
	f.Finding = kept.findings[slices.Index(kept.fingerprints(), fingerprint)]
	f.Run, f.Remarks = dir, append(f.Remarks, kept.switches()...)
	if f.Delay > 0 {
		f.Remarks = append(f.Remarks, fmt.Sprintf("it needs a timer to beat running code, which must be held up for %v; --max-delay caps that", rounded(f.Delay)))
	}
	if err := s.compare(effort, f, kept, quick); err != nil {
		return nil, err
	}
	if err := replays(kept); err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		f.Doubts = append(f.Doubts, "its run may not replay, since it depends on something that is not recorded ("+reason+")")
	}
	return f, nil
}

func rounded(d time.Duration) time.Duration {
	unit := time.Microsecond
	for d/unit >= 1000 {
		unit *= 10
	}
	return (d + unit - 1).Truncate(unit)
}

// record runs orders into dir until one shows the bug. It returns nil if none does.
func (s *search) record(ctx context.Context, b *bug, dir string, orders []schedule.Order) (*view, error) {
	for _, order := range orders {
		t := &trial{target: b.trial.target, order: order, careful: true, keep: dir, whole: true}
		if err := s.run(ctx, t); err != nil {
			return nil, err
		}
		if t.shows(b.finding.Fingerprint) {
			// What is saved is what was done, in a form that a later search can vary.
			saved := forcing(order, t.choices())
			if err := os.WriteFile(filepath.Join(dir, schedule.OrderFile), []byte(saved.String()), 0o600); err != nil {
				return nil, err
			}
			_ = os.Remove(filepath.Join(dir, schedule.JournalFile))
			return open(t)
		}
		entries, _ := os.ReadDir(dir) // all of it is this trial's
		for _, entry := range entries {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	b.trial, b.dismissed = nil, b.dismissed+1
	return nil, os.Remove(dir)
}

// compare adds the decision at which the failing run parts from a passing one.
func (s *search) compare(ctx context.Context, f *Finding, failing *view, quick schedule.Order) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.Timeout)
	defer cancel()
	passes := func(t *trial) bool { return t.abandoned == "" && !t.shows(f.Fingerprint) }
	with, withFails := failing, len(failing.journal.Decisions) > 0
	if !withFails {
		var err error
		if with, err = s.nearestPass(ctx, f, failing.target, quick, passes); with == nil {
			return err
		}
		defer with.run.Close()
		quick = with.order
	}
	choices := with.choices()
	without, err := s.look(ctx, failing.target, forcing(quick, choices[:len(choices)-1]))
	if without == nil {
		return err
	}
	defer without.run.Close()
	if passes(without.trial) != withFails { // shrinking was cut short
		return nil
	}
	sentence, sites := parting(with, without, withFails)
	f.Remarks = append(f.Remarks, "a passing run differs here: "+sentence)
	f.blame(sites)
	return nil
}

// nearestPass returns a run that passes with few choices, for a bug that needs none. If there is none it says why in f.
func (s *search) nearestPass(ctx context.Context, f *Finding, target *Target, quick schedule.Order, passes func(*trial) bool) (*view, error) {
	i := slices.IndexFunc(target.outcomes, func(o outcome) bool { return !slices.Contains(o.fingerprints, f.Fingerprint) })
	if i < 0 {
		if target.runs > 1 {
			f.Remarks = append(f.Remarks, "every schedule that was tried shows it")
		}
		return nil, nil
	}
	first := &trial{target: target, order: target.outcomes[i].order}
	if err := s.run(ctx, first); err != nil || !first.done {
		return nil, err
	}
	small, err := s.shrink(ctx, first, first.order, passes)
	if small == nil {
		return nil, err
	}
	if len(small.journal.Decisions) == 0 {
		if first.order.Values != quick.Values {
			f.Remarks = append(f.Remarks, "it depends on the program's random numbers: the same schedule passes with others")
		}
		return nil, nil
	}
	return s.look(ctx, target, forcing(first.order, small.choices()))
}

// blame adds the lines of a decision after the finding's own most guilty ones.
func (f *Finding) blame(sites []*trace.Site) {
	const most, ownFirst = 8, 5
	var added []string
	for _, site := range sites {
		if site != nil && site.Line != 0 {
			added = append(added, history.Position(site))
		}
	}
	own := f.Positions
	f.Positions = nil
	for _, position := range slices.Concat(own[:min(len(own), ownFirst)], added, own) {
		if len(f.Positions) < most && !slices.Contains(f.Positions, position) {
			f.Positions = append(f.Positions, position)
		}
	}
}

func replays(v *view) error {
	_, err := rerun.Replay(v.run, v.run.Processes[0], rerun.Options{Note: func(string, ...any) {}, Env: []string{quickRaceExit(os.Environ())}})
	return err
}
