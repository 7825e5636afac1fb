// Package channel performs channel operations so that each receive is paired with its send.
//
// The program's channels stay native, since uninstrumented code may use them
// too. Each has a record, whose lock every instrumented operation takes:
//
//   - A value in the native buffer has a stamp in the record's queue.
//   - A goroutine that must wait joins the record's waiters, and then parks in a
//     native select over its own cases and the debugger alternative.
//   - A peer claims a waiter by taking that alternative, and then moves the value
//     and logs both halves itself. The native select lets only one of a claim and
//     an uninstrumented peer succeed.
//
// A lone send or receive starts in [Do], and a select in [Select]. exchange.go completes a case, wait.go waits for one,
// and waiter.go has the protocol between a waiter and its peers. docs/design.md has the reasons and the limits.
package channel

import (
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging"
	"github.com/ddgen/ddgen/logging/trace"
)

// A record's lock guards its state, and the links of the waiters in its queues. Whoever needs several
// records locks them in the order of their numbers. No lock is held while the program blocks.
type record = object.Entry[state]

var records object.Table[state]

type state struct {
	receivers, senders waiters
	stamps             container.Queue[stamp] // one for each value in the buffer
	capacity           int
	layout             *layout
	closedAt           uint64 // the order of the close, if instrumented code did it
	bubble             uint64 // in which instrumented code made it
	source             Source
	room               *room // only under the race detector

	disarmed  uint16 // senders, up to maxDisarmed
	confined  bool   // see mayConfine
	trusted   bool   // it was made confined, so its stamps need no fingerprint
	sent      bool   // instrumented code has done so
	shared    bool   // other code has been seen to move values, so stamps may be out of step
	contested bool   // other code has been seen to wait for room, so Go must choose among the senders
	manyArmed bool   // more than the first of the senders may be armed

	_ [16]byte // aligns the allocation, so that no cache line is shared with another channel's record
}

// A stamp stands for a value in the native buffer. The zero stamp is of a value from uninstrumented code.
type stamp struct {
	order       uint64 // of the send
	fingerprint uint64
	interval    logging.Interval // the sender's
	extra       any              // from the [gate.Piggyback]
}

// A Source stands behind a channel that Go's own timers or contexts feed.
type Source interface {
	// Explain returns r, g's receive of value, with what the source knows of it, before it is logged.
	Explain(g *goroutine.G, r trace.Record, value unsafe.Pointer) trace.Record
	// Reproduce prepares to repeat the receive r. It reports whether it has
	// stored the value itself, so that the channel need not be asked.
	Reproduce(g *goroutine.G, r *trace.Record, value unsafe.Pointer) bool
}

// Reserve declares the record of an unbuffered channel that may never be made, as a context's may not.
//
//go:norace
func Reserve(g *goroutine.G, declaration object.Declaration, source Source) *object.Object {
	r := &record{State: state{source: source}}
	g.Declare(&r.Object, declaration)
	return &r.Object
}

// Attach makes a reserved record the channel's, unless that has one. Calls for one record must not overlap.
//
//go:norace
func Attach(reserved *object.Object, channel unsafe.Pointer) {
	if ObjectOf(channel) == nil {
		records.Attach(channel, recordFor(reserved), nil, object.Declaration{})
	}
}

// recordFor returns the record of an object that is a channel's. A record begins with its object.
func recordFor(o *object.Object) *record { return (*record)(unsafe.Pointer(o)) }

// Declare makes the record of a channel that the caller has just made or been handed by its maker.
//
//go:norace
func Declare(g *goroutine.G, at site.Text, channel unsafe.Pointer, class trace.Class, source Source) *record {
	capacity := cap(native(channel))
	declaration := object.Declaration{Class: class, Site: at, Capacity: capacity, Made: true}
	r := records.Obtain(channel, g, declaration, state{capacity: capacity, bubble: g.Bubble, source: source})
	r.HasChannel = true
	dropStampsWith(channel, r)
	return r
}

// largeBuffer is the capacity from which a channel's stamps are worth a cleanup.
const largeBuffer = 1024

// dropStampsWith frees the stamps of a large buffer when its channel is collected. The record itself may stay for long.
//
//go:norace
func dropStampsWith(channel unsafe.Pointer, r *record) {
	if r.State.capacity >= largeBuffer {
		race.AddCleanup((*byte)(channel), dropStamps, r)
	}
}

//go:norace
func dropStamps(r *record) {
	r.Lock()
	r.State.stamps = container.Queue[stamp]{}
	r.Unlock()
}

// recordOf returns the channel's record, which it makes if need be.
//
//go:norace
func recordOf(g *goroutine.G, at site.Text, channel unsafe.Pointer) *record {
	if r := records.Find(channel); r != nil {
		return r
	}
	return adopt(g, at, channel)
}

// adopt makes the record of a channel that uninstrumented code made.
//
//go:norace
func adopt(g *goroutine.G, at site.Text, channel unsafe.Pointer) *record {
	capacity := cap(native(channel))
	r := records.Obtain(channel, g, object.Declaration{Class: trace.ClassChannel, Site: at, Capacity: capacity}, state{capacity: capacity})
	dropStampsWith(channel, r)
	return r
}

// native views any channel as one of no elements. Go takes the element's size from the channel and not from
// its static type, so the result may be used only where no element moves: len, cap, close, and a send that must panic.
//
//go:norace
func native(channel unsafe.Pointer) chan struct{} { return *(*chan struct{})(unsafe.Pointer(&channel)) }

// align makes the stamps as many as the values that the buffer is known to have held.
//
//go:norace
func (s *state) align(length int) {
	if s.stamps.Len() != length {
		s.realign(length)
	}
}

//go:norace
func (s *state) realign(length int) {
	s.shared = true
	for s.stamps.Len() > max(length, 0) {
		s.stamps.Pop()
	}
	for s.stamps.Len() < length {
		s.stamps.Push(stamp{})
	}
}

// doubt returns the flags for an event whose other party was not seen.
//
//go:norace
func (s *state) doubt() trace.Flags {
	if s.shared && (s.sent || s.senders.first != nil) {
		return trace.Foreign | trace.Unsure
	}
	return trace.Foreign
}
