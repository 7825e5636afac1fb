// Package replayer is the mode in which a program follows its recording. Start with [New].
//
// Package replay makes every decision. This package drives it from the gate: it holds its lock, parks and
// wakes goroutines as it says, keeps the time for it, and writes the job's result.
package replayer

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/modes/restore"
	"github.com/ddgen/ddgen/logging"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A Replayer is the [gate.Controller] and the [gate.Recording] of a replay. Goroutines take the numbers that they have in the recording.
type Replayer struct {
	file           *trace.File
	resultFile     string
	leavesPackages bool // some are not followed
	aligns         bool // the program may have more or fewer events of logging than it had
	exit           func(status int)
	route          *checkpoint.Route // nil if every event is replayed
	tracker        *restore.Tracker  // nil unless there is a route, or an index to write

	// mutex guards the rest, and each goroutine's state. Only unlock releases it after a call of the core.
	mutex      race.Mutex
	core       *replay.Replay
	goroutines []*replayed // by number; nil before a goroutine starts and after it ends
	sites      container.Map[trace.SiteID]
	options    []replay.Option // for reuse
	complete   bool            // the result has said so
	watchdog
	pace
}

// New returns the hooks that make the program follow a recording. If it cannot, the process ends.
func New(asked job.Replay, resultFile string) gate.Hooks {
	r := &Replayer{resultFile: resultFile, pace: pace{realTime: asked.RealTime}, leavesPackages: len(asked.Unfollowed) > 0, exit: syscall.Exit}
	if err := r.load(asked); err != nil {
		r.fail(job.Result{Outcome: job.Unusable, Why: err.Error()})
	}
	if asked.Timeout > 0 {
		r.core.Timeout = asked.Timeout
	}
	r.aligns = asked.Edited && r.route == nil
	r.loaded = race.Release()
	hooks := gate.Hooks{Controller: r, Recording: r, Reserved: r.Script().Goroutines - 1, Start: []func(){r.watch}}
	hooks.Policy, _ = logging.ParsePolicy("none") // the recording has the messages already
	if r.Script().Ending == replay.Deadlocked {
		hooks.TimerMade = r.addTimer
	}
	if asked.Hermetic {
		hooks.World = r
	}
	if r.tracker != nil {
		hooks.Add(r.tracker.Hooks)
	}
	return hooks
}

func (r *Replayer) load(asked job.Replay) (err error) {
	r.file, err = trace.Open(asked.Trace)
	if err != nil {
		return err
	}
	if why := r.file.Unclosed(); asked.Hermetic && why != "" {
		return errors.New(why)
	}
	goroutine.AllowSize(2 * r.file.Size) // its own trace must hold all that the recording does
	if err := r.file.Preload(); err != nil {
		return err
	}
	if asked.Route != "" {
		data, err := os.ReadFile(asked.Route)
		if err == nil {
			r.route, err = checkpoint.ParseRoute(data)
		}
		if err != nil {
			return err
		}
	}
	r.core, err = replay.New(r.file, replay.Options{Route: r.route, Unfollowed: asked.Unfollowed, Edited: asked.Edited, Hermetic: asked.Hermetic})
	switch {
	case err != nil:
	case r.route != nil:
		r.tracker = restore.Follow(r.route, r.Script().Goroutines, r)
	case asked.Index != "":
		r.tracker, err = restore.Index(r.file, r.Script().Goroutines, asked.Index, asked.Avoid)
	}
	return err
}

// unlock does what the core has asked for, and then releases the mutex.
//
//go:norace
func (r *Replayer) unlock() {
	if last := r.core.CompletedBy; last != 0 && !r.complete {
		r.complete = true
		if r.tracker != nil {
			r.tracker.Finish(last)
		}
		r.report(job.Result{Outcome: job.Complete})
	}
	for g := r.core.NextWoken(); g != nil; g = r.core.NextWoken() {
		r.goroutines[g.Number].parker.Unpark()
	}
	r.mutex.Unlock()
}

// siteID is called with the mutex held.
//
//go:norace
func (r *Replayer) siteID(text site.Text) *trace.SiteID {
	if text == "" {
		return new(trace.SiteID)
	}
	id := r.sites.Get(text.Address())
	if id == nil {
		decoded, _ := text.Decode()
		id = &trace.SiteID{Package: decoded.Package, Function: decoded.Function, Ordinal: decoded.Ordinal}
		r.sites.Put(text.Address(), id)
	}
	return id
}

// File returns the trace that is replayed.
func (r *Replayer) File() *trace.File { return r.file }

// Script implements [gate.Recording].
func (r *Replayer) Script() *replay.Script { return r.core.Script }

// Warn implements [gate.Recording].
func (r *Replayer) Warn(at site.Text, message string) {
	decoded, _ := at.Decode()
	fmt.Fprintf(os.Stderr, "ddgen: %s:%d: %s\n", decoded.File, decoded.Line, message)
}

// fail reports the result and ends the process, without running any more of the program.
//
//go:norace
func (r *Replayer) fail(result job.Result) {
	r.report(result)
	r.exit(job.FailureStatus)
}

//go:norace
func (r *Replayer) report(result job.Result) {
	// The process may die at any moment, and must not leave half a result.
	draft := r.resultFile + ".draft"
	if r.resultFile != "" && os.WriteFile(draft, result.Encode(), 0o600) == nil && os.Rename(draft, r.resultFile) == nil {
		return
	}
	if result.Outcome != job.Complete {
		_, _ = os.Stderr.WriteString("ddgen: replay " + string(result.Outcome) + ": " + result.Why + "\n")
	}
}
