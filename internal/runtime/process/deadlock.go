package process

import (
	"os"
	"runtime"
	"syscall"
)

// crashPath is the file beside the trace that says how the process died, or "" if there is no trace.
var crashPath string

// endInDeadlock ends the process as Go would if it could tell that it is deadlocked.
func endInDeadlock(reason string) {
	dump := make([]byte, 1<<20)
	report := append([]byte("ddgen: "+reason+"\n\n"), dump[:runtime.Stack(dump, true)]...)
	_ = os.WriteFile(crashPath, report, 0o600) // the status and the trace still tell
	warn(reason)
	syscall.Exit(2)
}
