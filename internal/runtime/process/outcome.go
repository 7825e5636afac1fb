package process

import (
	"runtime"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/base/store"
)

// ownRun is the stored run that this process has made for itself, if any. No ddgen command waits
// for such a process, so it has to tell the store itself that it passed. Start sets it.
var ownRun string

// manyGoroutines is the most that are worth a dump, which stops the world.
const manyGoroutines = 200

// noteOutcome marks the process's own run as it would stand if the process ended now.
//
//go:norace
func noteOutcome(passed bool) {
	switch {
	case ownRun == "":
	case !passed || race.Errors() > 0:
		store.SetOutcome(ownRun, store.Failed)
	case mayLeak():
		store.SetOutcome(ownRun, store.MayLeak)
	default:
		store.SetOutcome(ownRun, store.Passed)
	}
}

// mayLeak reports whether a goroutine is left waiting for another. Only the tool can tell whether that is a leak.
func mayLeak() bool {
	if count := runtime.NumGoroutine(); count == 1 || count > manyGoroutines {
		return count > 1
	}
	dump := stacks.All()
	for _, g := range dump.Goroutines {
		if g.WaitsForOthers() && !g.Top().In("testing.") {
			return true
		}
	}
	return dump.Err != nil
}

// A T is a *testing.T.
type T interface {
	Cleanup(func())
	Failed() bool
}

var ownTests struct {
	race.SpinLock
	running int
	failed  bool
}

// FollowTest keeps the outcome of a test binary's own run up to date, as such a binary exits out of the runtime's sight.
//
//go:norace
func FollowTest(t T) {
	if ownRun != "" {
		countTest(1, false)
		t.Cleanup(func() { countTest(-1, t.Failed()) })
	}
}

//go:norace
func countTest(change int, failed bool) {
	ownTests.Lock()
	defer ownTests.Unlock()
	ownTests.running += change
	ownTests.failed = ownTests.failed || failed
	noteOutcome(ownTests.running == 0 && !ownTests.failed)
}
