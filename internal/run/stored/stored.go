// Package stored finds and removes runs by the names that users give them.
// Package store, which recorded programs link too, keeps the folders.
package stored

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/store"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/launch"
)

const keepingAdvice = "to keep a run for good, record it with --out or move it out of the store"

// Find returns the path that a RUN argument names: name itself if it exists, or else the stored run of that name.
// The run is not pruned while this process lives.
func Find(name string) (string, error) {
	path := name
	if _, err := os.Stat(name); errors.Is(err, os.ErrNotExist) {
		runs, _ := launch.Store().List() // an unreadable store holds no such run either
		switch i := slices.IndexFunc(runs, func(run store.Run) bool { return filepath.Base(run.Dir) == name }); {
		case i >= 0:
			path = runs[i].Dir
		case launch.Store().WasPruned(filepath.Base(name)):
			return "", fmt.Errorf("%s was removed from the store to make room for newer failures; %s", name, keepingAdvice)
		default:
			return "", fmt.Errorf("%s: no such run; 'ddgen runs' lists the stored ones", name)
		}
	} else if err != nil {
		return "", err
	}
	launch.Store().Use(path)
	return path, nil
}

// Latest is [Find] for the run that was recorded last.
func Latest() (string, error) {
	dir, err := launch.Store().Latest()
	if errors.Is(err, store.ErrNoRun) {
		return "", fmt.Errorf("%w; record one with 'ddgen run' or 'ddgen test'", err)
	} else if err != nil {
		return "", err
	}
	if _, err := os.Stat(dir); errors.Is(err, os.ErrNotExist) {
		return "", fmt.Errorf("the latest run, %s, has been removed; 'ddgen runs' lists the stored ones", dir)
	}
	launch.Store().Use(dir)
	return dir, nil
}

// Name returns the shortest RUN argument for the run at path.
func Name(path string) string {
	if dir, err := launch.Store().Dir(); err == nil && filepath.Dir(path) == dir {
		return filepath.Base(path)
	}
	return path
}

// IsActive reports whether path is a stored run in which more processes may yet start.
func IsActive(path string) bool {
	runs, _ := launch.Store().List() // an unreadable store holds no such run either
	return slices.ContainsFunc(runs, func(run store.Run) bool { return run.Dir == path && run.Active() })
}

// Remove removes the named runs from the store, or all of them if there are no names.
// If a name is unknown it removes none. It notes the runs that are in use, and leaves them.
func Remove(names []string, note func(format string, args ...any)) error {
	runs, err := launch.Store().List()
	if err != nil {
		return err
	}
	if len(names) > 0 {
		var named []store.Run
		for _, name := range names {
			i := slices.IndexFunc(runs, func(run store.Run) bool {
				return filepath.Base(run.Dir) == name || run.Dir == filepath.Clean(name)
			})
			if i < 0 {
				return fmt.Errorf("%s is not a stored run; 'ddgen runs' lists them", name)
			}
			named = append(named, runs[i])
		}
		runs = named
	}
	for _, run := range runs {
		switch err := run.Remove(); {
		case errors.Is(err, store.ErrInUse):
			note("%s is still being recorded or read, and stays", filepath.Base(run.Dir))
		case err != nil && !errors.Is(err, os.ErrNotExist): // another process may have pruned it
			return err
		}
	}
	return nil
}

// NotePruned names, once each, the pruned runs that the user had been told to replay.
func NotePruned(note func(format string, args ...any)) {
	if names := launch.Store().TakeUntold(); len(names) > 0 {
		note("newer failures have pushed %s with findings out of the store (%s); %s",
			display.Count(len(names), "run"), strings.Join(names, ", "), keepingAdvice)
	}
}
