package store

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/base/wire"
)

// A command that uses a run holds a shared lock on its folder, and a process that records holds an exclusive one
// on its trace. The system releases both however their owner ends. A process id alone would not do: ids are
// reused, and in a container a program has the same one each time.

// A lockState is what an attempt to take a lock has shown.
type lockState int

const (
	unknown lockState = iota // the system has no locks, or none on that file system
	free
	held
)

const (
	// removingPrefix begins the name of a run that is being removed, which hides it from every command at once.
	removingPrefix = ".removing-"
	// startTime is far longer than a program takes from making its run to making its trace.
	startTime = time.Minute
)

// ErrInUse is returned by [Run.Remove].
var ErrInUse = errors.New("the run is in use")

// Use keeps a run from being removed while this process lives. The path is a run or a file in it.
func (s Store) Use(path string) {
	if dir, stored := s.runAt(path); stored {
		holdShared(dir)
	}
}

// runAt returns the stored run that path is, or is a file of.
func (s Store) runAt(path string) (dir string, stored bool) {
	dir, err := filepath.Abs(path)
	if info, statErr := os.Stat(dir); err != nil || statErr != nil {
		return "", false
	} else if !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	parent, _ := s.Dir() // with no store, SameFile is false
	store, _ := os.Stat(parent)
	above, _ := os.Stat(dir + string(os.PathSeparator) + "..")
	return dir, os.SameFile(store, above)
}

// Active reports whether the process that made the run, or one that has a trace in it, is still running.
func (r Run) Active() bool {
	entries, _ := os.ReadDir(r.Dir)
	for _, entry := range entries {
		name, isTrace := strings.CutSuffix(entry.Name(), wire.TraceSuffix)
		if !isTrace {
			continue
		}
		state, release := tryLock(filepath.Join(r.Dir, entry.Name()), false)
		release()
		if _, pid, named := cutProcessID(name); state == held || state == unknown && named && alive(pid) {
			return true
		}
	}
	if len(entries) == 0 && time.Since(r.Started) < startTime {
		return true
	}
	if !alive(r.maker) {
		return false
	}
	state, release := tryLock(r.Dir, true)
	release()
	return state != free
}

// Remove removes the run, unless it is active or a command uses it.
func (r Run) Remove() error {
	if r.Active() {
		return ErrInUse
	}
	state, release := tryLock(r.Dir, true)
	defer release()
	if state == held {
		return ErrInUse
	}
	hidden := filepath.Join(filepath.Dir(r.Dir), removingPrefix+filepath.Base(r.Dir))
	if err := os.Rename(r.Dir, hidden); err != nil { // Windows refuses this while a file of the run is open
		return err
	}
	return os.RemoveAll(hidden)
}
