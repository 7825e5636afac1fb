package syncs

import (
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

// Map is Atomic for the sync.Map at p.
//
//go:norace
func (a *Access) Map(at site.Text, p unsafe.Pointer, kind trace.Kind) {
	a.begin(&maps, trace.ClassMap, at, p, kind)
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
