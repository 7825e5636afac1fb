// Package control has the controllers that stand behind the gate: one follows
// a recording, and one runs a schedule that a search chooses.
package control

import (
	"errors"
	"fmt"
	"os"
	"time"
	"unsafe"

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
)

// A replayer makes the program follow a recording. Goroutines take the numbers that they have there.
type replayer struct {
	file     *trace.File
	script   *replay.Script
	report   string // the verdict's file
	timeout  time.Duration
	realTime bool

	mutex     race.Mutex         // guards the rest, and each actor's state
	actors    []*actor           // by number; nil before a goroutine starts and after it ends
	claimed   []bool             // by number: a goroutine has arrived for it
	unclaimed container.Map[int] // by the address of a list of arrivals: where its search goes on
	sites     container.Map[trace.SiteID]
	done      []uint64 // for each object, how many of its events have been replayed
	twins     []uint64 // for each exact object, its number in this process
	queued    container.Map[actor]
	steps     []int // not yet replayed, in each era
	remaining int   // their sum
	era       uint64
	sleepers  container.Map[actor] // by era, linked through nextSleeper
	exiting   []*actor
	pacing    int    // goroutines that are waiting out real time
	progress  uint64 // counts steps, for the watchdog
	finished  bool   // a verdict has been given
	watchdog  watchdog
	contexts

	journey *journey      // nil unless it follows a route
	crew    *restore.Crew // nil unless it does that, or writes an index
}

// NewReplay returns the hooks that make the program follow a recording. The verdict goes to resultFile.
func NewReplay(asked job.Replay, resultFile string) gate.Hooks {
	r := &replayer{report: resultFile, realTime: asked.RealTime, timeout: asked.Timeout}
	if err := r.load(asked); err != nil {
		r.fail(job.Result{Outcome: job.Unusable, Why: err.Error()})
	}
	if r.timeout <= 0 {
		r.timeout = 5*time.Second + 4*r.script.LongestRun
	}
	r.loaded = race.Release()
	hooks := gate.Hooks{Controller: r, Recording: r, Reserved: r.script.Goroutines - 1, Start: []func(){r.watch}}
	hooks.Policy, _ = logging.ParsePolicy("none") // the recording has the messages already
	if r.script.Ending == replay.Deadlocked {
		hooks.TimerMade = r.watchdog.timers.add
	}
	if r.crew != nil {
		hooks.Add(r.crew.Hooks)
	}
	return hooks
}

func (r *replayer) load(asked job.Replay) (err error) {
	r.file, err = trace.Open(asked.Trace)
	if err != nil {
		return err
	}
	if !r.file.Replayable() {
		return errors.New(r.file.Damage)
	}
	goroutine.AllowSize(2 * r.file.Size) // its own trace must hold all that the recording does
	err = r.file.Preload()
	if err != nil {
		return err
	}
	err = r.loadScript(asked)
	if err != nil {
		return err
	}
	if r.script.Goroutines == 0 {
		return errors.New("the trace has no events")
	}
	r.actors, r.claimed = make([]*actor, r.script.Goroutines), make([]bool, r.script.Goroutines)
	r.done, r.twins = make([]uint64, r.script.Objects), make([]uint64, r.script.Objects)
	for object := range r.script.Objects {
		r.outlives = append(r.outlives, r.script.Outlives(object))
		r.done[object] = r.journey.pastGap(object, 0)
	}
	r.steps = append([]int(nil), r.script.Steps...)
	for _, count := range r.steps {
		r.remaining += count
	}
	return nil
}

// Identify implements [gate.Controller].
//
//go:norace
func (r *replayer) Identify(birth gate.Birth) uint64 {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	arrival := replay.Arrival{Timer: birth.Timer}
	if birth.Test {
		arrival.Test = birth.Name
	} else if birth.Timer == 0 {
		arrival = replay.Arrival{Creator: birth.Name, Site: r.idOf(birth.Site), Parent: birth.Parent, Socket: birth.Socket}
	}
	for range 2 {
		if number := r.claim(r.script.Arrivals(arrival)); number != 0 {
			return number
		}
		arrival.Parent = 0
	}
	return 0
}

// claim returns the first of the script's goroutines for which none has arrived yet, or 0. The mutex is held.
//
//go:norace
func (r *replayer) claim(arrivals []uint64) uint64 {
	if len(arrivals) == 0 {
		return 0
	}
	key := uint64(uintptr(unsafe.Pointer(&arrivals[0])))
	next := r.unclaimed.Get(key)
	if next == nil {
		next = new(int)
		r.unclaimed.Put(key, next)
	}
	for ; *next < len(arrivals); *next++ {
		if number := arrivals[*next]; !r.claimed[number] {
			r.claimed[number] = true
			return number
		}
	}
	return 0
}

// idOf is called with the mutex held.
//
//go:norace
func (r *replayer) idOf(text site.Text) trace.SiteID {
	if text == "" {
		return trace.SiteID{}
	}
	id := r.sites.Get(text.Address())
	if id == nil {
		decoded, _ := text.Decode()
		id = &trace.SiteID{Package: decoded.Package, Function: decoded.Function, Ordinal: decoded.Ordinal}
		r.sites.Put(text.Address(), id)
	}
	return *id
}

// Firings implements [gate.Recording].
func (r *replayer) Firings(timer uint64) int {
	return len(r.script.Arrivals(replay.Arrival{Timer: timer}))
}

// Warn implements [gate.Recording].
func (r *replayer) Warn(at site.Text, message string) {
	decoded, _ := at.Decode()
	fmt.Fprintf(os.Stderr, "ddgen: %s:%d: %s\n", decoded.File, decoded.Line, message)
}
