package gate

import (
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// Touch returns the calling goroutine, and the entry in table for the value at p.
// A value that needs no making, such as a mutex, is declared by the first goroutine that uses it.
//
//go:norace
func Touch[S any](table *object.Table[S], at site.Text, p unsafe.Pointer, class trace.Class) (*goroutine.G, *object.Entry[S]) {
	g := Current(at)
	entry := table.Find(p)
	if entry == nil {
		var state S
		entry = table.Obtain(p, g, object.Declaration{Class: class, Site: at}, state)
	}
	return g, entry
}

// A Step is an operation that takes effect at once and under its object's
// lock, so that the trace has such operations in their true order.
type Step struct {
	G        *goroutine.G
	Event    trace.Record  // to be logged; the operation may add to it
	Recorded *trace.Record // what [Before] returned
	object   *object.Object
}

// Begin passes the gate and locks o. The caller must defer [Step.End], and
// the event counts as having panicked unless it calls [Step.Done].
//
//go:norace
func (s *Step) Begin(g *goroutine.G, kind trace.Kind, at site.Text, o *object.Object) {
	s.Recorded = Before(g, kind, at, o)
	s.Resume(g, kind, at, o)
}

// Resume is Begin for an operation that has passed the gate and has then waited.
//
//go:norace
func (s *Step) Resume(g *goroutine.G, kind trace.Kind, at site.Text, o *object.Object) {
	s.G, s.object = g, o
	s.Event.Kind, s.Event.Site, s.Event.Flags = kind, goroutine.Site(at), trace.Panicked
	o.Lock()
}

// Done says that the operation took effect.
//
//go:norace
func (s *Step) Done() { s.Event.Flags &^= trace.Panicked }

// Cause names an earlier event of the step's object as its cause, unless order is 0.
//
//go:norace
func (s *Step) Cause(order uint64) {
	if order != 0 {
		s.Event.Cause = trace.Ref{Object: s.object.Number, Order: order}
	}
}

// Order returns the order that the step's event will have.
//
//go:norace
func (s *Step) Order() uint64 { return s.object.Order + 1 }

// Finish is Done and End, for an operation that cannot panic.
//
//go:norace
func (s *Step) Finish() {
	s.Done()
	s.End()
}

// End logs the event and leaves the gate.
//
//go:norace
func (s *Step) End() {
	if e := &s.Event; e.Payload == nil && e.Time == 0 && (e.Cause.Order == 0 || e.Cause.Object == s.object.Number) {
		s.G.LogStep(s.object, e.Kind, e.Flags, e.Site, e.Value, e.Cause.Order)
	} else {
		s.G.Log(s.object, e)
	}
	s.object.Unlock()
	After(s.G)
}
