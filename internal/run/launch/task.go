// Package launch starts every process that ddgen needs, so that it dies with ddgen.
//
// A recorded program is started as a [Task], which hands it a job. [Record] is the task of recording
// into the folder that a [Destination] opens. [Run], [Start] and [Supervise] are for other programs.
package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/run/exits"
	"github.com/ddgen/ddgen/internal/run/hang"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Program is an instrumented binary with all that the go command would start it with.
type Program struct {
	Package string   // import path
	Path    string   // of the binary
	Name    string   // its first argument, if that is not Path
	Args    []string // the others
	Dir     string
	Env     []string // the whole environment; later entries win
	Exec    []string // the command that starts the binary, as given by -exec
	// Legacy is what [IsLegacy] says of the binary. It is false for one that ddgen has just built.
	Legacy bool
}

// Streams are a process's standard input, output and error. Nil is the null device.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Inherited returns ddgen's own streams.
func Inherited() Streams { return Streams{os.Stdin, os.Stdout, os.Stderr} }

// A Task is one execution of a program with a job. Every recorded program is started as one.
type Task struct {
	Program
	Job       job.Job
	Streams   Streams
	WaitDelay time.Duration // as in [exec.Cmd]
	PID       int           // set once it has started
}

// Start starts the task beside ddgen, out of reach of the terminal's signals.
func (t *Task) Start() (*Child, error) {
	child, err := Start(t.command())
	if err == nil {
		t.PID = child.PID()
	}
	return child, err
}

// Run runs the task to its end, as [Supervise] does. Unless watch is nil, it runs beside the process
// and may kill that. Its context ends when the process has, and Run waits for it to return.
func (t *Task) Run(watch func(context.Context, *Child)) (trace.Exit, error) {
	command := t.command()
	exit, err := supervise(command, watch)
	if err == nil {
		t.PID = command.Process.Pid
	}
	return exit, err
}

func (t *Task) command() *exec.Cmd {
	words := slices.Concat(t.Exec, []string{t.Path}, t.Args)
	command := exec.Command(words[0], words[1:]...)
	command.Args[len(t.Exec)] = cmp.Or(t.Name, t.Path)
	environ := job.Job.Environ
	if t.Legacy {
		environ = legacyEnviron
	}
	command.Dir, command.Env, command.WaitDelay = t.Dir, slices.Concat(t.Env, environ(t.Job)), t.WaitDelay
	command.Stdin, command.Stdout, command.Stderr = t.Streams.In, t.Streams.Out, t.Streams.Err
	return command
}

// Result returns the process's answer. The error is [os.ErrNotExist] if it has given none.
func (t *Task) Result() (job.Result, error) {
	text, err := os.ReadFile(t.Job.ResultFile)
	switch {
	case err != nil:
		return job.Result{}, err
	case t.Legacy:
		return parseLegacyResult(string(text))
	}
	return job.ParseResult(text)
}

// Record runs program with its trace going to run, an absolute folder, and notes there how it ended.
// A process that deadlocks unnoticed by Go is ended.
func Record(program Program, run string, streams Streams) (trace.Exit, error) {
	watch := hang.New(run)
	defer watch.Close()
	tell := func(message string) {
		if streams.Err != nil {
			fmt.Fprintln(streams.Err, message)
		}
	}
	task := Task{Program: program, Streams: streams, Job: job.Job{Out: run, Probe: watch.File != "", ResultFile: watch.File}}
	var deadlock string
	exit, err := task.Run(func(ctx context.Context, child *Child) {
		if found := watch.Await(ctx, child.PID(), tell); found != "" && child.command.Process.Kill() == nil {
			deadlock = found
		}
	})
	if deadlock != "" && exit.Status != 0 {
		tell(deadlock)
		exit, err = trace.Exit{Status: hang.Status}, cmp.Or(err, watch.Save(deadlock))
	}
	if err != nil {
		return exit, err
	}
	// No trace has this id if the process died before the runtime started, or if Exec forked.
	if err := exits.Record(run, task.PID, exit); err != nil && !errors.Is(err, os.ErrNotExist) {
		return exit, fmt.Errorf("cannot note the exit status in the trace: %w", err)
	}
	return exit, nil
}
