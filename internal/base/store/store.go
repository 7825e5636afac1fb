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
	"slices"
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

// ErrNoRun is returned by [Store.Latest] when nothing has been recorded.
var ErrNoRun = errors.New("no run has been recorded yet")

// A Store is where the user's settings put the runs. The zero Store is in the usual place.
type Store struct {
	Cache string // the value of DDGEN_CACHE
	Runs  string // the value of DDGEN_STORE
}

// Root returns the folder of all that ddgen caches: s.Cache, or ddgen in the user's cache.
func (s Store) Root() (string, error) {
	if s.Cache != "" {
		return filepath.Abs(s.Cache)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", errors.New("cannot find a cache folder (" + err.Error() + "); set DDGEN_CACHE")
	}
	return filepath.Join(dir, "ddgen"), nil
}

// Dir returns the folder of the stored runs: s.Runs, or runs under [Store.Root].
func (s Store) Dir() (string, error) {
	if s.Runs != "" {
		return filepath.Abs(s.Runs)
	}
	root, err := s.Root()
	if err != nil {
		return "", err
	}
	return filepath.Join(root, "runs"), nil
}

// NewRun is [Store.NewOwnRun] for a command. The run is active while the command lives.
func (s Store) NewRun() (dir string, err error) {
	dir, err = s.NewOwnRun()
	if err == nil {
		holdShared(dir)
	}
	return dir, err
}

// NewOwnRun makes an empty run that only its owner can read, and removes old runs beyond the store's bounds.
// The caller must make a trace there at once, and give it to [HoldTrace].
func (s Store) NewOwnRun() (dir string, err error) {
	parent, err := s.makeDir()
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
	s.prune(defaultBounds)
	return dir, nil
}

func (s Store) makeDir() (string, error) {
	dir, err := s.Dir()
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
func (s Store) List() ([]Run, error) {
	dir, err := s.Dir()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var runs []Run
	for _, entry := range slices.Backward(entries) {
		if started, maker, ok := parseName(entry.Name()); ok && entry.IsDir() {
			runs = append(runs, Run{Dir: filepath.Join(dir, entry.Name()), Started: started, maker: maker})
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
func (s Store) SetLatest(dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	parent, err := s.makeDir()
	if err != nil {
		return err
	}
	draft := filepath.Join(parent, latestDraftPrefix+strconv.Itoa(os.Getpid()))
	if err := os.WriteFile(draft, []byte(time.Now().UTC().Format(timeLayout)+"\n"+dir), 0o600); err != nil {
		return err
	}
	return os.Rename(draft, filepath.Join(parent, latestFile))
}

// Latest returns the folder of the last run, in the store or given to [Store.SetLatest].
// The latter may have been removed since: an older run does not take its place.
func (s Store) Latest() (string, error) {
	runs, err := s.List()
	if err != nil {
		return "", err
	}
	parent, _ := s.Dir()                                      // List has found it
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
