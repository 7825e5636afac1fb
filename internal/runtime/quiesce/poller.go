package quiesce

import (
	"runtime"
	"time"

	"github.com/ddgen/ddgen/internal/runtime/goroutine"
)

// A System is the process in which a wait takes place. Wherever one is asked for, nil stands for this process.
type System interface {
	Now() time.Duration // on a monotonic clock, which is real even in a synctest bubble
	Look() View
	// Pause lets other goroutines run. It only yields if the duration is 0.
	Pause(time.Duration)
}

type process struct{}

func (process) Now() time.Duration { return time.Duration(goroutine.Now()) }

func (process) Look() View { return Look() }

func (process) Pause(duration time.Duration) {
	if duration == 0 {
		runtime.Gosched()
	} else {
		Sleep(duration)
	}
}

const (
	// Most waits end within microseconds, so for this long a poller only yields, and takes no view.
	spin = 200 * time.Microsecond
	// After that, pauses and the gaps between views grow with the wait, up to these.
	longestPause, longestGap = 2 * time.Millisecond, 50 * time.Millisecond
)

// A Poller paces one wait:
//
//	for p := quiesce.NewPoller(nil); !allAtGate(); p.Pause() {
//		if p.Due() && othersRest(p.Look(), p.Waited()) {
//			break
//		}
//	}
type Poller struct {
	// NoSleep makes the poller only yield. A goroutine in a synctest bubble needs that, since its sleep takes no real time.
	NoSleep bool

	system   System
	began    time.Duration
	nextLook time.Duration // since began
}

// NewPoller begins a wait.
func NewPoller(system System) Poller {
	if system == nil {
		system = process{}
	}
	return Poller{system: system, began: system.Now(), nextLook: spin}
}

// Waited returns how long the wait has lasted.
func (p *Poller) Waited() time.Duration { return p.system.Now() - p.began }

// Pause lets the other goroutines run for a moment.
func (p *Poller) Pause() {
	if waited := p.Waited(); waited < spin || p.NoSleep {
		p.system.Pause(0)
	} else {
		p.system.Pause(min(waited/4, longestPause))
	}
}

// Due reports whether it is time for another view.
func (p *Poller) Due() bool { return p.Waited() >= p.nextLook }

// Look takes a view, due or not. The next is put off so that the world is stopped for at most a third of the time.
func (p *Poller) Look() View {
	before := p.Waited()
	view := p.system.Look()
	after := p.Waited()
	p.nextLook = after + max(min(before, longestGap), 2*(after-before))
	return view
}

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
