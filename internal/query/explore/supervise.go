package explore

import (
	"context"
	"syscall"
	"time"

	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/logging/trace"
)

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
