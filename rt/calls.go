package rt

import (
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/ops/calls"
)

// Call begins a function whose calls are recorded.
func Call(s Site) { calls.Call(s) }

// Return is deferred after a [Call]. names and results are as for [With], and each result is passed by its address.
func Return(s Site, names string, results ...any) {
	if goroutine.Observers != nil && len(results) > 0 {
		show(s, names, results)
	}
	calls.Return(s)
}
