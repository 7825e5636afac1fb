// Package store keeps the runs that nobody named a folder for, in the user's cache.
//
// It is linked into recorded programs, so it starts no goroutine, imports
// little, and never touches time.Local, which the program may still want to set.
package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const (
	// A stored run is named TIME-PID, so that names sort by age and tell who made the run.
	timeLayout = "20060102-150405.000000"

	// latestFile holds a time and, on the next line, the last run that was made outside the store.
	latestFile        = "latest"
	latestDraftPrefix = ".latest-"
)

// ErrNoRun is returned by [Latest] when nothing has been recorded.
var ErrNoRun = errors.New("no run has been recorded yet")

// Root returns the folder of all that ddgen caches: $DDGEN_CACHE, or ddgen in the user's cache.
func Root() (string, error) {
	if dir := os.Getenv("DDGEN_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", errors.New("cannot find a cache folder (" + err.Error() + "); set DDGEN_CACHE")
	}
	return filepath.Join(dir, "ddgen"), nil
}

// Dir returns the folder of the stored runs: $DDGEN_STORE, or runs under [Root].
func Dir() (string, error) {
	if dir := os.Getenv("DDGEN_STORE"); dir != "" {
		return filepath.Abs(dir)
	}
	root, err := Root()
	if err != nil {
		return "", err
	}
	return filepath.Join(root, "runs"), nil
}

// NewRun is [NewOwnRun] for a command. The run is active while the command lives.
func NewRun() (dir string, err error) {
	dir, err = NewOwnRun()
	if err == nil {
		holdShared(dir)
	}
	return dir, err
}

// NewOwnRun makes an empty run that only its owner can read, and removes old runs beyond the store's bounds.
// The caller must make a trace there at once, and give it to [HoldTrace].
func NewOwnRun() (dir string, err error) {
	parent, err := makeDir()
	if err != nil {
		return "", err
	}
	for now := time.Now().UTC(); ; now = now.Add(time.Microsecond) {
		dir = filepath.Join(parent, now.Format(timeLayout)+"-"+strconv.Itoa(os.Getpid()))
		err = os.Mkdir(dir, 0o700)
		if !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	if err != nil {
		return "", err
	}
	prune(parent, defaultBounds)
	return dir, nil
}

func makeDir() (string, error) {
	dir, err := Dir()
	if err != nil {
		return "", err
	}
	return dir, os.MkdirAll(dir, 0o700)
}

// A Run is a folder in the store.
type Run struct {
	Dir     string
	Started time.Time
	maker   int // a process id
}

// List returns the stored runs, newest first. Whatever else is in the store's folder is left out.
func List() ([]Run, error) {
	dir, err := Dir()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var runs []Run
	for i := len(entries) - 1; i >= 0; i-- {
		name := entries[i].Name()
		if started, maker, ok := parseName(name); ok && entries[i].IsDir() {
			runs = append(runs, Run{Dir: filepath.Join(dir, name), Started: started, maker: maker})
		}
	}
	return runs, nil
}

func parseName(name string) (started time.Time, maker int, ok bool) {
	stamp, maker, ok := cutProcessID(name)
	if !ok || len(stamp) != len(timeLayout) {
		return started, 0, false
	}
	started, err := time.ParseInLocation(timeLayout, stamp, time.UTC)
	return started, maker, err == nil
}

// cutProcessID splits NAME-PID.
func cutProcessID(text string) (name string, pid int, ok bool) {
	dash := strings.LastIndexByte(text, '-')
	pid, err := strconv.Atoi(text[dash+1:])
	if dash < 0 || err != nil || pid <= 0 {
		return "", 0, false
	}
	return text[:dash], pid, true
}

// SetLatest makes dir, a run outside the store, the latest until another is recorded.
func SetLatest(dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	parent, err := makeDir()
	if err != nil {
		return err
	}
	name := filepath.Join(parent, latestFile)
	draft := filepath.Join(parent, latestDraftPrefix+strconv.Itoa(os.Getpid()))
	if err := os.WriteFile(draft, []byte(time.Now().UTC().Format(timeLayout)+"\n"+dir), 0o600); err != nil {
		return err
	}
	return os.Rename(draft, name)
}

// Latest returns the folder of the last run, in the store or given to [SetLatest].
// The latter may have been removed since: an older run does not take its place.
func Latest() (string, error) {
	runs, err := List()
	if err != nil {
		return "", err
	}
	parent, err := Dir()
	if err != nil {
		return "", err
	}
	text, _ := os.ReadFile(filepath.Join(parent, latestFile)) // most stores have none
	stamp, outside, ok := strings.Cut(string(text), "\n")
	switch {
	case ok && (len(runs) == 0 || stamp >= runs[0].Started.Format(timeLayout)):
		return outside, nil
	case len(runs) > 0:
		return runs[0].Dir, nil
	}
	return "", ErrNoRun
}
