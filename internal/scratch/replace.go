package scratch

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Replace makes the file at path, which only its user can read, from what write puts in a draft.
// Whether write fails or the command is killed, others see the earlier file or the whole new one.
func Replace(path string, write func(draft *os.File) error) error {
	draft, err := CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(write(draft), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// Copy makes a new file at to, with the given permissions and the contents of from. It may be executed at once.
func Copy(from, to string, perm fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	// A child that is forked meanwhile would hold the copy open for writing, and Linux would refuse to execute it.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
