package recall

import (
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/base/stacks"
)

// A watchdog stops the wait for goroutines that sit in uninstrumented code.
// It is a timer rather than a goroutine, so that the program's leak checks do not see it.
type watchdog struct {
	progress, seen uint64
	idle           time.Duration
	misses         int // cuts in a row
}

const (
	tick = 5 * time.Millisecond
	// How long all must be idle before a cut goes ahead without a goroutine that has had its events,
	shortWait = 30 * time.Millisecond
	// or without one that the recording saw come to an operation,
	longWait = 10 * shortWait
	// and before a cut is given up because events are missing. A replay gives up a little later.
	lastWait = 3 * time.Second

	maxMisses = 3
)

func (r *reader) watch() { time.AfterFunc(tick, r.check) }

// check counts idle time in ticks, so that a stopped or starved process does not seem idle.
func (r *reader) check() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.idle += tick
	if r.seen != r.progress {
		r.seen, r.idle = r.progress, 0
	}
	if !r.reading && r.idle > 0 && r.idle%shortWait == 0 {
		r.relent()
	}
	r.advance()
	r.watch()
}

func (r *reader) relent() {
	var awaited []*actor
	patience := shortWait
	for _, stop := range r.cut.Stops {
		a := r.actorOf(stop.Goroutine)
		if !a.awaited {
			continue
		}
		awaited = append(awaited, a)
		if a.events < a.Seq {
			patience = lastWait
		} else if a.Mode >= AtPlace {
			patience = max(patience, longWait)
		}
	}
	switch {
	case r.idle < patience || anyRuns(awaited):
	case patience == lastWait:
		r.finishCut(true)
	default:
		for _, a := range awaited {
			a.seenIdle = true
			r.settle(a)
		}
	}
}

// anyRuns reports whether one of the goroutines is computing, and so may be changing what would be read.
func anyRuns(actors []*actor) bool {
	activities := stacks.All().Activities()
	return slices.ContainsFunc(actors, func(a *actor) bool { return activities.Of(a.goID) == stacks.Computing })
}
