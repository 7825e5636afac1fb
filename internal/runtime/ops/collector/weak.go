package collector

import (
	"unsafe"
	"weak"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// A weak pointer is recorded as an atomic variable: making it is a Store, and asking it a Load whose Value is 1 if the
// object was there. A replay gives nil where the recording got that, and keeps the object alive until it was last found.

var handles object.Table[handleState]

type handleState struct {
	stored uint64 // the order of the latest Store
	pinned any    // the object, in a replay
}

// handleOf returns what all weak pointers to one object share, or nil for the zero one. That is the only word of a weak.Pointer.
func handleOf[T any](p weak.Pointer[T]) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&p)) }

// Make is [weak.Make].
func Make[T any](at site.Text, target *T) weak.Pointer[T] {
	p := weak.Make(target)
	if target != nil {
		logMake(at, handleOf(p), target)
	}
	return p
}

//go:norace
func logMake(at site.Text, handle unsafe.Pointer, target any) {
	g, entry := gate.Touch(&handles, at, handle, trace.ClassAtomic)
	var step gate.Step
	step.Begin(g, trace.Store, at, &entry.Object)
	entry.State.stored = step.Order()
	if step.Recorded != nil && isFoundLater(step.Recorded) {
		entry.State.pinned = target
	}
	step.Finish()
}

//go:norace
func isFoundLater(recorded *trace.Record) bool {
	return gate.Installed.Recording != nil && gate.Script().FoundLater(recorded)
}

// Value is [weak.Pointer.Value].
func Value[T any](at site.Text, p weak.Pointer[T]) *T {
	if handleOf(p) == nil {
		return nil
	}
	if target := p.Value(); logValue(at, handleOf(p), target != nil) {
		return target
	}
	return nil
}

//go:norace
func logValue(at site.Text, handle unsafe.Pointer, found bool) bool {
	g, entry := gate.Touch(&handles, at, handle, trace.ClassAtomic)
	var step gate.Step
	step.Begin(g, trace.Load, at, &entry.Object)
	step.Cause(entry.State.stored)
	if step.Recorded != nil {
		found = found && step.Recorded.Value != 0
		if !isFoundLater(step.Recorded) {
			entry.State.pinned = nil
		}
	}
	if found {
		step.Event.Value = 1
	}
	step.Finish()
	return found
}
