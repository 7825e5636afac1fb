package rt

import (
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/memory"
	"github.com/ddgen/ddgen/internal/runtime/observe"
)

// With returns s, for an operation that follows at once, and shows snapshots the variables in scope there.
//
// names has a word for each of values. A name that begins with & is of a variable
// that another goroutine may write: its value is the variable's address, which only a replay follows.
// Nothing that is passed escapes.
func With(s Site, names string, values ...any) Site {
	if goroutine.Observers != nil {
		show(s, names, values)
	}
	return s
}

//go:norace
func show(s Site, names string, values []any) {
	hidden := *(*[]any)(memory.Hide(unsafe.Pointer(&values)))
	if g := gate.Identified(); g != nil {
		for _, observer := range goroutine.Observers {
			observer.Variables(g, s, names, hidden)
		}
	}
}

// Snapshot is a //ddgen:snapshot comment. Its file must import package rt/snapshots.
func Snapshot(s Site) { observe.AtComment(s) }
