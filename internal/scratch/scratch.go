// Package scratch makes temporary folders and files that do not outlast a command for good, even if it is killed.
//
// A folder's owner holds a lock on a file in it, which the system releases however the owner ends.
// A later command removes the folders whose lock is free, and the files elsewhere that they list.
package scratch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const (
	prefix   = "ddgen-tmp-"
	lockName = ".owner"
	// lockedName is made once the lock is held, so that no sweep takes a folder that is just being made.
	lockedName = ".owned"
	// settleTime is far longer than making a folder takes.
	settleTime = time.Minute
)

// A Dir is a temporary folder that only its user can read. Keep it until you call Remove.
type Dir struct {
	Path string
	lock *flock.Flock
}

// New makes a folder in the system's temporary folder. The purpose becomes part of its name.
func New(purpose string) (*Dir, error) { return NewIn(os.TempDir(), purpose) }

// swept holds the folders that this process has swept. Once is enough, and they may be large.
var swept sync.Map

// NewIn makes a folder in parent. The first call for a parent also sweeps it.
func NewIn(parent, purpose string) (*Dir, error) {
	parent, err := filepath.Abs(parent) // the path goes to processes that run elsewhere
	if err != nil {
		return nil, err
	}
	if _, done := swept.Load(parent); !done {
		Sweep(parent)
	}
	path, err := os.MkdirTemp(parent, prefix+purpose+"-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary folder: %w", err)
	}
	// A folder that cannot be locked is still of use, and is never swept.
	lock := flock.New(filepath.Join(path, lockName))
	if locked, _ := lock.TryLock(); locked {
		_ = os.WriteFile(filepath.Join(path, lockedName), nil, 0o600)
	}
	return &Dir{Path: path, lock: lock}, nil
}

// Remove removes the folder with all that is in it, as far as it can.
// The lock goes last, so that a later sweep finishes a removal that was cut short.
func (d *Dir) Remove() {
	entries, _ := os.ReadDir(d.Path)
	var err error
	for _, entry := range entries {
		if name := entry.Name(); name != lockName && name != lockedName {
			err = errors.Join(err, removeTree(filepath.Join(d.Path, name)))
		}
	}
	_ = d.lock.Close()
	if err == nil {
		_ = os.RemoveAll(d.Path)
	}
}

// removeTree also removes what a program has left in folders that it made read-only.
func removeTree(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

// Sweep removes the user's folders in parent whose owners have died, and the files that they list.
func Sweep(parent string) {
	swept.Store(parent, true)
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		// Anyone can make a folder of that name, and list in it what they want removed.
		info, err := entry.Info()
		if err != nil || !isOwn(info) {
			continue
		}
		path := filepath.Join(parent, entry.Name())
		if !exists(filepath.Join(path, lockedName)) {
			if time.Since(info.ModTime()) > settleTime {
				_ = os.Remove(path) // this takes only an empty folder
			}
			continue
		}
		lock := flock.New(filepath.Join(path, lockName))
		if locked, _ := lock.TryLock(); locked {
			removeListed(path)
			(&Dir{Path: path, lock: lock}).Remove()
		}
	}
}

// AwaitOwner waits until the owner of the folder at path has removed it or died.
// It returns false at once if the folder's file system has no locks to tell that by.
func AwaitOwner(path string) (gone bool) {
	if !exists(filepath.Join(path, lockedName)) {
		return !exists(path)
	}
	lock := flock.New(filepath.Join(path, lockName), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	err := lock.RLock()
	return err == nil || errors.Is(err, fs.ErrNotExist)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
