package gate

import (
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// This file has the hooks that see or change a program's messages and variables.
//
// The pointers, slices and interfaces that they are given may point into the goroutine's stack, and are
// hidden from escape analysis. A hook must never store one, since Go would not adjust it when the stack moves.

// A Piggyback sends data of its own along with each message, as vector clocks need to.
// It is called with the channel locked, just after the event is logged, and perhaps on the goroutine of g's peer.
type Piggyback interface {
	Sent(g *goroutine.G, message unsafe.Pointer) (data any)
	Received(g *goroutine.G, message unsafe.Pointer, data any)
}

// A Relay sees the messages of a replay, and stands in for the goroutines that the replay leaves out.
type Relay interface {
	// Relays reports whether Relay is to be called for the recorded event, which g is about to repeat.
	Relays(g *goroutine.G, recorded *trace.Record) bool
	// Relay is given a copy of a send's message, or room for a receive's.
	// It reports whether it was the other party, so that the channel is left alone.
	Relay(g *goroutine.G, recorded *trace.Record, message reflect.Type, value unsafe.Pointer) bool
}

// A SelectObserver sees the messages of the channel operations that the [Controller] decides.
// It is called on g's own goroutine, with nothing locked.
type SelectObserver interface {
	// Offering comes before the operation passes the gate.
	Offering(g *goroutine.G, s Select)
	// Completed comes after it has left the gate. done is nil after a default or a panic.
	Completed(g *goroutine.G, done Case)
}

// A Select is a select statement, or a lone send or receive, that is under way.
type Select interface {
	NumCase() int
	Case(i int) Case
}

// A Case is a send or a receive of a [Select].
type Case interface {
	Sends() bool
	// Message returns a copy of what the case sends or has received. It is invalid if there is none.
	Message() reflect.Value
	// Look reports whether the case could be done at once, and returns the message that a receive would get.
	Look() (message reflect.Value, ready bool)
}

// A LoopFollower takes over the checkpoints of one execution of a loop in a replay.
type LoopFollower interface {
	// Reach is called at each head with the loop's variables. It reports whether
	// they are to be assigned from l.Restored, and a counted loop's round passed over.
	Reach(g *goroutine.G, l *LoopState, values []any) bool
	// Assigned is called as the last of l.Restored is taken.
	Assigned()
}

// A LoopState is what a [LoopFollower] may read and change of its loop.
type LoopState struct {
	checkpoint.Head
	// Restored holds the values that the assigned variables are about to get.
	Restored []any
}

// Variables keeps one goroutine's variables for a debugger, and the changes that it has made to them.
type Variables interface {
	// Show is given the arguments of rt.With.
	Show(at site.Text, names string, values []any)
	// Edited reports whether changes are due now that the operation at a site is over.
	Edited(at site.Text) bool
	// Assign makes the changes that are due to the variable at p.
	Assign(name string, p unsafe.Pointer)
}
