package gate

import (
	"sync"
	"time"
)

// A Timekeeper decides what time it is, and so when timers fire.
type Timekeeper interface {
	// Now returns the calling goroutine's time.
	Now() time.Time
	// Set makes alarm ring at such a time, in place of any earlier setting.
	Set(alarm *Alarm, when time.Time)
	// Clear keeps alarm from ringing.
	Clear(alarm *Alarm)
}

var (
	timekeeper Timekeeper
	unbranched sync.RWMutex // locked while a debugger may still end a replay
)

// Timekeeping returns the scheduler or the debugger that keeps the time, or nil if time is real.
// A debugger does so in a replay too, though it rings nothing until the replay branches.
//
//go:norace
func Timekeeping() Timekeeper {
	if scheduler != nil {
		return scheduler
	}
	return timekeeper
}

// Interpose puts a debugger before any controller that there is, and returns that.
// It must be called before the first event. keeper may be nil.
func Interpose(debugger Controller, keeper Timekeeper) (inner Controller) {
	inner, controller, timekeeper = controller, debugger, keeper
	if replayer != nil && keeper != nil {
		unbranched.Lock()
	}
	return inner
}

// Branch ends a replay, and lets the program go on in its own way. All goroutines must be halted.
//
//go:norace
func Branch() {
	replayer = nil
	unbranched.Unlock()
}

// AwaitBranch returns true once a debugger has ended the replay, and false at once if there is no debugger.
//
//go:norace
func AwaitBranch() bool {
	unbranched.RLock()
	defer unbranched.RUnlock()
	return timekeeper != nil
}
