// Package calls logs the calls of the functions that --calls names.
package calls

import (
	"runtime"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// Call logs that a function has been entered.
//
//go:norace
func Call(at site.Text) {
	gate.Pass(gate.Current(at), at, nil, &trace.Record{Kind: trace.Call, Time: goroutine.Now()})
}

// Return logs that a function is left. Its caller must be the deferred function.
//
//go:norace
func Return(at site.Text) {
	r := trace.Record{Kind: trace.Return, Time: goroutine.Now()}
	// Only the frame that runs the deferred call tells: further up may be a panic that this function is no part of.
	const fromCallers, fromHere, fromDeferred = 1, 1, 1
	var runner [1]uintptr
	if runtime.Callers(fromCallers+fromHere+fromDeferred, runner[:]) == 1 && runtime.FuncForPC(runner[0]-1).Name() == "runtime.gopanic" {
		r.Value = 1
	}
	gate.Pass(gate.Current(at), at, nil, &r)
}
