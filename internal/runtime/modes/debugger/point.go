// Package debugger is a process's control point: it halts and steps the
// program, and shows and changes its state, as a console asks.
//
// The point is a controller at the gate. A goroutine halts there before its next
// operation. One that is parked on a channel is taken out of its select through the
// debugger alternative, and keeps its place. In a replay the point stands before the
// replayer, and lets each goroutine have only so many events.
//
// Unlike the rest of the runtime, this package lets the race detector see its
// lock: that orders what the program wrote before the console reads it.
package debugger

import (
	"sync"
	"time"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/modes/replayer"
	"github.com/ddgen/ddgen/internal/runtime/object"
)

// A mode says who may pass the gate of a program that is no replay.
type mode uint8

const (
	running  mode = iota
	stepping      // everyone, up to their next interactions
	halting       // nobody, but those that are under way go on to their next operations
	halted        // only those that the console moves
)

// A point is the control point. Its lock may be taken with an object's held, and never the other way round.
type point struct {
	goroutine.NopObserver
	hello      protocol.Hello
	socket     string        // on which it listens, if it does
	goroutines uint64        // more than any number in the recording
	wake       chan struct{} // tells the server of a hit
	floor      race.Uint64   // every Lamport clock is raised to it; see edit.go
	looking    race.Uint64   // 1 if breakpoints need to know which cases are ready
	byNumber   container.Map[actor]

	mutex    sync.Mutex // guards the rest, and each actor and thing
	mode     mode
	level    protocol.Level
	attached bool
	actors   map[*actor]struct{}
	things   map[*object.Object]*thing
	sweepAt  int
	sites    map[uint64]*site.Site
	tests    map[string]int // how often each has run
	events   uint64
	progress uint64 // counts events and arrivals
	lamport  clock.Lamport
	edits    int
	thaw     *sync.RWMutex // locked while parked goroutines are kept out of their selects

	breakpoints []protocol.Breakpoint
	hits        []protocol.Sighting
	scanning    bool
	report      func([]protocol.Sighting) // tells the console at once, during a Continue
	watching    bool                      // every arrival at the gate halts the program

	keeper
	replaying
}

// replaying is the zero value unless the process follows a recording.
type replaying struct {
	inner      gate.Controller
	replay     *replayer.Replayer
	counts     counts // of the events so far
	limits     counts // the console's
	limited    bool
	unfinished bool          // the recorded process has not ended
	pending    *recordedEdit // the next of the recording's
}

// counts has a number for each goroutine, by its own.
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

func newPoint() *point {
	return &point{
		wake: make(chan struct{}, 1), actors: map[*actor]struct{}{}, things: map[*object.Object]*thing{},
		sites: map[uint64]*site.Site{}, tests: map[string]int{},
		keeper: keeper{alarms: map[*gate.Alarm]*setting{}, epoch: time.Now().Add(-now())},
	}
}

// now is the real time since the process began.
func now() time.Duration { return time.Duration(goroutine.Now()) }

// decoded is called with the mutex held.
func (p *point) decoded(text site.Text) *site.Site {
	key := text.Address() + uint64(len(text))<<48
	s := p.sites[key]
	if s == nil {
		decoded, _ := text.Decode() // its strings keep the address in use
		s = &decoded
		p.sites[key] = s
	}
	return s
}

// locked runs f with the mutex held.
func (p *point) locked(f func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	f()
}
