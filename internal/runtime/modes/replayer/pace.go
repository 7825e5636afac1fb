package replayer

import (
	"time"

	"github.com/ddgen/ddgen/internal/runtime/goroutine"
)

// A pace says how much real time a replay lets pass. The replayer's mutex guards it.
//
// None passes by default. But a child process runs by the real clock, and a timeout that came at once
// would kill it before it had done what it did in the recording. So while there is one, timers take their time.
type pace struct {
	realTime bool // the user has asked for that throughout
	children int
	lag      int64 // of the replay's clock behind the recording's, as of the start of the latest child. It is often negative
}

// ChildStarted implements [gate.Recording].
//
//go:norace
func (r *Replayer) ChildStarted(g *goroutine.G) {
	own := r.lock(g)
	defer r.unlock()
	lag := goroutine.Now() - own.time
	if r.children == 0 || lag > r.lag {
		r.lag = lag
	}
	r.children++
}

// ChildEnded implements [gate.Recording].
//
//go:norace
func (r *Replayer) ChildEnded() {
	r.mutex.Lock()
	defer r.unlock()
	r.children--
}

// keepPace lets children come as far as they had at a recorded time. It may release the mutex meanwhile.
//
//go:norace
func (r *Replayer) keepPace(recorded int64) {
	for r.children > 0 && recorded+r.lag > goroutine.Now() {
		r.pause(min(tick, time.Duration(recorded+r.lag-goroutine.Now())))
	}
}

//go:norace
func (r *Replayer) pause(d time.Duration) {
	r.pauses++
	r.unlock()
	time.Sleep(d)
	r.mutex.Lock()
	r.pauses--
}
