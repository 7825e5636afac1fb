// Package rerun executes a recorded process again, and explains a replay that fails.
package rerun

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/base/verdict"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/scratch"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// Options steer a replay. The zero value replays the recorded binary with no input or output.
type Options struct {
	Binary   string        // in place of the recorded one
	Timeout  time.Duration // of a stall; 0 derives one from the recording
	RealTime bool
	Stdin    string            // a file for the reads of the standard input that were not recorded
	Env      []string          // settings to add to ddgen's own environment
	Route    *checkpoint.Route // to follow, or nil to replay every event
	Streams  launch.Streams
	Note     func(format string, args ...any) // tells the user something; must not be nil
}

// A Failure is a replay that did not repeat its recording. Its text is a report of several lines.
type Failure struct{ report string }

func (f *Failure) Error() string { return f.report }

// An attempt is one replay of one process.
type attempt struct {
	Options
	run            *history.Run
	process        *history.Process
	header         trace.Header
	names          *display.Names
	binary         string
	scratch        *scratch.Dir // holds the verdict, and the replay's own trace
	starved        bool         // its standard input is a pipe on which nothing comes
	stuck          []call       // of a stall
	awaitsOutsider bool         // in a stall, a goroutine waits for what uninstrumented code did in the recording
}

// Replay executes a process of run again, and returns how it ended.
func Replay(run *history.Run, process *history.Process, options Options) (trace.Exit, error) {
	a := &attempt{Options: options, run: run, process: process, header: process.Trace.Header, names: display.NewNames(run)}
	if !process.Trace.Replayable() {
		return trace.Exit{}, fmt.Errorf("cannot replay %s: %s", process.Trace.Path, process.Trace.Damage)
	}
	var err error
	a.binary, err = Program(process, a.Binary)
	if err != nil {
		return trace.Exit{}, err
	}
	a.scratch, err = scratch.New("replay")
	if err != nil {
		return trace.Exit{}, err
	}
	defer a.scratch.Remove()
	command, err := a.command()
	if err != nil {
		return trace.Exit{}, err
	}
	closeInput, err := a.connectInput(command)
	if err != nil {
		return trace.Exit{}, err
	}
	defer closeInput()
	return a.supervise(command)
}

func (a *attempt) command() (*exec.Cmd, error) {
	recording, err := filepath.Abs(a.process.Trace.Path)
	if err != nil {
		return nil, err
	}
	if err := a.makeExecutable(); err != nil {
		return nil, err
	}
	command := &exec.Cmd{Path: a.binary, Stdout: a.Streams.Out, Stderr: a.Streams.Err}
	if !a.isTest() {
		command.Args = a.programArguments()
	} else {
		command.Args, err = testArguments(a.binary, a.header.Args)
		if err != nil {
			return nil, err
		}
	}
	if info, err := os.Stat(a.header.Dir); err == nil && info.IsDir() {
		command.Dir = a.header.Dir
	} else {
		a.Note("the recording ran in %s, which is gone; replaying in the current folder", display.Clean(a.header.Dir))
	}
	route, err := a.routeSettings()
	if err != nil {
		return nil, err
	}
	command.Env = append(slices.Concat(command.Environ(), a.Env, route),
		"GODEBUG="+a.header.GODEBUG,
		"DDGEN_OUT="+a.scratch.Path,
		"DDGEN_KEEP_PROGRAM=0",
		verdict.TraceVariable+"="+recording,
		verdict.FileVariable+"="+a.verdictFile(),
		verdict.TimeoutVariable+"="+a.Timeout.String())
	if _, had := a.header.Environment["GODEBUG"]; !had {
		command.Env = slices.DeleteFunc(command.Env, func(setting string) bool { return strings.HasPrefix(setting, "GODEBUG=") })
	}
	if a.RealTime {
		command.Env = append(command.Env, verdict.RealTimeVariable+"=1")
	}
	return command, nil
}

func (a *attempt) verdictFile() string { return filepath.Join(a.scratch.Path, "verdict") }

// judge holds the way in which the replay ended against the recording.
func (a *attempt) judge(exit trace.Exit, pid int) (trace.Exit, error) {
	text, err := os.ReadFile(a.verdictFile())
	if errors.Is(err, fs.ErrNotExist) {
		if exit.Signal == os.Interrupt.String() {
			return exit, nil
		}
		if err := a.endedEarly(exit, pid); err != nil {
			return exit, err
		}
		return exit, a.compareEndings(exit)
	} else if err != nil {
		return exit, err
	}
	v, err := verdict.Parse(string(text))
	if err != nil {
		return exit, err
	}
	switch v.Outcome {
	case verdict.Complete:
		return exit, a.compareEndings(exit)
	case verdict.Unverified:
		return exit, a.unverified(v)
	case verdict.Stopped:
		if a.Route != nil && a.Route.Partial {
			return trace.Exit{}, nil
		}
		return a.stopped(), nil
	case verdict.Diverged:
		return exit, a.diverged(v)
	case verdict.Stalled:
		return exit, a.stalled(v)
	}
	return exit, fmt.Errorf("cannot replay: %s", display.Clean(v.Why))
}

func (a *attempt) compareEndings(exit trace.Exit) error {
	recorded := a.process.Trace.Exit
	if recorded == nil || *recorded == exit || exit.Signal == os.Interrupt.String() {
		return nil
	}
	return a.failure("replay diverged after its last event: the program ended with %s, and the recording with %s\n", ending(exit), ending(*recorded))
}

// stopped says how a recording ended that the program did not end itself, and returns its status.
func (a *attempt) stopped() trace.Exit {
	const killed, crashed = 128 + 9, 2
	recorded := a.process.Trace.Exit
	crash, _, _ := strings.Cut(strings.TrimPrefix(a.process.Trace.Crash(), "ddgen: "), "\n")
	switch {
	case a.process.Trace.Stopped:
		a.Note("replayed every event; recording stopped here while the program ran on, so the rest cannot be replayed")
		return trace.Exit{}
	case recorded != nil:
		a.Note("replayed every event; here the recording ended with %s", cmp.Or(display.Clean(crash), ending(*recorded)))
		return *recorded
	case crash != "":
		a.Note("replayed every event; here the recording ended with %s", display.Clean(crash))
		return trace.Exit{Status: crashed}
	}
	a.Note("replayed every event; the recording stops here, as it does when a program is killed. If it was to end by itself, allow it longer with --timeout")
	return trace.Exit{Status: killed}
}

func ending(exit trace.Exit) string {
	if exit.Signal != "" {
		return "the signal '" + display.Clean(exit.Signal) + "'"
	}
	return fmt.Sprint("status ", exit.Status)
}

// Choose returns the processes of run to replay: the one that is named, or else those that ddgen started.
func Choose(run *history.Run, name string) ([]*history.Process, error) {
	var ids []string
	var started []*history.Process
	for _, p := range run.Processes {
		if p.ID == name || name == "" && len(run.Processes) == 1 {
			return []*history.Process{p}, nil
		}
		ids = append(ids, display.Clean(p.ID))
		if p.Trace.Exit != nil {
			started = append(started, p)
		}
	}
	switch {
	case name != "":
		return nil, fmt.Errorf("--process: the run has no process %q; it has %s", name, strings.Join(ids, ", "))
	case len(started) == 0:
		return nil, fmt.Errorf("the run has several processes; name one with --process: %s", strings.Join(ids, ", "))
	}
	return started, nil
}
