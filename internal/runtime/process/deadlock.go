package process

import (
	"os"
	"strings"
	"syscall"

	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/runtime/modes/traceback"
)

// crashPath is the file beside the trace that says how the process died, or "" if there is no trace.
var crashPath string

// endInDeadlock ends the process as Go would if it could tell that it is deadlocked.
func endInDeadlock(reason string) {
	_, others, _ := strings.Cut(stacks.AllText(), "\n\n") // the caller comes first
	report := []byte("ddgen: " + reason + "\n\n" + traceback.Native(others))
	_ = os.WriteFile(crashPath, report, 0o600) // the status and the trace still tell
	warn(reason)
	syscall.Exit(2)
}
