package launch

import (
	"context"
	"fmt"
	"os/exec"
	"sync"

	"github.com/ddgen/ddgen/internal/run/hang"
	"github.com/ddgen/ddgen/logging/trace"
)

// superviseWatched is [Supervise] for a process that is ended if watch finds it deadlocked.
func superviseWatched(command *exec.Cmd, watch *hang.Watch) (trace.Exit, error) {
	tell := func(message string) {
		if command.Stderr != nil {
			fmt.Fprintln(command.Stderr, message)
		}
	}
	ctx, stop := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	var deadlock *hang.Deadlock
	exit, err := supervise(command, func() {
		watching.Go(func() {
			if found := watch.Await(ctx, command.Process.Pid, tell); found != nil && command.Process.Kill() == nil {
				deadlock = found
			}
		})
	})
	stop()
	watching.Wait()
	if deadlock == nil || err != nil || exit.Status == 0 {
		return exit, err
	}
	tell(deadlock.Message)
	return trace.Exit{Status: hang.Status}, deadlock.Save()
}
