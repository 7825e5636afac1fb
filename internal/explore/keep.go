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
	"github.com/ddgen/ddgen/internal/rerun"
	"github.com/ddgen/ddgen/internal/runtime/schedule"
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
	fingerprint := b.finding.Fingerprint
	small, err := s.simplify(effort, b)
	if err != nil {
		return nil, err
	}
	shrunk := small != nil && effort.Err() == nil
	// What has been confirmed need not be as long again. Patience stays if it made a difference.
	order := b.first.order
	order.Patient = order.Patient || b.confirmed.journal.Marks[schedule.Loose]
	orders := []schedule.Order{order, order, b.confirmed.order} // uninstrumented code may make it come out otherwise
	if small != nil {
		orders = slices.Insert(orders, 0, small.order)
		orders[0].Patient = order.Patient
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
	f.Run = dir
	f.quote(kept)
	if b.confirmed.abandoned == spun && !b.confirmed.outlasts() {
		f.Doubts = append(f.Doubts, fmt.Sprintf("the loop may be long rather than endless; left to itself, it had not ended after %v", min(s.Timeout, freeRun)))
	}
	f.Remarks = append(f.Remarks, kept.switches(shrunk)...)
	if f.Delay > 0 {
		f.Remarks = append(f.Remarks, fmt.Sprintf("it needs a timer to beat running code, which must be held up for %v; --max-delay caps that", rounded(f.Delay)))
	}
	if err := s.compare(effort, f, kept); err != nil {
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
		t := &trial{target: b.first.target, order: order, keep: dir, whole: true}
		if b.first.abandoned == "" {
			t.timeout = s.Timeout
		}
		if err := s.run(ctx, t); err != nil {
			return nil, err
		}
		if t.shows(b.finding.Fingerprint) {
			// What is saved is what was done, in a form that a later search can vary.
			saved := forcing(t.order, t.choices())
			saved.Suspects = t.suspects()
			if err := os.WriteFile(filepath.Join(dir, schedule.OrderFile), []byte(saved.String()), 0o600); err != nil {
				return nil, err
			}
			_ = os.Remove(filepath.Join(dir, schedule.JournalFile))
			return open(t)
		}
		t.reset()
	}
	b.confirmed, b.dismissed = nil, b.dismissed+1
	return nil, os.Remove(dir)
}

func replays(v *view) error {
	_, err := rerun.Replay(v.run, v.run.Processes[0], rerun.Options{Note: func(string, ...any) {}, Env: []string{quickRaceExit(os.Environ())}})
	return err
}
