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

// An access is an operation on an atomic variable or a sync.Map. It returns its result, and whether it wrote.
// It is given the event that a replay is reproducing, or nil.
type access[T any] = func(recorded *trace.Record) (result T, wrote bool)

// AccessAtomic makes an event of an operation on the atomic variable at p.
func AccessAtomic[T any](at site.Text, p unsafe.Pointer, kind trace.Kind, operation access[T]) T {
	return logAccess(&atomics, trace.ClassAtomic, at, p, kind, operation)
}

// AccessMap makes an event of an operation on m, whose result is whether it found its key.
func AccessMap(at site.Text, m *sync.Map, kind trace.Kind, operation access[bool]) bool {
	return logAccess(&maps, trace.ClassMap, at, unsafe.Pointer(m), kind, operation)
}

//go:norace
func logAccess[T any](table *object.Table[uint64], class trace.Class, at site.Text, p unsafe.Pointer, kind trace.Kind, operation access[T]) T {
	if p == nil {
		operation(nil) // panics
	}
	g, entry := gate.Touch(table, at, p, class)
	var step gate.Step
	step.Begin(g, kind, at, &entry.Object)
	defer step.End()
	result, wrote := operation(step.Recorded)
	step.Done()
	step.Cause(entry.State)
	step.Event.Kind = trace.Load
	if wrote {
		step.Event.Kind, entry.State = trace.Store, step.Order()
	}
	// A replay checks that it comes to the same result. Addresses differ from run to run, so only numbers are logged.
	switch result := any(result).(type) {
	case int32:
		step.Event.Value = int64(result)
	case int64:
		step.Event.Value = result
	case uint32:
		step.Event.Value = int64(result)
	case uint64:
		step.Event.Value = int64(result)
	case bool:
		if result {
			step.Event.Value = 1
		}
	}
	return result
}
