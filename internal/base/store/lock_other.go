//go:build !(darwin || dragonfly || freebsd || linux || netbsd || openbsd)

package store

import (
	"errors"
	"os"
	"syscall"
)

// HoldTrace does nothing here, and the id in a trace's name tells whether it is being written.
func HoldTrace(*os.File) {}

func holdShared(string) {}

func tryLock(string, bool) (state lockState, release func()) { return unknown, func() {} }

func alive(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer process.Release() //nolint:errcheck // there is nothing to do about it
	return !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
