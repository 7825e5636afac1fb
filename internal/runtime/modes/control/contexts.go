package control

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/replay"
)

// contexts orders what the order of each object does not: a context ends those
// derived from it, so it must wait for the ones that ended before it.
type contexts struct {
	outlives   []int                // for each context, what is left of [replay.Script.Outlives]
	cancellers container.Map[actor] // by the context that each waits to cancel
	deadlines  []deadline
	loaded     *race.Edge // from the making of the script, before any of the program's own code
}

// A deadline is one that perhaps only uninstrumented code waits for.
type deadline struct {
	context uint64
	due     int64
	ringer  gate.Ringer
}

// Script implements [gate.Recording].
func (r *replayer) Script() *replay.Script { return r.script }

// Expire implements [gate.Recording].
//
//go:norace
func (r *replayer) Expire(context uint64, left time.Duration, ringer gate.Ringer) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if due := goroutine.Now() + int64(left); due > 0 {
		r.deadlines = race.Append(r.deadlines, deadline{context, due, ringer})
	}
}

// The rest is called with the replayer's mutex held.

//go:norace
func (r *replayer) ringDeadlines() {
	kept, now := 0, goroutine.Now()
	for _, d := range r.deadlines {
		if d.due <= now && r.outlives[d.context] == 0 {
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

//go:norace
func (a *actor) awaitDescendants() {
	for r := a.replayer; r.outlives[a.next.Object] > 0; {
		a.State = job.Cancelling
		r.cancellers.Put(a.next.Object, a)
		a.sleep(false)
	}
}

// finishOutlived counts the actor's event as replayed, now that it has taken effect.
//
//go:norace
func (a *actor) finishOutlived() {
	r, event := a.replayer, a.outlived
	a.outlived.context = 0
	for above := r.script.Parent(event.context); above != 0; above = r.script.Parent(above) {
		r.outlives[above]--
		if waiting := r.cancellers.Get(above); waiting != nil && r.outlives[above] == 0 {
			r.cancellers.Put(above, nil)
			waiting.wake(a)
		}
	}
	r.stepped(event.era, a)
}
