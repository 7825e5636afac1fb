package launch

import (
	"os/exec"

	"github.com/ddgen/ddgen/logging/trace"
)

// A Child is a process that runs beside ddgen, out of reach of the terminal's signals.
type Child struct {
	command *exec.Cmd
	done    chan struct{}
}

// Start starts command as a child.
func Start(command *exec.Cmd) (*Child, error) {
	leaveGroup(command)
	ended, err := startTied(command)
	if err != nil {
		return nil, err
	}
	c := &Child{command, make(chan struct{})}
	go func() {
		<-ended // Exit tells how it ended
		close(c.done)
	}()
	return c, nil
}

// PID returns the child's process id.
func (c *Child) PID() int { return c.command.Process.Pid }

// Path returns the child's executable.
func (c *Child) Path() string { return c.command.Path }

// Done is closed once the child has ended.
func (c *Child) Done() <-chan struct{} { return c.done }

// Kill ends the child, unless it has ended.
func (c *Child) Kill() { _ = c.command.Process.Kill() }

// Exit waits for the child, and returns how it ended.
func (c *Child) Exit() trace.Exit {
	<-c.done
	return exitOf(c.command.ProcessState)
}
