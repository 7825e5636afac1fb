// Package launch starts every process that ddgen needs, so that it dies with ddgen, and gives recorded ones their run folders.
package launch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"

	"github.com/ddgen/ddgen/internal/run/exits"
	"github.com/ddgen/ddgen/internal/run/hang"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Program is an instrumented binary with all that the go command would start it with.
type Program struct {
	Package string   // import path
	Path    string   // of the binary
	Args    []string // without the program's name
	Dir     string
	Env     []string // the whole environment; later entries win
	Exec    []string // the command that starts the binary, as given by -exec
}

// Streams are a process's standard input, output and error. Nil is the null device.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Inherited returns ddgen's own streams.
func Inherited() Streams { return Streams{os.Stdin, os.Stdout, os.Stderr} }

// Command prepares the program's process.
func (p Program) Command(streams Streams) *exec.Cmd {
	args := slices.Concat(p.Exec, []string{p.Path}, p.Args)
	command := exec.Command(args[0], args[1:]...)
	command.Dir, command.Env = p.Dir, slices.Clip(p.Env)
	command.Stdin, command.Stdout, command.Stderr = streams.In, streams.Out, streams.Err
	return command
}

// Record runs program with its trace going to run, an absolute folder, and notes there how it ended.
// Every process that ddgen records is started here. One that deadlocks unnoticed by Go is ended.
func Record(program Program, run string, streams Streams) (trace.Exit, error) {
	command := program.Command(streams)
	watch := hang.New(run)
	defer watch.Close()
	command.Env = append(command.Env, "DDGEN_OUT="+run, watch.Setting())
	exit, err := superviseWatched(command, watch)
	if err != nil {
		return exit, err
	}
	// No trace has this id if the process died before the runtime started, or if Exec forked.
	if err := exits.Record(run, command.Process.Pid, exit); err != nil && !errors.Is(err, os.ErrNotExist) {
		return exit, fmt.Errorf("cannot note the exit status in the trace: %w", err)
	}
	return exit, nil
}

// Supervise runs command to its end, and passes on the signals that ddgen receives meanwhile.
// Death by a signal has the status that a shell would give it.
func Supervise(command *exec.Cmd) (trace.Exit, error) { return supervise(command, func() {}) }

func supervise(command *exec.Cmd, started func()) (trace.Exit, error) {
	signals := make(chan os.Signal, 16)
	notify(signals, forwarded)
	defer signal.Stop(signals)

	ended, err := startTied(command)
	if err != nil {
		return trace.Exit{}, err
	}
	started()
	for {
		select {
		case received := <-signals:
			if !reachedChildToo(received) {
				_ = command.Process.Signal(received) // it may just have ended
			}
		case err := <-ended:
			if command.ProcessState == nil {
				return trace.Exit{}, err
			}
			return exitOf(command.ProcessState), nil
		}
	}
}

// notify leaves ignored signals, as under nohup, ignored: children inherit that only while there is no handler.
func notify(to chan<- os.Signal, signals []os.Signal) {
	for _, s := range signals {
		if !signal.Ignored(s) {
			signal.Notify(to, s)
		}
	}
}
