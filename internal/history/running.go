package history

import (
	"errors"
	"os"
	"syscall"
)

// Running reports whether the process may still add to its trace: no end is
// recorded, and this machine has a process with its pid.
func (p *Process) Running() bool {
	pid := p.Trace.Header.PID
	if p.Trace.Exit != nil || p.Quit != nil || pid <= 0 || p.Trace.Crash() != "" {
		return false
	}
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer process.Release() //nolint:errcheck // there is nothing to do about it
	err = process.Signal(syscall.Signal(0))
	return !errors.Is(err, os.ErrProcessDone) && !errors.Is(err, os.ErrPermission) // another user's is not this one
}
