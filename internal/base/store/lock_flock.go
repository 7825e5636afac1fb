//go:build darwin || dragonfly || freebsd || linux || netbsd || openbsd

package store

import (
	"errors"
	"os"
	"syscall"
)

func flock(file, how int) error {
	for {
		if err := syscall.Flock(file, how); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

// HoldTrace marks a trace as being written, for as long as the file is open or mapped.
func HoldTrace(file *os.File) { _ = flock(int(file.Fd()), syscall.LOCK_EX) } // without locks, the id in its name tells

// holdShared locks a folder for the rest of the process's life.
func holdShared(dir string) {
	if file, err := syscall.Open(dir, syscall.O_RDONLY|syscall.O_CLOEXEC, 0); err == nil {
		_ = flock(file, syscall.LOCK_SH)
	}
}

func tryLock(path string, exclusive bool) (state lockState, release func()) {
	file, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NONBLOCK, 0)
	if err != nil {
		return unknown, func() {}
	}
	how := syscall.LOCK_SH
	if exclusive {
		how = syscall.LOCK_EX
	}
	switch err := flock(file, how|syscall.LOCK_NB); {
	case err == nil:
		state = free
	case errors.Is(err, syscall.EWOULDBLOCK):
		state = held
	}
	return state, func() { _ = syscall.Close(file) }
}

// alive avoids os.FindProcess, which on Linux starts a child to probe for pidfd support.
// A process that may not be signalled is another user's, and so not one of this store's.
func alive(pid int) bool { return syscall.Kill(pid, 0) == nil }
