package rerun

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/logging/trace"
)

// supervise runs the replay, and judges it.
//
// The program has a watchdog of its own. But that is a timer, and Go notices no deadlock while one is running.
// So after the last event before a deadlock, the watch is kept from here.
func (a *Attempt) supervise() (trace.Exit, error) {
	timeout, deadlocked, killed := cmp.Or(a.options.Timeout, 10*time.Second), stacks.Parse(a.process.Trace.Crash()).Asleep(), false
	exit, err := a.Task.Run(func(ctx context.Context, child *launch.Child) {
		if deadlocked && a.outlivesResult(ctx, timeout) {
			child.Kill()
			killed = true
		}
	})
	if err != nil {
		return exit, fmt.Errorf("cannot start the program: %w", err)
	}
	if killed && exit != *cmp.Or(a.process.Trace.Exit, &trace.Exit{Status: 2}) {
		return exit, a.failure(evidence{}, "replay stalled: every event was replayed, but the deadlock that ended the recording had not come after %v\n"+
			"  a goroutine or a timer is still running, and --timeout allows it longer\n", timeout)
	}
	return a.Judge(exit)
}

// outlivesResult reports whether the result has been there for timeout before ctx ends.
// It counts ticks, so that a suspended replay does not seem to stall.
func (a *Attempt) outlivesResult(ctx context.Context, timeout time.Duration) bool {
	const tick = 50 * time.Millisecond
	for waited := time.Duration(0); waited < timeout; {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(tick):
		}
		if _, err := os.Stat(a.Task.Job.ResultFile); err == nil {
			waited += tick
		}
	}
	return true
}
