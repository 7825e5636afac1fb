// Package vectors keeps vector clocks while a program runs.
//
// Each event gets the vector that package history works out for it afterwards,
// so the two packages follow the same edges. They share no code for that, which
// makes each a check on the other. A vector is kept only while a later event can
// follow from it, and by the goroutine, message or object through which it would.
package vectors

import (
	"unsafe"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// New returns the hooks that keep the vectors.
func New() gate.Hooks {
	return gate.Hooks{Observers: []goroutine.Observer{observer{}}, Piggyback: observer{}}
}

// A stamp is an event with its vector. The zero stamp is of no event.
type stamp struct {
	goroutine uint64
	count     uint64 // of its goroutine's events, itself included
	vector    clock.Vector
}

// A goroutineState is what is kept of a goroutine. G.Vectors points to it, and whoever may use the G may use it.
type goroutineState struct {
	latest    stamp
	enabler   stamp        // the go or the receive that comes before its next event
	receiving *objectState // the channel of a receive that awaits its message's stamp
	direct    bool         // its latest send needs a receive to complete it
	uses      []use        // of the event that is being logged
	noted     stamp        // the cause that a note gave that event
}

// A message is what travels with a value.
type message struct {
	send   stamp
	waiter *goroutineState // the sender, if the channel has no buffer
}

// goEvents holds the Go event of each goroutine that has yet to start.
var (
	goEvents      container.Map[stamp]
	goEventsMutex race.SpinLock
)

// observer is the [goroutine.Observer] and the [gate.Piggyback].
type observer struct{ goroutine.NopObserver }

//go:norace
func (observer) Observing(g *goroutine.G, o *object.Object) {
	own, p := goroutineStateOf(g), objectStateOf(o)
	own.uses = race.Append(own.uses, use{p, p.roleOfPoll()})
}

//go:norace
func (observer) Following(g *goroutine.G, cause trace.Ref) {
	goroutineStateOf(g).noted = findInContext(cause)
}

//go:norace
func (observer) Queuing(g *goroutine.G, o *object.Object) {
	objectStateOf(o).turn = goroutineStateOf(g).latest
}

//go:norace
func (observer) Logged(g *goroutine.G, o *object.Object, r trace.Record) {
	own, p := goroutineStateOf(g), objectStateOf(o)
	if p != nil {
		own.uses = race.Append(own.uses, use{p, p.roleOf(&r)})
	}
	if p != nil && r.Flags&(trace.Foreign|trace.Unsure) != 0 {
		p.loseCount()
	}
	if r.Kind == trace.Recv && r.Flags&trace.Closed == 0 && r.Cause.Order != 0 {
		own.receiving = p
		return
	}
	var cause stamp
	if r.Cause.Order != 0 {
		cause = p.find(r.Cause)
	}
	if p == nil || r.Flags&trace.Panicked != 0 {
		own.advance(g, cause, clock.Vector{})
	} else if r.Kind.IsNetwork() {
		latest, others := p.socket.follows(&r)
		own.advance(g, latest, others)
		p.socket.remember(own.latest, &r)
	} else {
		// No event has both a cause and an edge from its object's order.
		before, releases := p.edges(r.Kind)
		if before.goroutine != 0 {
			cause = before
		}
		own.advance(g, cause, releases)
		p.remember(own.latest, &r)
	}
	switch r.Kind {
	case trace.Go:
		putGoEvent(uint64(r.Value), own.latest)
	case trace.Send:
		own.direct = r.Flags&trace.Direct != 0
	case trace.End:
		g.Vectors = nil
	}
}

//go:norace
func (observer) Sent(g *goroutine.G, _ unsafe.Pointer) any {
	own := goroutineStateOf(g)
	m := &message{send: own.latest}
	if own.direct {
		m.waiter = own
	}
	return m
}

//go:norace
func (observer) Received(g *goroutine.G, _ unsafe.Pointer, data any) {
	own, m := goroutineStateOf(g), data.(*message)
	own.advance(g, m.send, clock.Vector{})
	own.receiving.makeRoom(own.latest)
	own.receiving = nil
	if m.waiter != nil {
		m.waiter.enabler = own.latest
	}
}

//go:norace
func goroutineStateOf(g *goroutine.G) *goroutineState {
	if g.Vectors == nil {
		g.Vectors = unsafe.Pointer(&goroutineState{enabler: takeGoEvent(g.Number)})
	}
	return (*goroutineState)(g.Vectors)
}

// advance works out and writes the vector of the event that g has just logged.
//
//go:norace
func (own *goroutineState) advance(g *goroutine.G, cause stamp, releases clock.Vector) {
	before := own.latest
	if own.enabler.goroutine != 0 {
		before = own.enabler // which follows the goroutine's latest event, if it has one
	}
	seen := gathered{vector: join(before, cause).Merge(releases)}
	seen.follow(own.noted)
	for _, u := range own.uses {
		u.gather(&seen)
	}
	note(g, seen.vector, own.latest, own.enabler, cause, seen.latest)
	own.latest, own.enabler, own.noted = stamp{g.Number, g.Seq, seen.vector.Tick(g.Number)}, stamp{}, stamp{}
	for i, u := range own.uses {
		u.keep(own.latest)
		own.uses[i] = use{} // it must not keep the object's state alive
	}
	own.uses = own.uses[:0]
}

// join merges the vectors of two events. If one follows the other, as it mostly does, that takes one look.
func join(a, b stamp) clock.Vector {
	switch {
	case a.vector.Count(b.goroutine) >= b.count:
		return a.vector
	case b.vector.Count(a.goroutine) >= a.count:
		return b.vector
	}
	return a.vector.Merge(b.vector)
}

//go:norace
func putGoEvent(child uint64, spawn stamp) {
	goEventsMutex.Lock()
	goEvents.Put(child, &spawn)
	goEventsMutex.Unlock()
}

//go:norace
func takeGoEvent(child uint64) (spawn stamp) {
	goEventsMutex.Lock()
	if left := goEvents.Get(child); left != nil {
		spawn = *left
		goEvents.Put(child, nil)
	}
	goEventsMutex.Unlock()
	return spawn
}
