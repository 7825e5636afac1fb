package timing

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/replay"
)

// Go notices a deadlock only when no timer is running. In a module from before Go 1.23 that includes
// the timers which nobody waits for. A search keeps those from running, and so has deadlocks
// that its replay comes to only if it stops them.

var (
	running      []*time.Timer // only in the replay of a deadlock
	runningMutex race.Mutex
)

// silenceAtDeadlock has [Silence] stop a timer or ticker.
//
//go:norace
func silenceAtDeadlock(g *goroutine.G, real *time.Timer) {
	if replayer := gate.Replaying(); replayer != nil && g.Bubble == 0 && replayer.Script().Ending == replay.Deadlocked {
		runningMutex.Lock()
		defer runningMutex.Unlock()
		running = race.Append(running, real)
	}
}

// Silence stops the program's timers, once a replay has repeated every event before a deadlock.
//
//go:norace
func Silence() {
	runningMutex.Lock()
	defer runningMutex.Unlock()
	for _, real := range running {
		real.Stop()
	}
	running = nil
}
