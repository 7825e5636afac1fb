package process

import (
	"os"
	"syscall"

	"github.com/ddgen/ddgen/internal/runtime/stacks"
)

// crashPath is the file beside the trace that says how the process died, or "" if there is no trace.
var crashPath string

// endInDeadlock ends the process as Go would if it could tell that it is deadlocked.
func endInDeadlock(reason string) {
	report := []byte("ddgen: " + reason + "\n\n" + stacks.AllText())
	_ = os.WriteFile(crashPath, report, 0o600) // the status and the trace still tell
	warn(reason)
	syscall.Exit(2)
}
