package replayer

import (
	"runtime"
	"time"
	_ "unsafe" // for go:linkname

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/quiesce"
	"github.com/ddgen/ddgen/replay"
)

// A watchdog does all in a replay that depends on real time. It is a timer rather than a goroutine,
// so that the program's leak checks do not see it. The replayer's mutex guards it.
type watchdog struct {
	idle      quiesce.IdleTimer
	pauses    int // goroutines that wait out real time, and the debugger if it has halted the program
	deadlines []deadline
	loaded    *race.Edge    // from the making of the script, before any of the program's own code
	timers    []*time.Timer // the program's, if the recording ends in a deadlock

	pausedAt        int64 // by the debugger, or 0
	pausedDeadlines []deadline
}

// A deadline is that of a context, for which perhaps only uninstrumented code waits.
type deadline struct {
	context uint64
	due     int64
	ringer  gate.Ringer
}

const tick = 10 * time.Millisecond

//go:norace
func (r *Replayer) watch() {
	race.Disable()
	watched = r
	time.AfterFunc(tick, checkHidden)
	race.Enable()
}

// watched is the process's only replayer.
var watched *Replayer

// checkHidden has a name that keeps its goroutine out of runtime.NumGoroutine, as goroutine.GoHidden explains.
//
//go:linkname checkHidden runtime.ddgenHiddenWatchdog
//go:norace
func checkHidden() { watched.check() }

//go:norace
func (r *Replayer) check() {
	r.mutex.Lock()
	defer r.unlock()
	if r.pauses > 0 || r.tracker != nil && r.tracker.Busy() {
		r.core.Progress++
	}
	idle := r.idle.Tick(tick, r.core.Progress)
	r.ringDeadlines()
	switch r.core.Judge(idle) {
	case replay.InDeadlock:
		// Go notices a deadlock only when no timer is running, the watchdog's included. In a module from before Go 1.23
		// even those count that nobody waits for. A search keeps them from running, so the replay of its deadlock must too.
		for _, timer := range r.timers {
			timer.Stop()
		}
		r.timers = nil
		return
	case replay.Stopped:
		r.fail(job.Result{Outcome: job.Stopped})
	case replay.Stalled:
		r.fail(job.Result{Outcome: job.Stalled, Why: r.core.Timeout.Round(tick).String(), Places: r.places()})
	}
	if idle > 0 && r.core.MayExcuse() && r.isAtRest(idle) {
		r.core.Excuse()
	} else if idle > 0 {
		r.core.Relent(idle, gate.Installed.HoldsUp)
	}
	// A goroutine may only be computing, so collections come ever more rarely: after 1, 2, 4 and more ticks.
	if ticks := idle / tick; ticks > 0 && ticks&(ticks-1) == 0 && r.core.AwaitsCollector() {
		goroutine.GoHidden(runtime.GC)
	}
	r.watch()
}

// isAtRest reports whether no goroutine computes. One that has waited a second for the system is taken to wait for another.
//
//go:norace
func (r *Replayer) isAtRest(idle time.Duration) bool {
	view, patience := quiesce.Look(), quiesce.Patience{Outside: time.Second, Syscall: time.Second}
	for _, g := range r.goroutines {
		if g != nil && patience.Judge(view.Activity(g.goID), idle) != quiesce.AtRest {
			return false
		}
	}
	return view.Busiest(nil) != stacks.Computing
}

//go:norace
func (r *Replayer) places() (places []job.Place) {
	view := quiesce.Look()
	for _, g := range r.goroutines {
		if g == nil {
			continue
		}
		place := g.place()
		place.Done = g.core.ObjectEvents()
		if stack := view.Stack(g.goID); stack != nil && place.State == replay.Running {
			place.Stack = stack.Text
		}
		places = append(places, place)
	}
	for _, number := range r.core.Absent() {
		places = append(places, job.Place{Goroutine: number, State: replay.Absent})
	}
	return places
}

// addTimer leaves a debugger's timers alone, since the program needs them if it goes on from a branch.
//
//go:norace
func (r *Replayer) addTimer(timer *time.Timer) {
	if gate.MayBranch() {
		return
	}
	r.mutex.Lock()
	defer r.unlock()
	r.timers = race.Append(r.timers, timer)
}

// Expire implements [gate.Recording].
//
//go:norace
func (r *Replayer) Expire(context uint64, left time.Duration, ringer gate.Ringer) {
	r.mutex.Lock()
	defer r.unlock()
	if due := goroutine.Now() + int64(left); due > 0 { // or it has overflowed
		r.deadlines = race.Append(r.deadlines, deadline{context, due, ringer})
	}
}

//go:norace
func (r *Replayer) ringDeadlines() {
	kept, now := 0, goroutine.Now()
	for _, d := range r.deadlines {
		if d.due <= now && r.core.MayEnd(d.context) {
			go ringAfter(r.loaded, d.ringer)
		} else {
			r.deadlines[kept] = d
			kept++
		}
	}
	r.deadlines = r.deadlines[:kept]
}

// ringAfter runs on a goroutine that the race detector sees as following nothing, and a ringer reads the script.
//
//go:norace
func ringAfter(loaded *race.Edge, ringer gate.Ringer) {
	loaded.Acquire()
	ringer.Ring()
}
