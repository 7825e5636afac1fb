package explore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/internal/scratch"
)

// A Finding is a bug with the schedule that shows it.
type Finding struct {
	findings.Finding
	Schedule  int           `json:"schedule"`       // the first that showed it, from 1
	Schedules int           `json:"schedules"`      // how many did
	Switches  int           `json:"switches"`       // forced in its run
	Delay     time.Duration `json:"delay"`          // nanoseconds by which timers got ahead of running code there
	Live      bool          `json:"live,omitempty"` // its run replays only with --live
	// Faults names those of the network that its run has, in order.
	Faults []string `json:"faults,omitempty"`
	// Unconfirmed says that it was seen, as its run shows, and did not come again.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// Also has the other findings of the same bug. One has a run only if it is the first of its kind.
	Also []*Finding `json:"also,omitempty"`

	target    *Target
	cause     string   // the lines of the decision at which a passing run parts from it, or ""
	timeout   string   // see [openTrial.forcedTimeout]
	functions []string // of that decision, or of a race's accesses; see [functionOf]
}

// keep shrinks a bug's schedule until effort ends, and then records and explains it until ctx ends.
// If there is no time for that, the run that confirmed the bug is the finding's.
func (s *explorer) keep(ctx, effort context.Context, b *bug) (*Finding, error) {
	if b.confirmed == nil {
		return s.keepSighting(ctx, b)
	}
	needsSecrets, err := s.needsSecrets(effort, b)
	if err != nil {
		return nil, err
	}
	if needsSecrets {
		b.first, b.simplest = b.first.withOwnSecrets(), b.simplest.withOwnSecrets()
	}
	small, err := s.simplify(effort, b)
	if err != nil {
		return nil, err
	}
	shrunk := small != nil && effort.Err() == nil
	// What has been confirmed need not be as long again. Patience stays if it made a difference,
	// as it does to a signal, which takes real time to arrive.
	config := b.first.config
	config.Patient = config.Patient || b.confirmed.journal.Marks[schedule.Uncontrolled] || b.confirmed.exit.Signal != ""
	configs := []schedule.Config{config, config} // uninstrumented code may make it come out otherwise
	if small != nil {
		configs = slices.Insert(configs, 0, small.config)
		configs[0].Patient = config.Patient
	}
	dir, err := s.newRun(b)
	if err != nil {
		return nil, err
	}
	recorded, err := s.record(ctx, b, dir, configs)
	if err != nil {
		return nil, err
	}
	shrunk = shrunk && recorded != b.confirmed
	kept, err := recorded.save(needsSecrets)
	if err != nil {
		return nil, err
	}
	defer kept.run.Close()
	s.shareProgram(kept)
	f := b.findingIn(kept)
	if b.confirmed.abandoned == spun && !b.confirmed.outlasts() {
		f.Doubts = append(f.Doubts, fmt.Sprintf("the loop may be long rather than endless; left to itself, it had not ended after %v", min(s.Timeout, freeRun)))
	}
	if b.confirmed.journal.Marks[schedule.OmittedWait] && b.confirmed.abandoned == "" && kept.target.passes == 0 {
		f.Doubts = append(f.Doubts, "it waits too long to be tried by the real clock, which files, children and uninstrumented code go by; a longer --timeout allows that")
	}
	if needsSecrets {
		f.Remarks = append(f.Remarks, "it depends on the bytes that crypto/rand returned, which its run holds")
	}
	f.Remarks = append(f.Remarks, kept.switches(shrunk)...)
	if kept.config.Race && f.Kind != Race {
		f.Remarks = append(f.Remarks, "it was seen only in the build with -race")
	}
	if slices.ContainsFunc(kept.journal.Decisions, func(d schedule.Decision) bool { return d.Ran.Goroutine == 0 }) && f.Delay > 0 {
		f.Remarks = append(f.Remarks, fmt.Sprintf("it needs a timer to beat running code, which must be held up for %v; --max-delay caps that", rounded(f.Delay)))
	}
	if err := s.compare(ctx, effort, f, kept); err != nil {
		return nil, err
	}
	s.tryReplay(ctx, f, kept)
	return f, nil
}

func (s *explorer) newRun(b *bug) (string, error) {
	return s.NewRun(string(b.finding.Kind) + "-" + b.finding.Fingerprint[:8])
}

// shareProgram has the runs that a search keeps of one program share one file, where the file system allows that.
func (s *explorer) shareProgram(kept *openTrial) {
	name := kept.run.Processes[0].Trace.Header.Program
	path := filepath.Join(kept.keep, name)
	if name == "" || s.keptPrograms[name] == "" {
		s.keptPrograms[name] = path
	} else if os.Link(s.keptPrograms[name], path+".link") == nil && os.Rename(path+".link", path) != nil {
		_ = os.Remove(path + ".link") // the run still has its own copy
	}
}

// findingIn returns the bug's finding as a run that is kept has it.
func (b *bug) findingIn(kept *openTrial) *Finding {
	f := &Finding{Schedule: b.schedule, Schedules: b.count, Delay: kept.journal.Delay, target: kept.target}
	f.Finding = kept.findings[slices.Index(kept.fingerprints(), b.finding.Fingerprint)]
	f.Run, f.Live, f.functions = kept.keep, rerun.NeedsLive(kept.run), kept.racing[b.finding.Fingerprint]
	for _, d := range kept.journal.Decisions {
		if d.Fault != 0 {
			f.Faults = append(f.Faults, d.Fault.String())
		} else {
			f.Switches++
		}
	}
	if f.Delay > 0 && (f.Kind == findings.Exit || f.Kind == findings.Panic && len(f.Parties) > 0 && strings.Contains(f.Parties[0].Pos, "_test.go:")) {
		f.timeout = kept.forcedTimeout()
	}
	f.quote(kept)
	return f
}

// tryReplay says in f if its run does not replay.
func (s *explorer) tryReplay(ctx context.Context, f *Finding, kept *openTrial) {
	if err := s.replay(ctx, kept); err != nil && ctx.Err() == nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		f.Doubts = append(f.Doubts, "its run may not replay, since it depends on something that is not recorded ("+reason+")")
	} else if err != nil {
		f.Doubts = append(f.Doubts, "the search ended before it had tried to replay this run")
	}
}

func rounded(d time.Duration) time.Duration {
	unit := time.Microsecond
	for d/unit >= 1000 {
		unit *= 10
	}
	return (d + unit - 1).Truncate(unit)
}

// record runs configs into dir until one shows the bug. If none does, it moves the run that confirmed the bug there.
func (s *explorer) record(ctx context.Context, b *bug, dir string, configs []schedule.Config) (*trial, error) {
	for _, config := range configs {
		t := &trial{target: b.first.target, config: config, keep: dir, whole: true, brief: b.first.brief}
		if b.first.abandoned == "" {
			t.timeout = s.Timeout
		}
		if err := s.run(ctx, t); err != nil || t.shows(b.finding.Fingerprint) {
			return t, err
		}
		t.reset()
	}
	return b.confirmed, b.confirmed.moveTo(dir)
}

// moveTo copies a kept trial's files into dir, which may be on another file system.
func (t *trial) moveTo(dir string) error {
	entries, err := os.ReadDir(t.keep)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if err := scratch.Copy(filepath.Join(t.keep, entry.Name()), filepath.Join(dir, entry.Name()), info.Mode().Perm()); err != nil {
			return err
		}
	}
	t.keep, t.trace = dir, filepath.Join(dir, filepath.Base(t.trace))
	return nil
}

// save leaves in a kept trial's run what was done, in a form that a later search can vary, and opens the run.
func (t *trial) save(withSecrets bool) (*openTrial, error) {
	if withSecrets {
		t = t.withOwnSecrets()
	}
	saved := forcing(t.config, t.choices())
	saved.Suspects = t.suspects()
	if t.brief { // a search near it must be able to pass
		saved.MaxSteps = thoroughSteps
	}
	if !t.target.realTime { // it was only for the confirmation
		saved.RealTime = 0
	}
	if err := os.WriteFile(filepath.Join(t.keep, schedule.ConfigFile), []byte(saved.String()), 0o600); err != nil {
		return nil, err
	}
	_ = os.Remove(filepath.Join(t.keep, schedule.JournalFile))
	return open(t)
}

// replay returns why a kept run does not replay, or nil if it does.
func (s *explorer) replay(ctx context.Context, v *openTrial) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	// The search has really run the program, so a live replay needs no further consent.
	process := v.run.Processes[0]
	consent := rerun.Consent{Trust: s.Trust, Live: rerun.IsUnclosed(process)}
	prepared, err := rerun.Prepare(v.run, process, rerun.Options{Consent: consent, Env: []string{quickRaceExit(os.Environ())}})
	if err != nil {
		return err
	}
	defer prepared.Close()
	exit, stopped, err := supervise(ctx, &prepared.Task, s.Timeout)
	if err != nil {
		return err
	}
	if stopped {
		return fmt.Errorf("its replay had not ended after %v", s.Timeout)
	}
	_, err = prepared.Judge(exit)
	return err
}

// RunsIn returns a value for [Options.NewRun] that keeps runs in the folder out, or in the store if that is "".
// It never reuses a folder, so that an earlier search's run is not lost.
func RunsIn(out string) (func(name string) (string, error), error) {
	if out == "" {
		return func(string) (string, error) { return launch.Store().NewRun() }, nil
	}
	out, err := filepath.Abs(out)
	if err == nil {
		err = os.MkdirAll(out, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("--out: %w", err)
	}
	return func(name string) (string, error) {
		dir := filepath.Join(out, name)
		for count := 2; ; count++ {
			if err := os.Mkdir(dir, 0o700); !errors.Is(err, fs.ErrExist) {
				return dir, err
			}
			dir = filepath.Join(out, fmt.Sprint(name, "-", count))
		}
	}, nil
}
