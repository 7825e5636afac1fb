package store

import (
	"os"
	"path/filepath"
	"strings"
)

// The store remembers which runs it has pruned that did not simply pass, as empty files of their names.
const (
	removedDir = ".removed"
	// untoldSuffix ends the name of a reported run until the user has been told that it is gone.
	untoldSuffix  = ".untold"
	maxRemembered = 1000
)

func noteRemoval(store, name string, reported bool) {
	dir := filepath.Join(store, removedDir)
	if reported {
		name += untoldSuffix
	}
	_ = os.Mkdir(dir, 0o700) // it mostly exists
	touch(filepath.Join(dir, name))
	entries, _ := os.ReadDir(dir)
	for _, oldest := range entries[:max(0, len(entries)-maxRemembered)] {
		_ = os.Remove(filepath.Join(dir, oldest.Name()))
	}
}

// WasPruned reports whether the store had a run of that name with a failure or a finding, and removed it for room.
func (s Store) WasPruned(name string) bool {
	store, err := s.Dir()
	if _, _, isRun := parseName(name); err != nil || !isRun {
		return false
	}
	path := filepath.Join(store, removedDir, name)
	_, told := os.Lstat(path)
	_, untold := os.Lstat(path + untoldSuffix)
	return told == nil || untold == nil
}

// TakeUntold returns the names of the reported runs that have been pruned since the last call, oldest first.
// A recorded program prunes too, and must print nothing, so it falls to the next command to tell the user.
func (s Store) TakeUntold() (names []string) {
	store, err := s.Dir()
	if err != nil {
		return nil
	}
	dir := filepath.Join(store, removedDir)
	entries, _ := os.ReadDir(dir) // most stores have none
	for _, entry := range entries {
		name, untold := strings.CutSuffix(entry.Name(), untoldSuffix)
		if untold && os.Rename(filepath.Join(dir, entry.Name()), filepath.Join(dir, name)) == nil {
			names = append(names, name)
		}
	}
	return names
}
