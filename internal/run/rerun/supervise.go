package rerun

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/logging/trace"
)

// supervise runs the replay, and judges it.
//
// The program has a watchdog of its own. But that is a timer, and Go notices no deadlock while one is running.
// So after the last event before a deadlock, the watch is kept from here.
func (a *attempt) supervise(command *exec.Cmd) (trace.Exit, error) {
	timeout := cmp.Or(a.Timeout, 10*time.Second)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	if stacks.Parse(a.process.Trace.Crash()).Asleep() {
		go a.stopAfterVerdict(ctx, stop, timeout)
	}
	exit, err := launch.SuperviseUntil(ctx, command)
	if err != nil {
		return exit, fmt.Errorf("cannot start the program: %w", err)
	}
	if ctx.Err() != nil && exit != *cmp.Or(a.process.Trace.Exit, &trace.Exit{Status: 2}) {
		return exit, a.failure("replay stalled: every event was replayed, but the deadlock that ended the recording had not come after %v\n"+
			"  a goroutine or a timer is still running, and --timeout allows it longer\n", timeout)
	}
	return a.judge(exit, command.Process.Pid)
}

// stopAfterVerdict calls stop once the verdict has been there for timeout. It counts ticks, so that a suspended replay does not seem to stall.
func (a *attempt) stopAfterVerdict(ctx context.Context, stop func(), timeout time.Duration) {
	const tick = 50 * time.Millisecond
	for waited := time.Duration(0); waited < timeout; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(tick):
		}
		if _, err := os.Stat(a.verdictFile()); err == nil {
			waited += tick
		}
	}
	stop()
}
