package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/netfault"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/run/exits"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/logging/trace"
)

// outputFile holds what the program printed, in a run that explore keeps.
const outputFile = "output.txt"

// A trial is one schedule of one target.
type trial struct {
	target  *Target
	config  schedule.Config
	timeout time.Duration // in place of the target's usual one
	keep    string        // the folder to leave it in, if any
	whole   bool          // with the program, so that it replays
	brief   bool          // it is to be cut off at its config's MaxSteps
	spares  bool          // if it has a finding, its run is to stay in spare

	spare      string
	remembered bool // a bug needs that run
	done       bool
	took       time.Duration
	exit       trace.Exit
	trace      string // its path, while it is there
	abandoned  string // why it was not run to its end
	journal    schedule.Journal
	findings   []findings.Finding
	overdue    bool                // it failed after so much time was skipped that this tells nothing
	racing     map[string][]string // by the fingerprint of a race: the functions of its accesses
	rehearsed  map[string]*trial   // by fingerprint: a trial that has shown it again; see [explorer.rehearse]
	guards     []*Guard            // at which tests gave up
	waits      uint64              // if it was cut off; see [waitsOf]
	loops      []string            // the go statements whose goroutines went on for ever after its end
	summary    traceSummary
	foreign    []string // patterns of the uninstrumented packages that took part; only of a target's first, and of a build that was narrowed
	subtests   []string // only of a target's first
	packages   []string // those with recorded operations; only in a search near a failure
}

// Why a trial may be abandoned.
const (
	timedOut = "ran into --timeout"
	tooLong  = "ran into the limit on steps"
	spun     = "kept polling"
	stuck    = "waited for I/O or uninstrumented code that did not go on"
	ticking  = "waited while only libraries' timers kept going"
	unhealed = "ran into a limit while a fault of the network lasted"
	cutShort = "left only a part of a trace"
)

func (t *trial) shows(fingerprint string) bool { return slices.Contains(t.fingerprints(), fingerprint) }

// fails reports whether the trial has a finding other than a leak.
func (t *trial) fails() bool {
	return slices.ContainsFunc(t.findings, func(f findings.Finding) bool { return f.Kind != findings.Leak })
}

// isCutOff reports whether the trial is a brief one that has come to its limit.
func (t *trial) isCutOff() bool { return t.brief && t.abandoned == tooLong }

// isInconclusive reports whether a failure has been put down to the time that the search let pass, and nothing else has failed.
func (t *trial) isInconclusive() bool { return t.overdue || len(t.guards) > 0 && !t.fails() }

func (t *trial) fingerprints() (all []string) {
	for _, f := range t.findings {
		all = append(all, f.Fingerprint)
	}
	return all
}

// reset readies a trial to be run again.
func (t *trial) reset() {
	t.discard()
	*t = trial{target: t.target, config: t.config, timeout: t.timeout, keep: t.keep, whole: t.whole, brief: t.brief, spares: t.spares}
	if t.keep != "" {
		entries, _ := os.ReadDir(t.keep) // all of it is this trial's
		for _, entry := range entries {
			_ = os.Remove(filepath.Join(t.keep, entry.Name()))
		}
	}
}

// run carries out a trial. If a short cut of the scheduler's may have decided how that
// went, it changes the trial's config and runs it again. It may be called concurrently.
func (s *explorer) run(ctx context.Context, t *trial) error {
	for {
		if err := s.runOnce(ctx, t); err != nil || !t.done {
			return err
		}
		switch {
		case t.journal.Marks[schedule.NeedsSockets]:
			t.config.RealSockets = true
		case t.journal.Marks[schedule.Overtime] && t.fails() && !t.config.Punctual:
			t.config.Punctual = true
		case (t.overdue || t.abandoned == ticking && len(t.findings) == 0) && t.config.MaxSpin < thoroughSpin:
			t.config = thoroughly(t.config)
		case t.abandoned == stuck && t.target.runs == 0 && !t.config.Patient:
			t.config.Patient = true
		case t.abandoned == tooLong && t.target.runs == 0 && t.mayBeMisled() && len(t.findings) == 0:
			t.config = s.byRealClockBriefly(t.target, t.config) // it may be polling for a child
			t.config.MaxSteps = maxSteps
		default:
			if s.passes(t) {
				s.judged.Store(true)
			}
			return nil
		}
		t.reset()
	}
}

// passes reports whether a trial came to its end with at most a leak, or has only findings that are ignored.
func (s *explorer) passes(t *trial) bool {
	counts := func(f findings.Finding) bool { return !slices.Contains(s.Ignore, f.Kind) }
	return t.abandoned == "" && !t.isInconclusive() && !t.fails() || len(t.findings) > 0 && !slices.ContainsFunc(t.findings, counts)
}

// runOnce leaves the trial not done if ctx ends first.
func (s *explorer) runOnce(ctx context.Context, t *trial) (err error) {
	dir := t.keep
	if ctx.Err() != nil {
		return nil
	} else if dir == "" {
		dir, err = os.MkdirTemp(s.scratch, "")
		if err != nil {
			return err
		}
		defer func() {
			t.spare = dir
			if !t.spares || len(t.findings) == 0 {
				t.discard()
			}
		}()
	}
	pid, err := s.execute(ctx, t, dir)
	if err != nil || ctx.Err() != nil {
		return err
	}
	journal, _ := os.ReadFile(filepath.Join(dir, schedule.JournalFile))
	t.journal = schedule.ParseJournal(string(journal))
	if !t.journal.Marks[schedule.Began] {
		return t.neverBegan(ctx, dir)
	}
	for mark, why := range map[schedule.Mark]string{schedule.Spun: spun, schedule.TooLong: tooLong, schedule.Stuck: stuck, schedule.Ticking: ticking} {
		if t.journal.Marks[mark] {
			t.abandoned = why
		}
	}
	if t.journal.Marks[schedule.NeedsSockets] {
		t.done = true
		return nil
	} else if t.journal.Marks[schedule.Unhealed] && !t.isCutOff() {
		t.abandoned = unhealed
	}
	t.trace, err = noteEnd(t, dir, pid)
	if err != nil {
		return err
	}
	t.done = true
	return s.judge(t, dir)
}

// neverBegan explains a process that ended before the scheduler's start, unless ddgen is being stopped.
func (t *trial) neverBegan(ctx context.Context, dir string) error {
	if t.abandoned == timedOut {
		return fmt.Errorf("%s had not come to ddgen's runtime after %v; --timeout allows it longer", t.target.Name, rounded(t.took))
	}
	// Ctrl-C does reach a process that is just being started, and may end it before ddgen has taken that in.
	if t.exit.Signal != "" {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
	}
	output, _ := os.ReadFile(filepath.Join(dir, outputFile))
	return fmt.Errorf("%s ended with status %d before ddgen's runtime began: %s", t.target.Name, t.exit.Status, strings.TrimSpace(string(output)))
}

// timeoutOf gives a schedule far longer than the target's others took, so that one which never ends costs little.
func (s *explorer) timeoutOf(t *trial) time.Duration {
	switch target := t.target; {
	case target.longest == 0 || t.config.Race || len(t.config.Forced) == 0 && t.config.Faults&netfault.Failures != 0:
		return s.Timeout
	case target.endless:
		return min(s.Timeout, time.Second/2+20*target.longest)
	}
	return min(s.Timeout, 2*time.Second+20*t.target.longest)
}

// task gives the program a folder for temporary files that goes with the search, since a schedule
// that fails leaves them behind. A run that is to be replayed has the environment that its replay will have.
func (s *explorer) task(target *Target, replayed bool, j job.Job) *launch.Task {
	task := &launch.Task{Program: target.program, Job: j}
	task.Env = target.environment(replayed)
	if target.pattern != "" {
		task.Args = slices.Concat([]string{"-test.run=" + target.pattern}, task.Args)
	}
	if !replayed {
		task.Env = append(task.Env, "TMPDIR="+s.scratch)
	}
	return task
}

func (s *explorer) execute(ctx context.Context, t *trial, dir string) (pid int, err error) {
	if err := os.WriteFile(filepath.Join(dir, schedule.ConfigFile), []byte(t.config.String()), 0o600); err != nil {
		return 0, err
	}
	output, err := os.OpenFile(filepath.Join(dir, outputFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	defer output.Close()
	task := s.task(t.target, t.whole, job.Job{Out: dir, Search: job.Search{Dir: dir}})
	task.Streams = launch.Streams{Out: output, Err: output}
	if !t.whole {
		task.Job.KeepProgram, task.Job.Search.Programs = new(false), s.scratch
	}
	if t.config.Race && t.target.racePath != "" {
		task.Path = t.target.racePath
	}
	if t.config.RealSockets && (t.target.fixedPort || t.target.runs == 0) { // a real port has room for one
		s.ports.Lock()
		defer s.ports.Unlock()
	}
	began := time.Now()
	exit, stopped, err := supervise(ctx, task, cmp.Or(t.timeout, s.timeoutOf(t)))
	if err != nil {
		return 0, err
	}
	t.exit, t.took = exit, time.Since(began)
	if stopped { // whatever its status is, since a program may take SIGQUIT for a request to end well
		t.abandoned = timedOut
	}
	return task.PID, nil
}

// noteEnd writes into the run how the process ended, and returns the path of its trace.
func noteEnd(t *trial, dir string, pid int) (string, error) {
	path, err := exits.TraceOf(dir, pid)
	if errors.Is(err, os.ErrNotExist) {
		return "", fmt.Errorf("%s left no trace of its own process, as happens when -exec starts it as a child or the disk is full", t.target.Name)
	} else if err != nil {
		return "", err
	}
	if t.abandoned != "" {
		crash := strings.TrimSuffix(path, wire.TraceSuffix) + wire.CrashSuffix
		dump, _ := os.ReadFile(crash)
		_, stacks, _ := strings.Cut(string(dump), "\n\n")
		if err := os.WriteFile(crash, []byte("ddgen: the program "+t.abandoned+"\n\n"+stacks), 0o600); err != nil {
			return "", err
		}
		t.exit = trace.Exit{Status: 2}
	}
	return path, exits.Record(dir, pid, t.exit)
}

// supervise runs a task until it ends, its time is up or ctx ends, and reports whether it had to be stopped.
// Every process of a search is started here. The signals that are meant for ddgen do not reach it, so one that ends it is its own.
func supervise(ctx context.Context, task *launch.Task, timeout time.Duration) (exit trace.Exit, stopped bool, err error) {
	const grace = time.Second
	task.WaitDelay = grace // its children may keep its output open
	child, err := task.Start()
	if err != nil {
		return exit, false, err
	}
	select {
	case <-child.Done():
		if child.Exit().Status != 0 { // it may not have come to end its children, which would then disturb other schedules
			child.KillGroup()
		}
		return child.Exit(), false, nil
	case <-ctx.Done():
	case <-time.After(timeout):
		child.Signal(syscall.SIGQUIT) // for the stacks
		select {
		case <-child.Done():
		case <-time.After(grace):
		}
	}
	child.KillGroup()
	return child.Exit(), true, nil
}
