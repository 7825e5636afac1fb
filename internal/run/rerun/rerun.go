// Package rerun executes a recorded process again, and explains a replay that fails.
//
// [Replay] does all of that. A caller that controls the process itself, as the console does, starts the
// task of [Prepare] and gives the exit to [Attempt.Judge]. Both get the binary from [Program], which checks the user's [Consent].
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

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/scratch"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// Options steer a replay. The zero value replays the recorded binary with no input or output.
type Options struct {
	Consent
	Binary   string        // in place of the recorded one
	Timeout  time.Duration // of a stall; 0 derives one from the recording
	RealTime bool
	Stdin    string            // a file for the reads of the standard input that were not recorded, in a live replay
	Env      []string          // settings to add to ddgen's own environment
	Route    *checkpoint.Route // to follow, or nil to replay every event
	Job      job.Job           // what else to ask of the process: an index, values or a copy of its program
	Streams  launch.Streams
	Note     func(format string, args ...any) // tells the user something, unless it is nil
}

// A Failure is a replay that did not repeat its recording, or found a restored goroutine not to be in the recorded state.
type Failure struct {
	Loop trace.Site // of that goroutine, or the zero Site if no loop is to blame
	// Reported says that the program itself found the difference. Otherwise it only ended too early or in another way, as a job may make it.
	Reported bool
	report   string
}

func (f *Failure) Error() string { return f.report }

// NoRaceReports is the setting for a replay that leaves out synchronisation, or reads memory with none.
const NoRaceReports = "GORACE=report_bugs=0"

// An Attempt is one replay of one process. It must be closed.
type Attempt struct {
	Task launch.Task

	options Options
	run     *history.Run // which may be unscanned until there is something to report
	process *history.Process
	header  trace.Header
	names   *display.Names
	scratch *scratch.Dir // holds the result, and the replay's own trace
	files   []*os.File   // of its standard input
	starved bool         // its standard input is a pipe on which nothing comes
}

// Replay executes a process of run again, and returns how it ended.
func Replay(run *history.Run, process *history.Process, options Options) (trace.Exit, error) {
	a, err := Prepare(run, process, options)
	if err != nil {
		return trace.Exit{}, err
	}
	defer a.Close()
	return a.supervise()
}

// Prepare returns a replay for a caller that starts and watches its task itself.
func Prepare(run *history.Run, process *history.Process, options Options) (*Attempt, error) {
	if !process.Trace.Replayable() {
		return nil, fmt.Errorf("cannot replay %s: %s", process.Trace.Path, process.Trace.Damage)
	}
	program, err := Program(process, options)
	if err != nil {
		return nil, err
	}
	a := &Attempt{options: options, run: run, process: process, header: process.Trace.Header, names: display.NewNames(run)}
	a.Task = launch.Task{Program: program, Job: options.Job, Streams: launch.Streams{Out: options.Streams.Out, Err: options.Streams.Err}}
	a.scratch, err = scratch.New("replay")
	if err != nil {
		return nil, err
	}
	for _, step := range []func() error{a.makeExecutable, a.setProgram, a.setJob, a.connectInput} {
		if err := step(); err != nil {
			a.Close()
			return nil, err
		}
	}
	return a, nil
}

// Dir returns the folder into which the replay records itself.
func (a *Attempt) Dir() string { return a.scratch.Path }

// Close removes [Attempt.Dir].
func (a *Attempt) Close() {
	for _, file := range a.files {
		file.Close()
	}
	a.scratch.Remove()
}

// setProgram gives the task the arguments, the folder and the GODEBUG of the recording.
func (a *Attempt) setProgram() error {
	args, err := a.arguments()
	if err != nil {
		return err
	}
	program := &a.Task.Program
	if len(args) > 0 {
		program.Name, program.Args = args[0], args[1:]
	}
	program.Dir = a.workingDir()
	own := (&exec.Cmd{Dir: program.Dir}).Environ() // with PWD to match
	program.Env = slices.DeleteFunc(append(own, a.options.Env...), func(entry string) bool { return strings.HasPrefix(entry, "GODEBUG=") })
	if a.header.GODEBUG != "" {
		program.Env = append(program.Env, "GODEBUG="+a.header.GODEBUG)
	}
	return nil
}

// workingDir returns the folder in which the program starts. A hermetic replay never looks at it.
func (a *Attempt) workingDir() string {
	if !a.options.Live {
		return a.Dir()
	}
	if info, err := os.Stat(a.header.Dir); err == nil && info.IsDir() {
		return a.header.Dir
	}
	a.note("the recording ran in %s, which is gone; replaying in the current folder", display.Clean(a.header.Dir))
	return ""
}

func (a *Attempt) setJob() (err error) {
	j := &a.Task.Job
	j.Out, j.ResultFile, j.KeepProgram = a.Dir(), filepath.Join(a.Dir(), "result"), cmp.Or(j.KeepProgram, new(false))
	j.Replay.Timeout, j.Replay.RealTime, j.Replay.Edited = a.options.Timeout, a.options.RealTime, a.options.Binary != ""
	if !a.options.Live {
		j.Replay.Hermetic, j.Replay.Seed = true, a.header.Seed
	}
	j.Replay.Trace, err = filepath.Abs(a.process.Trace.Path)
	if err != nil || a.options.Route == nil {
		return err
	}
	j.Replay.Route = filepath.Join(a.Dir(), "route")
	a.Task.Env = append(a.Task.Env, NoRaceReports)
	return os.WriteFile(j.Replay.Route, a.options.Route.Append(nil), 0o600)
}

func (a *Attempt) note(format string, args ...any) {
	if a.options.Note != nil {
		a.options.Note(format, args...)
	}
}

// Judge compares the result and the exit of a task that ended by itself with the recording.
func (a *Attempt) Judge(exit trace.Exit) (trace.Exit, error) {
	result, err := a.Task.Result()
	if err != nil || result.Outcome != job.Complete && result.Outcome != job.Stopped {
		if err := a.run.Scan(); err != nil {
			return exit, err
		}
	}
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && exit.Signal == os.Interrupt.String():
		return exit, nil
	case missing:
		return exit, a.endedEarly(exit)
	case err != nil:
		return exit, err
	}
	if failure := a.reported(result); failure != nil {
		return exit, failure
	}
	switch result.Outcome {
	case job.Complete:
		return exit, a.compareEndings(exit)
	case job.Stopped:
		if a.options.Route != nil && a.options.Route.Partial {
			return trace.Exit{}, nil
		}
		return a.stopped(), nil
	case job.Unrecorded:
		return exit, a.unrecorded(result)
	}
	return exit, fmt.Errorf("cannot replay: %s", display.Clean(result.Why))
}

// Differed returns the [Failure] that the program has reported so far, or nil. It need not have ended.
func (a *Attempt) Differed() error {
	result, _ := a.Task.Result() // with none, it has reported nothing
	if failure := a.reported(result); failure != nil {
		return failure
	}
	return nil
}

// reported returns nil unless the result says that the replay has left its recording.
func (a *Attempt) reported(result job.Result) (failure *Failure) {
	switch result.Outcome {
	case job.Unverified:
		failure = a.unverified(result)
	case job.Diverged:
		failure = a.diverged(result)
	case job.Stalled:
		failure = a.stalled(result)
	default:
		return nil
	}
	failure.Reported = true
	return failure
}

func (a *Attempt) unverified(result job.Result) *Failure {
	u := &Failure{report: display.Clean(result.Why)}
	for _, p := range result.Places {
		who := a.name(p.Goroutine)
		if p.Site != "" {
			u.Loop = a.siteOf(p)
			who += ", in its loop at " + a.names.Position(&u.Loop)
		}
		u.report = "the check of " + who + " failed: " + u.report
	}
	return u
}

func (a *Attempt) compareEndings(exit trace.Exit) error {
	if err := a.comparePanics(); err != nil {
		return err
	}
	recorded := a.process.Trace.Exit
	if recorded == nil || *recorded == exit || exit.Signal == os.Interrupt.String() || a.silencedRace(*recorded, exit) {
		return nil
	}
	return a.failure(evidence{}, "replay diverged after its last event: the program ended with %s, and the recording with %s\n", ending(exit), ending(*recorded))
}

// raceStatus is that of a program in which the race detector has found something. A test fails instead.
const raceStatus = 66

// silencedRace reports whether two endings differ only as they must if the recording reported a race and the replay may not.
func (a *Attempt) silencedRace(recorded, exit trace.Exit) bool {
	failedByRace := recorded.Status == raceStatus || recorded.Status == 1 && a.isTest()
	return a.header.Race && failedByRace && exit == trace.Exit{} && slices.Contains(a.Task.Env, NoRaceReports)
}

// stopped says how a recording ended that the program did not end itself, and returns its status.
func (a *Attempt) stopped() trace.Exit {
	const killed, crashed = 128 + 9, 2
	recorded := a.process.Trace.Exit
	crash, _, _ := strings.Cut(strings.TrimPrefix(a.process.Trace.Crash(), "ddgen: "), "\n")
	switch {
	case a.process.Trace.Stopped:
		a.note("replayed every event; recording stopped here while the program ran on, so the rest cannot be replayed")
		return trace.Exit{}
	case recorded != nil:
		a.note("replayed every event; here the recording ended with %s", cmp.Or(display.Clean(crash), ending(*recorded)))
		return *recorded
	case crash != "":
		a.note("replayed every event; here the recording ended with %s", display.Clean(crash))
		return trace.Exit{Status: crashed}
	}
	a.note("replayed every event; the recording stops here, as it does when a program is killed. If it was to end by itself, allow it longer with --timeout")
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
