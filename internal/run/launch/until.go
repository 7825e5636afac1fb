package launch

import (
	"context"
	"os/exec"

	"github.com/ddgen/ddgen/logging/trace"
)

// SuperviseUntil is [Supervise] for a process that is killed if ctx ends first.
func SuperviseUntil(ctx context.Context, command *exec.Cmd) (trace.Exit, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return supervise(command, func() {
		context.AfterFunc(ctx, func() { _ = command.Process.Kill() }) // it may have ended
	})
}
