package replayer

import (
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
)

// Pause keeps the watchdog from taking a debugger's halt for a stall, and deadlines from passing meanwhile.
//
//go:norace
func (r *Replayer) Pause() {
	r.mutex.Lock()
	defer r.unlock()
	if r.pausedAt == 0 {
		r.pausedAt, r.pausedDeadlines, r.deadlines = goroutine.Now(), r.deadlines, nil
		r.pauses++
	}
}

// Resume undoes Pause.
//
//go:norace
func (r *Replayer) Resume() {
	r.mutex.Lock()
	defer r.unlock()
	if r.pausedAt == 0 {
		return
	}
	for _, d := range r.pausedDeadlines {
		d.due += goroutine.Now() - r.pausedAt
		r.deadlines = race.Append(r.deadlines, d)
	}
	r.pausedAt, r.pausedDeadlines = 0, nil
	r.pauses--
}

// Hasten is [replay.Replay.Hasten].
//
//go:norace
func (r *Replayer) Hasten(waiting int) bool {
	r.mutex.Lock()
	defer r.unlock()
	return r.core.Hasten(waiting)
}

// WaiveExit is [replay.Goroutine.WaiveExit], on g's own goroutine.
//
//go:norace
func (r *Replayer) WaiveExit(g *goroutine.G) bool {
	own, ok := g.Watcher.(*replayed)
	return ok && own.core.WaiveExit()
}

// Abandon ends the replay for good. No goroutine may be in it, except to wait before it ends the process.
//
//go:norace
func (r *Replayer) Abandon() {
	r.Pause()
	r.mutex.Lock()
	defer r.unlock()
	r.core.Abandon()
}
