package history

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// Running reports whether the process may still add to its trace: no end is
// recorded, and this machine has a process with its pid that, as far as can be told, has the trace open.
func (p *Process) Running() bool {
	pid := p.Trace.Header.PID
	if p.Trace.Exit != nil || p.Quit != nil || pid <= 0 || p.Trace.Crash() != "" {
		return false
	}
	if open, known := hasOpen(pid, p.Trace.Path); known { // pids are reused, and a container's mean nothing here
		return open
	}
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer process.Release() //nolint:errcheck // there is nothing to do about it
	err = process.Signal(syscall.Signal(0))
	return !errors.Is(err, os.ErrProcessDone) && !errors.Is(err, os.ErrPermission) // another user's is not this one
}

// hasOpen knows only where the system lists a process's files as Linux does.
func hasOpen(pid int, path string) (open, known bool) {
	dir := filepath.Join("/proc", strconv.Itoa(pid), "fd")
	descriptors, err := os.ReadDir(dir)
	wanted, statErr := os.Stat(path)
	if err != nil || statErr != nil {
		return false, false
	}
	for _, descriptor := range descriptors {
		if info, err := os.Stat(filepath.Join(dir, descriptor.Name())); err == nil && os.SameFile(info, wanted) {
			return true, true
		}
	}
	return false, true
}
