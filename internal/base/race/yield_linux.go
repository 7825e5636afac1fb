package race

import (
	"syscall"
	"time"

	"github.com/ddgen/ddgen/internal/base/monotonic"
)

var yields yieldPolicy

//go:norace
func yieldThread() {
	began := uint64(monotonic.Now())
	if !yields.mayYield(began) {
		procyield(30)
		return
	}
	_, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0)
	yields.yielded(began, uint64(monotonic.Now()))
}

func sleepThread() { _ = syscall.Nanosleep(&syscall.Timespec{Nsec: 20_000}, nil) }

// A yieldPolicy says whether a thread that waits for another should yield its processor, or only spin.
//
// A yield takes a microsecond where the process has the machine to itself, and helps if the other thread is in line
// for the same processor. But on a busy machine it puts the thread behind every other process, for many milliseconds,
// and timeouts then fire which natively do not. So a process yields only while it pauses
// so often that throughput is at stake, and its yields have been coming back quickly.
//
// The fields are updated without a lock. A lost update only moves the moment at which the policy changes.
type yieldPolicy struct {
	windowEnd, pauses Uint64 // the pauses of the current window
	hotUntil          Uint64
	busyUntil         Uint64
}

const (
	// A process that pauses so often in one window counts as hot for a while.
	window, hotPauses, hotFor = 20 * time.Millisecond, 1000, time.Second
	// After a slow yield there is none for so many times as long, which bounds the share of time that is lost so.
	slowYield, busyFactor = time.Millisecond, 50
)

// mayYield reports whether a pause that begins now should be a yield. Times are on Go's monotonic clock.
//
//go:norace
func (p *yieldPolicy) mayYield(now uint64) bool {
	if now < p.hotUntil.Load() {
		return now >= p.busyUntil.Load()
	}
	if now >= p.windowEnd.Load() {
		p.windowEnd.Store(now + uint64(window))
		p.pauses.Store(0)
	}
	if p.pauses.Add(1) >= hotPauses {
		p.hotUntil.Store(now + uint64(hotFor))
	}
	return false
}

// yielded notes how long a yield took.
//
//go:norace
func (p *yieldPolicy) yielded(began, ended uint64) {
	if lost := ended - began; lost > uint64(slowYield) {
		p.busyUntil.Store(ended + busyFactor*lost)
	}
}
