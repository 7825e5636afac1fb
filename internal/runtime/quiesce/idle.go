package quiesce

import "time"

// An IdleTimer measures, for a watchdog, how long a count of progress has stood still.
// It adds up the watchdog's ticks and reads no clock, so that a process that is stopped or starved does not seem idle.
type IdleTimer struct {
	progress uint64
	idle     time.Duration
}

// Tick is called once in each period, and returns the idle time. That is 0 if progress has changed.
//
//go:norace
func (t *IdleTimer) Tick(period time.Duration, progress uint64) time.Duration {
	t.idle += period
	if t.progress != progress {
		t.progress, t.idle = progress, 0
	}
	return t.idle
}
