package debugger

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"weak"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/ids"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/modes/inspect"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// Everything in this file is called with the debugger's mutex held.

// A state is where a goroutine is.
type state uint8

const (
	computing state = iota // between operations, or yet to start
	held                   // at the gate
	operating              // past it
	blocked                // and it has noted that it waits
	paused                 // held after its operation, before it sees the result
	ended
)

// A goroutineState is what the debugger knows of a goroutine.
type goroutineState struct {
	g                     *goroutine.G // nil until it starts
	number, goID          uint64
	id, function          string
	events                uint64
	spawns, adopted, made int // the goroutines and objects that are named after it
	librarySpawns         int
	editor                bool // it makes a change for the console
	clock                 clock.Private
	gained                time.Duration   // how far messages have put its clock forward during this step
	uncommitted           []*pendingAlarm // alarms that count once its operation is over

	state      state
	status     string // Go's, if it was last found waiting in uninstrumented code
	overdue    bool   // it has not come to rest in the time allowed, and is not waited for again
	since      uint64 // the debugger's progress when it blocked
	parker     goroutine.Parker
	inReplayer atomic.Bool // it is in a hook of the replayer's, so a wait there is none in uninstrumented code

	// Its operation:
	at      site.Text
	options []gate.Option
	begun   bool // it has passed the gate, and the event is still to be logged
	frame   *inspect.Frame
	message reflect.Value // that a breakpoint saw, or that it has passed on
	calls   []site.Text
	latest  operation // its latest interaction
	lastOwn operation // the latest before that in the user's code
	library libraryState
	hit     bool // a breakpoint applies to it

	// What the console wants of it:
	passes    int    // operations that it may begin
	stepping  bool   // it may go on to its next interaction
	preferred int    // 1 more than the option that it is to try first
	insists   bool   // it stays if that is not ready
	reported  uint64 // the count of events up to which breakpoints have been reported
	abandoned bool   // a branch has made it needless; see standsForTimer
	jumped    bool   // a replay has left some of its events out, so spawns and made are too low
	mayExit   bool   // in a replay, it has had its last event, and uninstrumented code may now end the process

	// Only the goroutine itself writes these, and without the mutex. Others read
	// them with the mutex held, once it has taken that to say that it is still.
	stack    inspect.Stack
	offers   []offer // of a channel operation, until that is complete
	offering bool
	recorded time.Duration // when its next event happened, in a replay
}

// An offer is what a channel operation says of one of its cases.
type offer struct {
	message reflect.Value
	ready   bool
}

// An operation is an event that a goroutine has had or may have.
type operation struct {
	gate.Option
	message reflect.Value
	closed  bool
	call    site.Text // as in [libraryState]
	begins  bool
}

// add begins to track a goroutine. Until its id is known, it goes by g and its number.
func (d *debugger) add(number uint64, time clock.Private) *goroutineState {
	gs := &goroutineState{number: number, id: "g" + strconv.FormatUint(number, 10), clock: time}
	if number == 1 {
		gs.id, gs.function = ids.Main, "main"
	}
	d.goroutines[gs] = struct{}{}
	d.byNumber.Put(number, gs)
	return gs
}

func (d *debugger) stateOf(g *goroutine.G) *goroutineState {
	gs := d.byNumber.Get(g.Number)
	if gs == nil {
		gs = d.add(g.Number, d.clock)
	}
	gs.g, gs.goID = g, g.ID
	return gs
}

func (d *debugger) remove(gs *goroutineState) {
	gs.state, gs.frame, gs.latest, gs.lastOwn, gs.message, gs.stack = ended, nil, operation{}, operation{}, reflect.Value{}, inspect.Stack{}
	delete(d.goroutines, gs)
	d.byNumber.Put(gs.number, nil)
}

// sorted returns the goroutines that the user knows of, by number.
func (d *debugger) sorted() []*goroutineState {
	list := slices.DeleteFunc(slices.Collect(maps.Keys(d.goroutines)), d.standsForTimer)
	slices.SortFunc(list, func(x, y *goroutineState) int { return cmp.Compare(x.number, y.number) })
	return list
}

// standsForTimer reports whether a replay has started the goroutine in advance, for a timer that has yet to fire.
func (d *debugger) standsForTimer(gs *goroutineState) bool {
	return d.inner != nil && gs.state == held && gs.kind() == trace.Start && gs.options[0].Object != nil
}

// kind returns that of its first option. An empty select counts as a receive.
func (gs *goroutineState) kind() trace.Kind {
	if len(gs.options) == 0 {
		return trace.Recv
	}
	return gs.options[0].Kind
}

// still reports whether it stands in an operation, so that its variables can be read.
func (gs *goroutineState) still() bool { return gs.parked() || gs.state == blocked }

// parked reports whether the debugger holds it.
func (gs *goroutineState) parked() bool { return gs.state == held || gs.state == paused }

// moving reports whether it is expected to come to the gate by itself.
func (gs *goroutineState) moving() bool {
	return (gs.state == computing || gs.state == operating) && gs.status == "" && !gs.overdue
}

// park holds the calling goroutine until it is released. The mutex is unlocked meanwhile.
func (d *debugger) park(gs *goroutineState, where state) {
	gs.state = where
	d.endStep(gs)
	gs.parker.Prepare(false) // a synctest bubble must not take this for a durable wait
	d.mutex.Unlock()
	gs.parker.Park()
	d.mutex.Lock()
}

func (gs *goroutineState) release() {
	if gs.state == held {
		gs.begun = true
	}
	gs.state = operating
	gs.parker.Unpark()
}

// name gives a goroutine what its Start, which is on the object o, tells of its id and its function.
func (d *debugger) name(gs *goroutineState, o *object.Object, start *trace.Record) {
	switch label := string(start.Payload); {
	case start.Flags&trace.Foreign != 0:
		gs.function = label[strings.LastIndexByte(label, '/')+1:]
	case label != "":
		d.tests[label]++
		gs.id, gs.function = ids.Test(label, d.tests[label]), label
	case o != nil:
		gs.function = protocol.NameAt(&site.Site{Package: d.decoded(gs.at).Package, Name: "AfterFunc", Library: gs.library.started})
		if timer := d.timers[weak.Make(o)]; timer != nil {
			timer.firings++
			gs.id = ids.Child(timer.id, timer.firings)
		}
	}
}

// adoptedID counts a goroutine that uninstrumented code has started. It returns "" if the parent has ended.
func (d *debugger) adoptedID(origin gate.Origin) string {
	if origin.Parent == 0 {
		starter := ids.Starter(origin.Name)
		d.starters[starter]++
		return ids.Parentless(origin.Name, d.starters[starter])
	}
	parent := d.byNumber.Get(origin.Parent)
	if parent == nil {
		return ""
	}
	parent.adopted++
	return ids.Adopted(parent.id, parent.adopted)
}

func (gs *goroutineState) publicState() protocol.State {
	switch {
	case gs.state == held:
		return protocol.Before
	case gs.state == blocked:
		return protocol.Blocked
	case gs.state == paused:
		return protocol.After
	case gs.status != "":
		return protocol.Outside
	}
	return protocol.Running
}
