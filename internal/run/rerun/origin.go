package rerun

import (
	"github.com/ddgen/ddgen/internal/history"
)

// ChangedVariables describes the environment variables that binary names and that are not as they were for process.
// settings are added to ddgen's own environment.
func ChangedVariables(process *history.Process, binary string, settings []string) []string {
	a := &Attempt{options: Options{Env: settings}, header: process.Trace.Header, binary: binary}
	named, _ := a.changedVariables()
	return named
}
