package syncs

import (
	"sync"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// atomics and maps hold the order of each one's latest Store.
var atomics, maps object.Table[uint64]

// An Access is an operation on an atomic variable or a sync.Map.
type Access struct {
	step  gate.Step
	entry *object.Entry[uint64] // nil if the pointer is, so that the operation will panic
}

// Atomic begins an access to the variable at p. The caller must defer [Access.End].
//
//go:norace
func (a *Access) Atomic(at site.Text, p unsafe.Pointer, kind trace.Kind) {
	a.begin(&atomics, trace.ClassAtomic, at, p, kind)
}

// AccessMap makes an event of an operation on m, which reports whether it found its key and whether it changed the map.
// The operation is given the event that a replay is reproducing, or nil.
//
//go:norace
func AccessMap(at site.Text, m *sync.Map, kind trace.Kind, operation func(recorded *trace.Record) (found, wrote bool)) bool {
	var a Access
	a.begin(&maps, trace.ClassMap, at, unsafe.Pointer(m), kind)
	defer a.End()
	found, wrote := operation(a.step.Recorded)
	if found {
		a.Done(wrote, 1)
	} else {
		a.Done(wrote, 0)
	}
	return found
}

//go:norace
func (a *Access) begin(table *object.Table[uint64], class trace.Class, at site.Text, p unsafe.Pointer, kind trace.Kind) {
	if p != nil {
		g, entry := gate.Touch(table, at, p, class)
		a.entry = entry
		a.step.Begin(g, kind, at, &entry.Object)
	}
}

// Done says that the operation did not panic, and whether it wrote.
// A replay checks that it comes to the same result.
//
//go:norace
func (a *Access) Done(wrote bool, result int64) {
	a.step.Done()
	a.step.Cause(a.entry.State)
	a.step.Event.Kind, a.step.Event.Value = trace.Load, result
	if wrote {
		a.step.Event.Kind, a.entry.State = trace.Store, a.step.Order()
	}
}

// End logs the access.
//
//go:norace
func (a *Access) End() {
	if a.entry != nil {
		a.step.End()
	}
}
