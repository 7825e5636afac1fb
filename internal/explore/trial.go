package explore

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/ddgen/ddgen/internal/findings"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/launch"
	"github.com/ddgen/ddgen/internal/rerun"
	"github.com/ddgen/ddgen/internal/runtime/schedule"
	"github.com/ddgen/ddgen/internal/runtime/wire"
	"github.com/ddgen/ddgen/logging/trace"
)

// outputFile holds what the program printed, in a run that explore keeps.
const outputFile = "output.txt"

// A trial is one schedule of one target.
type trial struct {
	target  *Target
	order   schedule.Order
	careful bool   // it gets the whole timeout
	keep    string // the folder to leave it in, if any
	whole   bool   // with the program, so that it replays

	done      bool
	took      time.Duration
	trace     string // its path, while it is there
	abandoned string // why it was not run to its end
	journal   schedule.Journal
	findings  []findings.Finding
	shape     shape
	foreign   []string // patterns of the uninstrumented packages that took part; only of a target's first
}

// Why a trial may be abandoned.
const (
	timedOut = "ran into --timeout"
	tooLong  = "had not ended after 500,000 steps"
	spun     = "kept polling"
	stuck    = "waited for uninstrumented code that did not go on"
)

func (t *trial) shows(fingerprint string) bool { return slices.Contains(t.fingerprints(), fingerprint) }

func (t *trial) fingerprints() (all []string) {
	for _, f := range t.findings {
		all = append(all, f.Fingerprint)
	}
	return all
}

// carefully returns the trial's order without the short cuts that could make up a finding of that kind.
func (t *trial) carefully(kind findings.Kind) schedule.Order {
	order := t.order
	order.Patient = order.Patient || t.journal.Marks[schedule.Hurried]
	order.Punctual = kind != findings.Leak && t.journal.Marks[schedule.Overtime]
	if t.journal.Marks[schedule.Spun] {
		order.MaxSpin, order.MaxSteps = 25*maxSpin, 2*maxSteps
	}
	return order
}

// run carries out a trial. It may be called concurrently.
func (s *search) run(ctx context.Context, t *trial) (err error) {
	dir := t.keep
	if ctx.Err() != nil {
		return nil
	} else if dir == "" {
		if dir, err = os.MkdirTemp(s.scratch, ""); err != nil {
			return err
		}
		defer os.RemoveAll(dir)
	}
	exit, pid, err := s.execute(ctx, t, dir)
	if ctx.Err() != nil || exit.Signal == os.Interrupt.String() {
		return nil
	} else if err != nil {
		return err
	}
	journal, _ := os.ReadFile(filepath.Join(dir, schedule.JournalFile))
	if t.journal = schedule.ParseJournal(string(journal)); !t.journal.Marks[schedule.Began] {
		output, _ := os.ReadFile(filepath.Join(dir, outputFile))
		return fmt.Errorf("%s ended with status %d before ddgen's runtime began: %s", t.target.Name, exit.Status, strings.TrimSpace(string(output)))
	}
	for mark, why := range map[schedule.Mark]string{schedule.Spun: spun, schedule.TooLong: tooLong, schedule.Stuck: stuck} {
		if t.journal.Marks[mark] {
			t.abandoned = why
		}
	}
	if t.trace, err = noteEnd(t, dir, pid, exit); err != nil {
		return err
	}
	t.done = true
	return s.judge(t, dir)
}

func (s *search) execute(ctx context.Context, t *trial, dir string) (exit trace.Exit, pid int, err error) {
	if err := os.WriteFile(filepath.Join(dir, schedule.OrderFile), []byte(t.order.String()), 0o600); err != nil {
		return exit, 0, err
	}
	output, err := os.OpenFile(filepath.Join(dir, outputFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return exit, 0, err
	}
	defer output.Close()
	timeout := s.Timeout
	if !t.careful && !t.order.Patient && t.target.longest > 0 {
		timeout = min(timeout, 2*time.Second+20*t.target.longest)
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	program := t.target.program
	args := slices.Concat(program.Exec, []string{program.Path}, program.Args)
	command := exec.CommandContext(limited, args[0], args[1:]...)
	command.Dir, command.Stdout, command.Stderr = program.Dir, output, output
	command.Env = append(slices.Clip(program.Env), "DDGEN_OUT="+dir, schedule.Variable+"="+dir, quickRaceExit(program.Env))
	if !t.whole {
		command.Env = append(command.Env, "DDGEN_KEEP_PROGRAM=0")
	}
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGQUIT) } // for the stacks
	command.WaitDelay = time.Second
	began := time.Now()
	if exit, err = launch.Supervise(command); err != nil {
		return exit, 0, err
	}
	if t.took = time.Since(began); errors.Is(limited.Err(), context.DeadlineExceeded) && exit.Status != 0 {
		t.abandoned = timedOut
	}
	return exit, command.Process.Pid, nil
}

// noteEnd writes into the run how the process ended, and returns the path of its trace.
func noteEnd(t *trial, dir string, pid int, exit trace.Exit) (string, error) {
	paths, err := trace.List(dir)
	if err != nil {
		return "", err
	}
	own := slices.IndexFunc(paths, func(path string) bool { return strings.HasSuffix(path, fmt.Sprint("-", pid, wire.TraceSuffix)) })
	if own < 0 {
		return "", fmt.Errorf("%s left no trace of its own process, as happens when -exec starts it as a child or the disk is full", t.target.Name)
	}
	if t.abandoned != "" {
		crash := strings.TrimSuffix(paths[own], wire.TraceSuffix) + wire.CrashSuffix
		dump, _ := os.ReadFile(crash)
		_, stacks, _ := strings.Cut(string(dump), "\n\n")
		if err := os.WriteFile(crash, []byte("ddgen: the program "+t.abandoned+"\n\n"+stacks), 0o600); err != nil {
			return "", err
		}
		exit = trace.Exit{Status: 2}
	}
	return paths[own], trace.RecordExit(dir, pid, exit)
}

// judge finds what went wrong in a trial.
func (s *search) judge(t *trial, dir string) error {
	run, err := history.Open(t.trace)
	if err != nil {
		return err
	}
	defer run.Close()
	process := run.Processes[0]
	if t.shape, err = shapeOf(process.Trace); err != nil {
		return err
	}
	if t.target.runs == 0 {
		t.foreign = rerun.Uninstrumented(process, t.target.program.Path)
	}
	report, err := findings.Of(run, findings.Options{SkipWarnings: true})
	if err != nil {
		return err
	}
	if t.journal.Delay > s.MaxDelay { // it polled until a timer fired, and may only have been busy
		return nil
	}
	t.findings = report.Findings
	only := func(keep func(findings.Kind) bool) {
		t.findings = slices.DeleteFunc(t.findings, func(f findings.Finding) bool { return !keep(f.Kind) })
	}
	if t.abandoned != "" {
		only(func(kind findings.Kind) bool { return kind == findings.Deadlock })
		if len(t.findings) == 0 {
			t.findings = s.spin(t, run)
		}
	}
	if process.Trace.Header.Race {
		output, _ := os.ReadFile(filepath.Join(dir, outputFile))
		if races := parseRaces(string(output), run); len(races) > 0 {
			only(func(kind findings.Kind) bool { return kind != findings.Exit }) // a race fails its test
			t.findings = append(races, t.findings...)
		}
	}
	// A failure leaves goroutines behind as a matter of course.
	if slices.ContainsFunc(t.findings, func(f findings.Finding) bool { return f.Kind != findings.Leak && f.Kind != Race }) {
		only(func(kind findings.Kind) bool { return kind != findings.Leak })
	}
	return nil
}
