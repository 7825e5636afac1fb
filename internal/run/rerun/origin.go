package rerun

import (
	"github.com/ddgen/ddgen/internal/base/seal"
	"github.com/ddgen/ddgen/internal/history"
)

// Trusted reports whether the user recorded process on this machine, or has consented to what came from elsewhere.
func Trusted(process *history.Process) bool {
	sealed, _ := seal.Check(process.Trace.Path, "")
	return sealed || trusted.Load()
}

// ChangedVariables describes the environment variables that binary names and that are not as they were for process.
// settings are added to ddgen's own environment.
func ChangedVariables(process *history.Process, binary string, settings []string) []string {
	a := &Attempt{options: Options{Env: settings}, header: process.Trace.Header, binary: binary}
	named, _ := a.changedVariables()
	return named
}
