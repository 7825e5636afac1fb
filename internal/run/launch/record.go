package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/run/exits"
	"github.com/ddgen/ddgen/internal/run/hang"
	"github.com/ddgen/ddgen/logging/trace"
)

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
