//go:build linux || darwin

package debugger

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// Package net would bring cgo with it, and could no longer be instrumented.

// open returns a descriptor that no child process inherits.
func open(create func() (int, error)) (int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	descriptor, err := create()
	if err == nil {
		syscall.CloseOnExec(descriptor)
	}
	return descriptor, err
}

// socket makes one, and hands it to Go's poller once prepare has succeeded.
func socket(path string, prepare func(int, syscall.Sockaddr) error) (*os.File, error) {
	if len(path) >= len(syscall.RawSockaddrUnix{}.Path) {
		return nil, errors.New(path + " is too long for a socket")
	}
	descriptor, err := open(func() (int, error) { return syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0) })
	if err != nil {
		return nil, err
	}
	err = errors.Join(prepare(descriptor, &syscall.SockaddrUnix{Name: path}), syscall.SetNonblock(descriptor, true))
	if err != nil {
		syscall.Close(descriptor)
		return nil, &fs.PathError{Op: "socket", Path: path, Err: err}
	}
	return os.NewFile(uintptr(descriptor), path), nil
}

func dial(path string) (*os.File, error) {
	allowTracing()
	return socket(path, syscall.Connect)
}

// listen needs a path in a folder that is the user's alone.
func listen(path string) (*os.File, error) {
	_ = os.Remove(path) // an earlier process had this id
	return socket(path, func(descriptor int, address syscall.Sockaddr) error {
		if err := syscall.Bind(descriptor, address); err != nil {
			return err
		}
		return errors.Join(os.Chmod(path, 0o600), syscall.Listen(descriptor, 16))
	})
}

func accept(listener *os.File) (*os.File, error) {
	raw, err := listener.SyscallConn()
	if err != nil {
		return nil, err
	}
	var descriptor int
	var failure error
	err = raw.Read(func(listening uintptr) bool {
		descriptor, failure = open(func() (int, error) {
			accepted, _, err := syscall.Accept(int(listening))
			return accepted, err
		})
		return !errors.Is(failure, syscall.EAGAIN)
	})
	err = errors.Join(err, failure)
	if err != nil {
		return nil, err
	}
	err = errors.Join(checkPeer(descriptor), syscall.SetNonblock(descriptor, true))
	if err != nil {
		syscall.Close(descriptor)
		return nil, err
	}
	return os.NewFile(uintptr(descriptor), listener.Name()), nil
}

// mute drops the process's output until unmute is called. If it cannot, the user merely sees that output again.
func mute() (unmute func()) {
	null, err := syscall.Open(os.DevNull, syscall.O_WRONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return func() {}
	}
	defer syscall.Close(null)
	saved := map[int]int{}
	for _, stream := range []int{syscall.Stdout, syscall.Stderr} {
		if twin, err := open(func() (int, error) { return syscall.Dup(stream) }); err == nil {
			saved[stream] = twin
			_ = replace(stream, null)
		}
	}
	return func() {
		for stream, twin := range saved {
			_ = replace(stream, twin)
			syscall.Close(twin)
		}
	}
}
