package launch

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"sync"

	"github.com/ddgen/ddgen/logging/trace"
)

// A Child is a process that ddgen has started.
type Child struct {
	command *exec.Cmd
	done    chan struct{}
	err     error // of the wait; set before done is closed
}

// Start starts command beside ddgen, out of reach of the terminal's signals.
func Start(command *exec.Cmd) (*Child, error) {
	leaveGroup(command)
	return startTied(command)
}

// Run is [exec.Cmd.Run] for a process that dies with ddgen.
func Run(command *exec.Cmd) error {
	child, err := startTied(command)
	if err != nil {
		return err
	}
	<-child.done
	return child.err
}

// Supervise runs command to its end, and passes on the signals that ddgen receives meanwhile.
// Death by a signal has the status that a shell would give it.
func Supervise(command *exec.Cmd) (trace.Exit, error) { return supervise(command, nil) }

// supervise returns once the child has ended, and watch has returned unless it is nil.
func supervise(command *exec.Cmd, watch func(context.Context, *Child)) (trace.Exit, error) {
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	signals := make(chan os.Signal, 16)
	notify(signals, forwarded)
	defer signal.Stop(signals)

	child, err := startTied(command)
	if err != nil {
		return trace.Exit{}, err
	}
	if watch != nil {
		watching.Go(func() { watch(ctx, child) })
	}
	for {
		select {
		case received := <-signals:
			if !reachedChildToo(received) {
				child.Signal(received)
			}
		case <-child.done:
			if command.ProcessState == nil {
				return trace.Exit{}, child.err
			}
			return child.Exit(), nil
		}
	}
}

// PID returns the child's process id.
func (c *Child) PID() int { return c.command.Process.Pid }

// Path returns the child's executable.
func (c *Child) Path() string { return c.command.Path }

// Done is closed once the child has ended.
func (c *Child) Done() <-chan struct{} { return c.done }

// Signal sends the child a signal, unless it has ended.
func (c *Child) Signal(s os.Signal) { _ = c.command.Process.Signal(s) }

// Kill ends the child, unless it has ended.
func (c *Child) Kill() { _ = c.command.Process.Kill() }

// Exit waits for the child, and returns how it ended.
func (c *Child) Exit() trace.Exit {
	<-c.done
	return exitOf(c.command.ProcessState)
}
