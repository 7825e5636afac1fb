package goroutine

import (
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// An Observer follows a program more closely than its trace needs to, as
// snapshots and live vector clocks do. With none, each of these calls is a test of one word.
type Observer interface {
	// Arrive is called as g comes to an operation, and Depart after some that may have waited.
	// Variables is called before that, with the variables in scope there; see rt.With.
	// These run on g's own goroutine with nothing locked, and may block. values is on g's stack.
	Arrive(g *G, at site.Text)
	Depart(g *G)
	Variables(g *G, at site.Text, names string, values []any)

	// The rest may run on the goroutine of g's peer, with an object locked, and must not block.

	// Declared comes after g has noted a new object.
	Declared(g *G, o *object.Object, at site.Text)
	// Sending comes just before the Logging of a Send, with the message.
	Sending(g *G, message reflect.Type, value unsafe.Pointer)
	// Meeting comes before the Sending of a Direct send. The Logged of its Recv ends the meeting.
	Meeting(receiver *G, o *object.Object)
	// Observing comes before the Logging of an event that looked at o, which is locked, and is not one of its events.
	Observing(g *G, o *object.Object)
	// Following comes before the Logging of an event that has this cause beside its own.
	Following(g *G, cause trace.Ref)
	// Queuing comes before g waits to write-lock o, which is locked.
	Queuing(g *G, o *object.Object)
	// Logging comes before r is stamped, and may raise the colors of g and of o, which may be nil.
	Logging(g *G, o *object.Object, r trace.Record)
	// Logged comes after r is written and counted. It may write notes for g.
	Logged(g *G, o *object.Object, r trace.Record)
	// Waiting comes after g has noted a Block.
	Waiting(g *G, at uint32, wants []byte)
}

// A NopObserver is an Observer that does nothing, for others to embed.
type NopObserver struct{}

func (NopObserver) Arrive(*G, site.Text)                     {}
func (NopObserver) Depart(*G)                                {}
func (NopObserver) Variables(*G, site.Text, string, []any)   {}
func (NopObserver) Declared(*G, *object.Object, site.Text)   {}
func (NopObserver) Sending(*G, reflect.Type, unsafe.Pointer) {}
func (NopObserver) Meeting(*G, *object.Object)               {}
func (NopObserver) Observing(*G, *object.Object)             {}
func (NopObserver) Following(*G, trace.Ref)                  {}
func (NopObserver) Queuing(*G, *object.Object)               {}
func (NopObserver) Logging(*G, *object.Object, trace.Record) {}
func (NopObserver) Logged(*G, *object.Object, trace.Record)  {}
func (NopObserver) Waiting(*G, uint32, []byte)               {}

// Observers is gate.Hooks.Observers, which gate.Install copies here. It is nil if there are none.
var Observers []Observer
