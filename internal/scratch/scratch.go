// Package scratch makes temporary folders that do not outlast a command for good, even if it is killed.
//
// A folder's owner holds a lock on a file in it, which the system releases however the owner ends.
// Whoever makes the next folder in the same place removes those whose lock is free.
package scratch

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const (
	prefix   = "ddgen-tmp-"
	lockName = ".owner"
)

// A Dir is a temporary folder that only its user can read. Keep it until you call Remove.
type Dir struct {
	Path string
	lock *flock.Flock
}

// New makes a folder in the system's temporary folder. The purpose becomes part of its name.
func New(purpose string) (*Dir, error) { return NewIn(os.TempDir(), purpose) }

// NewIn makes a folder in parent, and removes those there whose owners have died.
func NewIn(parent, purpose string) (*Dir, error) {
	Sweep(parent)
	path, err := os.MkdirTemp(parent, prefix+purpose+"-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary folder: %w", err)
	}
	// The file gets its name only once it is locked, so that no sweep finds it free.
	// A folder that cannot be locked is still of use, and is never swept.
	lock := flock.New(filepath.Join(path, lockName+".new"))
	if locked, _ := lock.TryLock(); locked {
		_ = os.Rename(lock.Path(), filepath.Join(path, lockName))
	}
	return &Dir{Path: path, lock: lock}, nil
}

// Remove removes the folder with all that is in it, as far as it can.
func (d *Dir) Remove() {
	_ = d.lock.Close()
	_ = os.RemoveAll(d.Path)
}

// Sweep removes the folders in parent whose owners have died.
func Sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		path := filepath.Join(parent, entry.Name())
		lock := flock.New(filepath.Join(path, lockName), flock.SetFlag(os.O_RDONLY))
		if locked, _ := lock.TryLock(); locked {
			(&Dir{Path: path, lock: lock}).Remove()
		}
	}
}
