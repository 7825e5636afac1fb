package process

import (
	"os"
	"runtime"
	"syscall"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/runtime/edge"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/modes/traceback"
	"github.com/ddgen/ddgen/logging/trace"
)

// Quit logs that the program is about to end with a status.
func Quit(at site.Text, status int) {
	edge.Finish()
	gate.Pass(gate.Current(at), at, nil, &trace.Record{Kind: trace.Quit, Value: int64(status), Time: goroutine.Now()})
	noteOutcome(status == 0)
}

// CalledByGo reports whether the function skip frames above the caller was called by Go as the program's main.
func CalledByGo(skip int) bool {
	var callers [1]uintptr
	frame, _ := runtime.CallersFrames(callers[:runtime.Callers(skip+3, callers[:])]).Next()
	return frame.Function == "runtime.main"
}

// MainEnded is deferred by main.
func MainEnded(at site.Text) {
	if unwind := gate.Unwinding(); unwind == gate.Return {
		Quit(at, 0)
	} else {
		gate.End(gate.Current(at), at, unwind == gate.Panic)
	}
}

// endInDeadlock ends the process as Go would if it could tell that it is deadlocked.
func endInDeadlock(reason string) {
	report := []byte("ddgen: " + reason + "\n\n" + traceback.Native(stacks.AllText()))
	_ = os.WriteFile(crashPath, report, 0o600) // the status and the trace still tell
	warn(reason)
	syscall.Exit(2)
}
