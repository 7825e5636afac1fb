package process

import (
	"path/filepath"
	"strings"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/modes/debugger"
)

// startDebugger must follow the start of any other controller.
func startDebugger(console string, settings job.Settings) {
	var tracePath string
	if stem, recording := strings.CutSuffix(crashPath, wire.CrashSuffix); recording {
		tracePath, _ = filepath.Abs(stem + wire.TraceSuffix) // it is only for the console to show
	}
	debugger.Start(console, settings, tracePath, warn)
}
