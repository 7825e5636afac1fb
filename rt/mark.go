package rt

import (
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/memory"
	"github.com/ddgen/ddgen/internal/runtime/ops/mark"
)

// Mark is a //ddgen:mark comment. names has a word for each of values. Nothing that is passed escapes.
func Mark(s Site, names string, values ...any) {
	mark.Log(s, names, *memory.Hidden(&values))
}

// Try returns a value of a mark, or a description of the panic that came of reading it.
func Try(read func() any) (value any) {
	defer func() {
		if failure := recover(); failure != nil {
			value = mark.Failure(failure)
		}
	}()
	return read()
}

// Call begins a function whose calls are recorded.
func Call(s Site) { mark.Call(s) }

// Return is deferred after a [Call]. names and results are as for [With], and each result is passed by its address.
func Return(s Site, names string, results ...any) {
	if goroutine.Observers != nil && len(results) > 0 {
		show(s, names, results)
	}
	mark.Return(s)
}
