package replay

import (
	"errors"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A Replay is how far a program has got in its recording. Goroutines and objects go by their recorded numbers.
//
// A goroutine that waits is entered wherever the end of its wait will be noticed: in queued, sleepers,
// cancellers, exiting or the frontier. Waking only makes it ask again, so to wake it early does no harm.
type Replay struct {
	Script *Script
	// Timeout is how long the replay may make no progress before it has stalled. New sets it to suit the recording.
	Timeout time.Duration
	// Progress changes whenever the replay gets further. The driver may add to it, for work of its own.
	Progress uint64
	// CompletedBy is the goroutine that has taken the last step, or 0 while more is to come than the end of the process.
	CompletedBy uint64

	options    Options
	file       *trace.File
	route      *route // nil if every event is replayed
	unfollowed unfollowed
	goroutines []*Goroutine // by number; nil before a goroutine starts and after it ends
	identified []bool       // by number: Identify has returned it
	started    []bool       // by number
	arrivals   map[Arrival]*[]uint64
	objects    []objectState   // by number
	sites      []*trace.SiteID // by number: the latest that isSite accepted

	// steps[era] counts the steps of that era which are still to come, and remaining is the sum.
	// Every era before the present one has none left, unless Relent or Hasten has cut it short.
	steps     []int
	remaining int
	era       uint64

	queued     container.Map[Goroutine] // by the eventKey of the event whose turn each waits for
	sleepers   container.Map[Goroutine] // by era, linked through nextSleeper
	cancellers container.Map[Goroutine] // by the context that each waits to cancel
	exiting    []*Goroutine             // each at an event that certainly ends the process
	woken      container.Queue[*Goroutine]

	pieces container.Map[[]byte] // the payloads of the Stored notes that have been looked up, by their numbers

	over      bool // it is complete or abandoned
	abandoned bool
}

// Options say how much of a recording a replay repeats. The zero value is every event, in the real world.
type Options struct {
	// Route has the events to execute, or is nil for all.
	Route *checkpoint.Route
	// Unfollowed has the packages that are left to themselves; see [Goroutine.Ignores].
	Unfollowed []string
	// Edited says that the program may print and log more or less than the recorded one did. See [Goroutine.Align].
	Edited bool
	// Hermetic says that the exchanges with the system are repeated too. See [Goroutine.Ask].
	Hermetic bool
}

type objectState struct {
	done     uint64 // the order of its latest event that has been replayed or left out
	twin     uint64 // of an exact object: its number in the replaying process
	outlives int    // of a context: the events below it that have yet to take effect before it may end
}

// eventKey names the event of that order on an object. It is not 0.
//
//go:norace
func eventKey(object, order uint64) uint64 { return object<<36 ^ order }

// New begins a replay. It goes on reading the trace, so a driver that must do no I/O preloads that, as that of a hermetic replay must.
func New(file *trace.File, options Options) (*Replay, error) {
	if !file.Replayable() {
		return nil, errors.New(file.Damage)
	}
	r := &Replay{options: options, file: file, unfollowed: newUnfollowed(file, options.Unfollowed), arrivals: map[Arrival]*[]uint64{}}
	var err error
	switch {
	case options.Route != nil:
		r.route, r.Script, err = newRoute(file, options.Route, &r.unfollowed)
	case file.Horizon != 0:
		err = errors.New("the trace dropped its oldest epochs to keep to its size, so that it cannot be replayed from its start")
	default:
		r.Script, err = newScript(file, options, file.Goroutines(), func(number uint64) source { return followed{file.Cursor(number), &r.unfollowed} })
	}
	if err != nil {
		return nil, err
	}
	s := r.Script
	if s.Goroutines == 0 {
		return nil, errors.New("the trace has no events")
	}
	r.Timeout = 5*time.Second + 4*s.LongestRun
	r.goroutines, r.identified, r.started = make([]*Goroutine, s.Goroutines), make([]bool, s.Goroutines), make([]bool, s.Goroutines)
	for arrival, numbers := range s.arrivals {
		r.arrivals[arrival] = &numbers
	}
	r.objects = make([]objectState, s.Objects)
	for object := range s.Objects {
		r.objects[object] = objectState{done: r.route.pastGap(object, 0), outlives: s.objects[object].outlives}
	}
	r.steps = slices.Clone(s.steps)
	for _, count := range r.steps {
		r.remaining += count
	}
	return r, nil
}

// Identify returns the number of a goroutine that no Go event announced, or 0 if the recording has no more like it.
// Goroutines that arrive alike get their numbers in the recorded order. If none had that parent, any parent will do.
//
//go:norace
func (r *Replay) Identify(arrival Arrival) uint64 {
	for left := r.arrivals[arrival]; left != nil && len(*left) > 0; *left = (*left)[1:] {
		if number := (*left)[0]; !r.identified[number] {
			r.identified[number] = true
			return number
		}
	}
	if arrival.Parent == 0 || arrival.Finalizer != 0 {
		return 0
	}
	arrival.Parent = 0
	return r.Identify(arrival)
}

// Start returns the goroutine with that number, which the recording need not have. bubble is its testing/synctest bubble, or 0.
//
//go:norace
func (r *Replay) Start(number, bubble uint64) *Goroutine {
	g := &Goroutine{Number: number, State: Running, replay: r, cursor: r.file.Kept(number), bubble: bubble}
	g.exit, g.mayExit = r.Script.Exit(number)
	if r.route != nil {
		g.part = r.route.parts[number]
	}
	r.goroutines = race.Extend(r.goroutines, number)
	r.goroutines[number] = g
	if number < uint64(len(r.started)) {
		r.started[number] = true
	}
	return g
}

// NextWoken returns a parked goroutine that must now be woken, or nil. The goroutine whose
// call made it so must do the waking, since only its own bubble can wake one that is [Goroutine.Durable].
//
//go:norace
func (r *Replay) NextWoken() *Goroutine {
	if r.woken.Len() == 0 {
		return nil
	}
	return r.woken.Pop()
}

// isSite reports whether id is that of the recorded site with a number. It compares the names only for a new pointer.
//
//go:norace
func (r *Replay) isSite(id *trace.SiteID, number uint32) bool {
	r.sites = race.Extend(r.sites, uint64(number))
	if r.sites[number] != id && *id != r.file.Site(number).ID() {
		return false
	}
	r.sites[number] = id
	return true
}

// countStep counts a step of an era as replayed.
//
//go:norace
func (r *Replay) countStep(era uint64, by *Goroutine) {
	r.steps[era]--
	r.remaining--
	r.Progress++
	r.advanceTo(0)
	r.completeIfDone(by)
}

// advanceTo ends every era before the given one, and then any that has no steps left.
//
//go:norace
func (r *Replay) advanceTo(era uint64) {
	for r.era < era || r.era < uint64(len(r.steps)) && r.steps[r.era] == 0 {
		r.era++
		if first := r.sleepers.Get(r.era); first != nil {
			r.sleepers.Put(r.era, nil)
			for g := first; g != nil; g = g.nextSleeper {
				g.wake(nil)
			}
		}
	}
}

//go:norace
func (r *Replay) completeIfDone(by *Goroutine) {
	if !r.over && r.remaining <= len(r.exiting) {
		r.CompletedBy = by.Number
		r.end(by)
	}
}

//go:norace
func (r *Replay) end(by *Goroutine) {
	r.over = true
	for _, g := range r.goroutines {
		if g != nil {
			g.wake(by)
		}
	}
}
