package rerun

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
)

// makeExecutable replaces a binary that cannot be executed where it is by a copy in the scratch folder.
// Archives and uploads lose the execute bit, and the run may be read-only or on a file system that executes nothing.
func (a *Attempt) makeExecutable() error {
	if isExecutable(a.binary) {
		return nil
	}
	path, err := a.binaryAs(filepath.Base(a.binary), copyExecutable)
	if err != nil {
		return fmt.Errorf("%s cannot be executed, and cannot be copied: %w", a.binary, err)
	}
	a.binary = path
	return nil
}

// programArguments returns the recorded arguments. A program may start itself again by the first,
// so if that is gone, as after 'ddgen run', it becomes a path of the same name to the replay's binary.
func (a *Attempt) programArguments() []string {
	args := a.header.Args
	if len(args) == 0 {
		return nil
	}
	recorded, name := args[0], filepath.Base(args[0])
	if recorded != name && !filepath.IsAbs(recorded) {
		recorded = filepath.Join(a.header.Dir, recorded)
	}
	// A bare name may be any that the parent chose, and a program that starts nothing is better off with what it had.
	if args[0] == name || isExecutable(recorded) || !startsProcesses(a.binary) {
		return args
	}
	path, err := a.binaryAs(name, os.Symlink)
	if err != nil {
		path = a.binary
	}
	return slices.Concat([]string{path}, args[1:])
}

// binaryAs gives the binary another name, in a folder of its own.
func (a *Attempt) binaryAs(name string, place func(from, to string) error) (string, error) {
	dir, err := os.MkdirTemp(a.scratch.Path, "exe-")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	return path, place(a.binary, path)
}

func isExecutable(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil
}

// startsProcesses looks for the names of the functions that do so. The linker keeps only those that are used.
func startsProcesses(binary string) bool {
	contents, _ := os.ReadFile(binary) // the error comes up again when it is started
	return bytes.Contains(contents, []byte("syscall.StartProcess\x00")) ||
		bytes.Contains(contents, []byte("syscall.forkExec\x00")) || bytes.Contains(contents, []byte("syscall.Exec\x00"))
}

func copyExecutable(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	// A child that is forked meanwhile would hold the copy open for writing, and Linux would refuse to execute it.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
