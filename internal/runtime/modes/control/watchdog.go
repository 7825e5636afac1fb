package control

import (
	"os"
	"syscall"
	"time"
	_ "unsafe" // for go:linkname

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/replay"
)

// A watchdog notices when a replay makes no progress. It is a timer rather
// than a goroutine, so that the program's leak checks do not see it.
type watchdog struct {
	progress uint64
	idle     time.Duration
	timers   runningTimers
}

// runningTimers has the program's timers, in the replay of a deadlock.
//
// Go notices a deadlock only when no timer is running. In a module from before Go 1.23 that includes
// the timers which nobody waits for. A search keeps those from running, and so has deadlocks
// that its replay comes to only if it stops them.
type runningTimers struct {
	mutex race.Mutex
	all   []*time.Timer
}

//go:norace
func (t *runningTimers) add(timer *time.Timer) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.all = race.Append(t.all, timer)
}

//go:norace
func (t *runningTimers) stop() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, timer := range t.all {
		timer.Stop()
	}
	t.all = nil
}

const (
	tick = 10 * time.Millisecond
	// lastWords is how long a program may go on after its last event, where the recording was cut short.
	lastWords = 100 * time.Millisecond
)

//go:norace
func (r *replayer) watch() {
	race.Disable()
	watched = r
	time.AfterFunc(tick, checkHidden)
	race.Enable()
}

// watched is the process's only replayer.
var watched *replayer

// checkHidden has a name that keeps its goroutine out of runtime.NumGoroutine, as goroutine.GoHidden explains.
//
//go:linkname checkHidden runtime.ddgenHiddenWatchdog
//go:norace
func checkHidden() { watched.check() }

// check counts idle time in ticks, so that a stopped or starved process does not seem to stall.
//
//go:norace
func (r *replayer) check() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	w := &r.watchdog
	w.idle += tick
	if w.progress != r.progress || r.pacing > 0 || r.crew != nil && r.crew.Busy() {
		w.progress, w.idle = r.progress, 0
	}
	r.ringDeadlines()
	switch ending := r.script.Ending; {
	case r.finished && ending == replay.Deadlocked:
		w.timers.stop()
		return // Go notices a deadlock only once no timer is left
	case r.finished && ending == replay.Killed && w.idle >= lastWords,
		r.finished && ending == replay.Unknown && (w.idle >= r.timeout || w.idle >= lastWords && r.allHeld()):
		r.fail(job.Result{Outcome: job.Stopped})
	case w.idle >= r.timeout:
		r.fail(job.Result{Outcome: job.Stalled, Why: r.timeout.Round(tick).String(), Places: r.places()})
	case w.idle > 0 && !r.excuseStragglers(w.idle):
		r.relent(w.idle)
	}
	r.watch()
}

// relent lets go of the goroutine that is earliest among those whose wait is only a guess, if its patience is over.
//
//go:norace
func (r *replayer) relent(idle time.Duration) {
	var sleeper, exiting *actor
	for _, a := range r.actors {
		switch {
		case a == nil || !a.bed.asleep:
		case a.State == job.Sleeping && (sleeper == nil || a.next.Era < sleeper.next.Era):
			sleeper = a
		case a.State == job.Exiting && !a.exit.Certain && (exiting == nil || a.next.Lamport < exiting.next.Lamport):
			exiting = a
		}
	}
	if sleeper != nil && idle >= sleeper.patience {
		r.advance(sleeper.next.Era)
		r.progress++
	} else if exiting != nil && idle >= exiting.patience {
		exiting.State = job.Running
		exiting.wake(nil)
		r.progress++
	}
}

//go:norace
func (r *replayer) allHeld() bool {
	for _, a := range r.actors {
		if a != nil && !a.bed.asleep {
			return false
		}
	}
	return true
}

//go:norace
func (r *replayer) places() (places []job.Place) {
	byID := stacks.All().ByID()
	for _, a := range r.actors {
		if a != nil {
			a.Done = r.done[a.next.Object]
			if g := byID[a.goID]; g != nil && a.State == job.Running {
				a.Stack = g.Text
			}
			places = append(places, a.Place)
		}
	}
	for _, number := range r.script.Unannounced {
		if !r.claimed[number] {
			places = append(places, job.Place{Goroutine: number, State: job.Absent})
		}
	}
	return places
}

// fail gives the verdict and ends the process, without running any more of the program.
func (r *replayer) fail(v job.Result) {
	r.tell(v)
	syscall.Exit(job.FailureStatus)
}

func (r *replayer) tell(v job.Result) {
	// The process may die at any moment, and must not leave half a verdict.
	draft := r.report + ".draft"
	if r.report != "" && os.WriteFile(draft, []byte(v.String()), 0o600) == nil && os.Rename(draft, r.report) == nil {
		return
	}
	if v.Outcome != job.Complete {
		_, _ = os.Stderr.WriteString("ddgen: replay " + v.String() + "\n")
	}
}
