package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ddgen/ddgen/internal/base/store"
	"github.com/ddgen/ddgen/internal/history/display"
)

const keepingAdvice = "to keep a run for good, record it with --out or move it out of the store"

// resolveRun returns the path that an optional RUN argument names: the argument itself if it exists,
// else the stored run of that name. With none it is the latest run. A stored run then stays until ddgen ends.
func resolveRun(args []string) (path string, err error) {
	if len(args) == 0 {
		path, err = latestRun()
	} else {
		path, err = namedRun(args[0])
	}
	if err == nil {
		store.Use(path)
	}
	return path, err
}

func namedRun(name string) (string, error) {
	_, err := os.Stat(name)
	if !errors.Is(err, os.ErrNotExist) {
		return name, err
	}
	runs, _ := store.List() // an unreadable store holds no such run either
	for _, run := range runs {
		if filepath.Base(run.Dir) == name {
			return run.Dir, nil
		}
	}
	if store.WasPruned(filepath.Base(name)) {
		return "", fmt.Errorf("%s was removed from the store to make room for newer failures; %s", name, keepingAdvice)
	}
	return "", fmt.Errorf("%s: no such run; 'ddgen runs' lists the stored ones", name)
}

func latestRun() (string, error) {
	dir, err := store.Latest()
	if errors.Is(err, store.ErrNoRun) {
		return "", fmt.Errorf("%w; record one with 'ddgen run' or 'ddgen test'", err)
	} else if err != nil {
		return "", err
	}
	if _, err := os.Stat(dir); errors.Is(err, os.ErrNotExist) {
		return "", fmt.Errorf("the latest run, %s, has been removed; 'ddgen runs' lists the stored ones", dir)
	}
	return dir, nil
}

// tellOfPrunedRuns says which of the runs that the user was told to replay have been removed, once for each.
func tellOfPrunedRuns() {
	if names := store.TakeUntold(); len(names) > 0 {
		fmt.Fprintf(os.Stderr, "ddgen: newer failures have pushed %s with findings out of the store (%s); %s\n",
			display.Count(len(names), "run"), strings.Join(names, ", "), keepingAdvice)
	}
}
