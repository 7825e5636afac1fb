package process

import (
	"os"
	"path"
	"runtime"
	"syscall"
	_ "unsafe" // for go:linkname

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/runtime/edge"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/modes/traceback"
	"github.com/ddgen/ddgen/internal/runtime/ops/tests"
	"github.com/ddgen/ddgen/logging/trace"
)

// Quit logs that the program is about to end with a status.
func Quit(at site.Text, status int) {
	edge.Finish()
	gate.Pass(gate.Current(at), at, nil, &trace.Record{Kind: trace.Quit, Value: int64(status), Time: goroutine.Now()})
	noteOutcome(status == 0)
}

// exiting is called by the patched package runtime in os.Exit, and stays unused without that.
//
//go:linkname exiting ddgen.exiting
var exiting func(status int)

// quitAfterTests gives a Quit to the main that go test writes, which is not rewritten.
//
// A search needs that, to let the goroutines which the tests have left go on. A replay needs it if its recording has one, and
// if another goroutine ended that: then main must wait for ever. A plain recording has none, so a replay of mended code may pass.
func quitAfterTests(status int) {
	const osExitsCaller = 3
	recording := gate.Installed.Recording
	if _, file, _, _ := runtime.Caller(osExitsCaller); path.Base(file) == "_testmain.go" && (gate.Installed.Serial || recording != nil && recording.Script().EndsByEvent()) {
		tests.JoinAll(gate.Current(""))
		Quit("", status)
	}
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
