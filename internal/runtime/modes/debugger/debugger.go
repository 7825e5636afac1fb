// Package debugger is the part of the debugger that is linked into a program, which the docs call its control point.
// It halts and steps the program, and shows and changes its state, as a console asks in the terms of package protocol.
// Start with hooks.go, which is the program's side, and server.go, which is the console's.
//
// The debugger is a controller at the gate, where it holds a goroutine before its next operation. One that is
// parked on a channel is taken out of its select through the debugger alternative, and keeps its place.
// In a replay the debugger stands before the replayer, and lets each goroutine have only so many events.
//
// Unlike the rest of the runtime, this package lets the race detector see its
// lock: that orders what the program wrote before the console reads it.
package debugger

import (
	"sync"
	"time"
	"weak"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/quiesce"
)

// A mode says who may pass the gate of a program that is no replay.
type mode uint8

const (
	running  mode = iota
	stepping      // everyone, up to their next interactions
	halting       // nobody, but those that are under way go on to their next operations
	halted        // only those that the console moves
)

// A debugger is the state of it all. Its mutex may be taken with an object's lock held, and never the other way round.
type debugger struct {
	goroutine.NopObserver
	hello          protocol.Hello
	socket         string        // on which it listens, if it does
	numberLimit    uint64        // more than any number in the recording
	wake           chan struct{} // tells the server of a hit
	floor          race.Uint64   // every Lamport clock is raised to it; see edit.go
	needsReadiness race.Uint64   // 1 if breakpoints need to know which cases are ready
	byNumber       container.Map[goroutineState]

	mutex      countingMutex // guards the rest, and each goroutineState and objectState
	mode       mode
	level      protocol.Level
	attached   bool
	goroutines map[*goroutineState]struct{}
	objects    map[*object.Object]*objectState
	timers     map[weak.Pointer[object.Object]]*timerState
	sweepAt    int // the number of objects and timers at which the dead ones are forgotten
	sites      map[uint64]*site.Site
	tests      map[string]int // how often each has run
	starters   map[string]int // how many goroutines with no known parent each has started
	events     uint64
	shown      uint64 // those of them that were not folded
	progress   uint64 // counts events and arrivals
	lamport    clock.Lamport
	edits      int                 // so far
	thaw       *sync.RWMutex       // locked while parked goroutines are kept out of their selects
	unfolded   bool                // see [protocol.Request.Unfold]
	allowance  int                 // how many more folded operations may go on, though the program does not run
	network    quiesce.NetworkPoll // which only the server in control uses

	breakpoints []protocol.Breakpoint
	hits        []protocol.Hit
	scanning    bool                 // a replay lists its hits, and does not halt at them
	report      func([]protocol.Hit) // tells the console at once, during a Continue
	watching    bool                 // every arrival at the gate halts the program

	timekeeping
	replaying
}

// replaying is the zero value unless the process follows a recording.
type replaying struct {
	inner      gate.Controller
	replay     replayControl
	counts     counts        // of the events so far
	limits     counts        // the console's
	limited    bool          // those apply
	unfinished bool          // the recorded process has not ended
	pending    *recordedEdit // the recording's next edit
}

// A replayControl is what the debugger asks of the replayer, whose methods these are.
type replayControl interface {
	Pause()
	Resume()
	Hasten(waiting int) bool
	WaiveExit(*goroutine.G) bool
	Abandon()
}

// counts has a count of events for each goroutine, by its number.
type counts []uint64

func (c counts) of(number uint64) uint64 {
	if number < uint64(len(c)) {
		return c[number]
	}
	return 0
}

func (c *counts) set(number, count uint64) {
	if missing := int(number) + 1 - len(*c); missing > 0 {
		*c = append(*c, make(counts, missing)...)
	}
	(*c)[number] = count
}

func (c counts) list() (list []protocol.Count) {
	for number, count := range c {
		if count > 0 {
			list = append(list, protocol.Count{Goroutine: uint64(number), Events: count})
		}
	}
	return list
}

func newDebugger() *debugger {
	return &debugger{
		wake: make(chan struct{}, 1), goroutines: map[*goroutineState]struct{}{}, objects: map[*object.Object]*objectState{},
		sites: map[uint64]*site.Site{}, tests: map[string]int{}, starters: map[string]int{}, timers: map[weak.Pointer[object.Object]]*timerState{},
		timekeeping: timekeeping{alarms: map[*gate.Alarm]*pendingAlarm{}, epoch: time.Now().Add(-now())},
	}
}

// now is the real time since the process began.
func now() time.Duration { return time.Duration(goroutine.Now()) }

// decoded caches sites by the address and length of their text. It is called with the mutex held.
func (d *debugger) decoded(text site.Text) *site.Site {
	key := text.Address() + uint64(len(text))<<48
	s := d.sites[key]
	if s == nil {
		decoded, _ := text.Decode() // its strings point into text, so no other text can get that address
		s = &decoded
		d.sites[key] = s
	}
	return s
}

// locked runs f with the mutex held.
func (d *debugger) locked(f func()) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	f()
}
