package rt

import (
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/memory"
	"github.com/ddgen/ddgen/internal/runtime/ops/loops"
)

// A Loop is one execution of a loop that has a checkpoint at its head:
//
//	if loop.Due() && Checkpoint(s, &loop, sum, table) {
//		sum = Restored(&loop, sum)
//	}
type Loop struct{ core loops.Loop }

// Due counts a round, and reports whether it is the first or an epoch has ended since the previous.
//
//go:norace
func (l *Loop) Due() bool {
	l.core.Round++
	return l.core.Quiet != goroutine.Epoch()+1
}

// Checkpoint is given the variables that the site names. It reports whether a
// replay is passing over rounds, so that those which the loop assigns must be [Restored].
// Nothing that is passed escapes.
//
//go:norace
func Checkpoint(s Site, l *Loop, values ...any) bool {
	return memory.Hidden(&l.core).Reach(s, *memory.Hidden(&values))
}

// Restored returns the value for the next of the loop's assigned variables, which now has the value current.
func Restored[T any](l *Loop, current T) T {
	if len(l.core.Restored) == 0 {
		return current
	}
	restored, _ := l.core.Restored[0].(T) // a nil interface is the zero T
	l.core.Restored = l.core.Restored[1:]
	if len(l.core.Restored) == 0 {
		l.core.Restored = nil // its boxes may point to the stack
		l.core.Follower.Assigned()
	}
	return restored
}
