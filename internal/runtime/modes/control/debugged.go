package control

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Replay is a debugger's hold on the replayer behind it.
type Replay struct {
	r         *replayer
	paused    int64 // when, or 0
	deadlines []deadline
}

// Debugged returns the replay behind a hook, or nil if there is none.
func Debugged(recording gate.Recording) *Replay {
	if r, ok := recording.(*replayer); ok {
		return &Replay{r: r}
	}
	return nil
}

// Recording returns the trace that is replayed.
func (d *Replay) Recording() *trace.File { return d.r.file }

// Pause keeps the watchdog from taking a halt for a stall, and deadlines from passing meanwhile.
//
//go:norace
func (d *Replay) Pause() {
	d.r.mutex.Lock()
	defer d.r.mutex.Unlock()
	if d.paused == 0 {
		d.paused, d.deadlines, d.r.deadlines = goroutine.Now(), d.r.deadlines, nil
		d.r.pacing++
	}
}

// Resume undoes Pause.
//
//go:norace
func (d *Replay) Resume() {
	d.r.mutex.Lock()
	defer d.r.mutex.Unlock()
	if d.paused == 0 {
		return
	}
	for _, held := range d.deadlines {
		held.due += goroutine.Now() - d.paused
		d.r.deadlines = race.Append(d.r.deadlines, held)
	}
	d.paused, d.deadlines = 0, nil
	d.r.pacing--
}

// Hasten ends the eras before the earliest sleeper's, which goroutines that the debugger holds would keep open.
// It does so only if exactly that many goroutines wait in the replayer, and reports whether it did.
//
//go:norace
func (d *Replay) Hasten(waiting int) bool {
	r := d.r
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var sleeper *actor
	for _, a := range r.actors {
		if a == nil || !a.bed.asleep {
			continue
		}
		waiting--
		if a.State == job.Sleeping && (sleeper == nil || a.next.Era < sleeper.next.Era) {
			sleeper = a
		}
	}
	if sleeper == nil || waiting > 0 {
		return false
	}
	r.advance(sleeper.next.Era)
	return true
}

// Spare reports whether g has had the event after which uninstrumented code may end the process.
// The replayer then does not hold it for the others, which is left to the caller.
//
//go:norace
func (d *Replay) Spare(g *goroutine.G) bool {
	a, ok := g.Watcher.(*actor)
	if !ok || !a.mayExit || a.exit.Certain || a.exit.Seq+1 != g.Seq {
		return false
	}
	a.mayExit = false
	return true
}

// Abandon ends the replay for good. No goroutine may be in it, except to wait before it ends the process.
//
//go:norace
func (d *Replay) Abandon() {
	d.Pause()
	d.r.mutex.Lock()
	defer d.r.mutex.Unlock()
	d.r.finished = true
	for _, a := range d.r.actors {
		if a != nil {
			a.wake(nil)
		}
	}
}

// WithWall returns now with its wall reading moved by shift, and its monotonic one as it is.
func WithWall(now time.Time, shift time.Duration) time.Time {
	return withWall(now, now.UnixNano()+int64(shift))
}
