package rt

import (
	"strings"
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/memory"
	"github.com/ddgen/ddgen/internal/runtime/modes/snapshotter"
)

// With returns s, for an operation that follows at once, and shows snapshots the variables in scope there.
//
// names has a word for each of values. A name that begins with & is of a variable
// that another goroutine may write: its value is the variable's address, which only a replay follows.
// A last word such as =a,b lists the variables that the code after the operation can assign to; see [Edited].
// Nothing that is passed escapes.
func With(s Site, names string, values ...any) Site {
	if goroutine.Observers != nil {
		show(s, names, values)
	}
	return s
}

//go:norace
func show(s Site, names string, values []any) {
	hidden := *memory.Hidden(&values)
	if g := gate.Identified(); g != nil {
		shown, _, _ := strings.Cut(names, " =")
		for _, observer := range goroutine.Observers {
			observer.Variables(g, s, shown, hidden)
		}
		if variables := ownVariables(); variables != nil {
			variables.Show(s, names, hidden)
		}
	}
}

// Edited reports whether a debugger has set variables during the operation at s, which is over. It is used as in
//
//	if Edited(s) { a, b = Set("a", a), Set("b", b) }
//
// so that the variables need no addresses, and can stay in registers.
func Edited(s Site) bool { return goroutine.Observers != nil && edited(s) }

//go:noinline
func edited(s Site) bool {
	variables := ownVariables()
	return variables != nil && variables.Edited(s)
}

func ownVariables() gate.Variables {
	if gate.Installed.Variables == nil {
		return nil
	}
	if g := gate.Identified(); g != nil {
		return gate.Installed.Variables(g)
	}
	return nil
}

// Set returns the value of a variable, with the changes that [Edited] has found.
//
//go:noinline
func Set[T any](name string, value T) T {
	ownVariables().Assign(name, memory.Hide(unsafe.Pointer(&value)))
	return value
}

// Snapshot is a //ddgen:snapshot comment. Its file must import package rt/snapshots.
func Snapshot(s Site) { snapshotter.AtComment(s) }
