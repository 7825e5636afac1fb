package store

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/ddgen/ddgen/internal/base/wire"
)

// An Outcome is how a run ended, as far as that decides how long it is kept.
type Outcome int

// The outcomes. A run has failed until it is marked otherwise, since a process that dies can leave no mark.
const (
	Failed  Outcome = iota
	MayLeak         // it passed, but has a finding, or goroutines were left blocked and nobody has looked why
	Passed
)

// The marks are empty files in a run.
const (
	mayLeakFile  = ".may-leak"
	passedFile   = ".passed"
	reportedFile = ".reported"
)

// SetOutcome marks the stored run in dir. A failure only has the run kept for longer.
//
// It makes system calls directly, since package os would tell the race detector and the test log of them.
func SetOutcome(dir string, outcome Outcome) {
	mark := func(name string, wanted bool) {
		if wanted {
			touch(filepath.Join(dir, name))
		} else {
			_ = syscall.Unlink(filepath.Join(dir, name))
		}
	}
	mark(mayLeakFile, outcome == MayLeak)
	mark(passedFile, outcome == Passed)
}

// SetReported notes that the user has been told to replay a run, so that it is not removed in silence.
// The path is a run or a file in it. One outside the store is left as it is.
func (s Store) SetReported(path string) {
	if dir, stored := s.runAt(path); stored {
		touch(filepath.Join(dir, reportedFile))
	}
}

func touch(path string) {
	if file, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_CREAT|syscall.O_CLOEXEC, 0o600); err == nil {
		_ = syscall.Close(file)
	}
}

// Outcome returns how the run ended.
func (r Run) Outcome() Outcome {
	entries, _ := os.ReadDir(r.Dir) // another process may be removing it
	outcome := Failed
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == mayLeakFile, name == passedFile && r.Reported():
			outcome = MayLeak
		case name == passedFile:
			outcome = Passed
		case strings.HasSuffix(name, "-"+strconv.Itoa(r.maker)+wire.CrashSuffix):
			// A program that marks its own run may yet crash. A child's crash may be just what a test expects.
			if info, err := entry.Info(); err == nil && info.Size() > 0 {
				return Failed
			}
		}
	}
	return outcome
}

// Reported reports whether [Store.SetReported] was called for the run.
func (r Run) Reported() bool {
	_, err := os.Lstat(filepath.Join(r.Dir, reportedFile))
	return err == nil
}
