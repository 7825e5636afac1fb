package debugger

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/modes/inspect"
	"github.com/ddgen/ddgen/logging/trace"
)

// Everything in this file is called with the point's mutex held.

// A state is where an actor is.
type state uint8

const (
	computing state = iota // between operations, or yet to start
	held                   // at the gate
	operating              // past it
	blocked                // and it has noted that it waits
	paused                 // on its way out
	ended
)

// An actor is a goroutine.
type actor struct {
	g            *goroutine.G // nil until it starts
	number, goID uint64
	id, function string
	events       uint64
	spawns, made uint64
	editor       bool // it makes a change for the console
	clock        clock.Private
	gained       time.Duration // by which others have put that forward during this step
	unset        []*setting    // alarms that count once its operation is over

	state   state
	status  string // Go's, if it was last found waiting in uninstrumented code
	dawdles bool   // it has not come to rest in the time allowed, and is not waited for again
	since   uint64 // the point's progress when it blocked
	bed     race.Mutex

	// Its operation:
	at      site.Text
	options []gate.Option
	begun   bool // it has passed the gate, and the event is still to be logged
	frame   *inspect.Frame
	message reflect.Value // that a breakpoint saw, or that it has passed on
	calls   []site.Text
	latest  deed // of its interactions

	// What the console wants of it:
	passes    int  // operations that it may begin
	stepping  bool // it may go on to its next interaction
	preferred int  // 1 more than the option that it is to try first
	insists   bool // it stays if that is not ready
	reported  uint64
	abandoned bool
	jumped    bool // a replay has left some of its events out, so spawns and made are too low
	mayExit   bool // in a replay, it has had its last event, and uninstrumented code may now end the process

	// These are its own while it runs, and need no lock then.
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

// A deed is an event that an actor has had.
type deed struct {
	gate.Option
	message reflect.Value
	closed  bool
}

func (p *point) enroll(number uint64, time clock.Private) *actor {
	a := &actor{number: number, id: "g" + strconv.FormatUint(number, 10), clock: time}
	a.bed.Lock()
	p.actors[a] = struct{}{}
	p.byNumber.Put(number, a)
	return a
}

func (p *point) actorOf(g *goroutine.G) *actor {
	a := p.byNumber.Get(g.Number)
	if a == nil {
		a = p.enroll(g.Number, p.clock)
	}
	a.g, a.goID = g, g.ID
	return a
}

func (p *point) dismiss(a *actor) {
	a.state, a.frame, a.latest, a.message, a.stack = ended, nil, deed{}, reflect.Value{}, inspect.Stack{}
	delete(p.actors, a)
	p.byNumber.Put(a.number, nil)
}

// sorted returns the actors that the user knows of, by number.
func (p *point) sorted() []*actor {
	list := make([]*actor, 0, len(p.actors))
	for a := range p.actors {
		if !p.standsForTimer(a) {
			list = append(list, a)
		}
	}
	slices.SortFunc(list, func(a, b *actor) int { return cmp.Compare(a.number, b.number) })
	return list
}

// standsForTimer reports whether a replay has started a in advance, for a timer that has yet to fire.
func (p *point) standsForTimer(a *actor) bool {
	return p.inner != nil && a.state == held && a.kind() == trace.Start && a.options[0].Object != nil
}

// kind returns that of its first option. An empty select counts as a receive.
func (a *actor) kind() trace.Kind {
	if len(a.options) == 0 {
		return trace.Recv
	}
	return a.options[0].Kind
}

// still reports whether it stands in an operation, so that its variables can be read.
func (a *actor) still() bool { return a.state == held || a.state == blocked || a.state == paused }

// sleep waits until the actor is released.
func (p *point) sleep(a *actor, where state) {
	a.state = where
	p.rest(a)
	p.mutex.Unlock()
	a.bed.Lock() // a lock, since a synctest bubble must not take this for a durable wait
	p.mutex.Lock()
}

func (a *actor) release() {
	if a.state == held {
		a.begun = true
	}
	a.state = operating
	a.bed.Unlock()
}

// name gives an actor its id, as a run's history does, once its Start is known.
func (p *point) name(a *actor, start *trace.Record) {
	label := string(start.Payload)
	switch {
	case a.number == 1:
		a.id, a.function = "main", "main"
	case start.Flags&trace.Foreign != 0:
		a.function = label[strings.LastIndexByte(label, '/')+1:]
	case label != "":
		p.tests[label]++
		if p.tests[label] > 1 {
			a.id, a.function = label+"~"+strconv.Itoa(p.tests[label]), label
		} else {
			a.id, a.function = label, label
		}
	case start.Object != 0:
		a.function = "AfterFunc"
	}
}

// childID returns the id of the next goroutine that a starts. A long path gives way to the child's number.
func (a *actor) childID(child uint64) string {
	const maxPath = 16
	a.spawns++
	id := a.id + "." + strconv.FormatUint(a.spawns, 10)
	if len(id)-strings.IndexByte(id, '.') > maxPath || a.jumped {
		return "g" + strconv.FormatUint(child, 10)
	}
	return id
}

func (a *actor) standing() protocol.Standing {
	switch {
	case a.state == held:
		return protocol.Before
	case a.state == blocked:
		return protocol.Blocked
	case a.state == paused:
		return protocol.After
	case a.status != "":
		return protocol.Outside
	}
	return protocol.Running
}
