package store

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A share is a part of the store.
type share struct {
	runs  int
	bytes int64
}

// take makes room for a run in the share, if it fits.
func (s *share) take(size int64) bool {
	if s.runs < 1 || s.bytes < size {
		return false
	}
	s.runs, s.bytes = s.runs-1, s.bytes-size
	return true
}

// bounds say how large the store may be. Runs that passed never take room from failures and findings.
type bounds struct {
	failed share // for failures and findings, and then for the runs that may have a leak
	all    share // those that passed get what the others leave of this,
	passed share // and at least this
}

var defaultBounds = bounds{failed: share{90, 2 << 30}, all: share{50, 2 << 30}, passed: share{10, 256 << 20}}

// An entry is what pruning knows of a run.
type entry struct {
	Run
	size     int64
	outcome  Outcome
	reported bool
	active   bool
}

// prune removes the runs that are beyond the bounds and not in use.
// A failure only leaves the store larger, so it is not reported.
func (s Store) prune(limits bounds) {
	dir, _ := s.Dir() // a run has just been made there
	finishRemovals(dir)
	runs, _ := s.List()
	var entries []entry
	for _, run := range runs {
		e := entry{Run: run, size: run.Size(), outcome: run.Outcome(), reported: run.Reported(), active: run.Active()}
		if e.size == 0 && !e.active && e.Remove() == nil { // its command was killed before anything ran
			continue
		}
		entries = append(entries, e)
	}
	for _, e := range surplus(entries, limits) {
		if e.Remove() == nil && (e.outcome != Passed || e.reported) {
			noteRemoval(dir, filepath.Base(e.Dir), e.reported)
		}
	}
}

// surplus picks the runs to remove from a list that has the newest first.
// However large they are, it spares active runs, the last finished one and the last that failed.
func surplus(entries []entry, limits bounds) (removable []entry) {
	fitted := map[string]bool{}
	fit := func(entries []entry, room *share) {
		for _, e := range entries {
			fitted[e.Dir] = room.take(e.size)
		}
	}
	finished := where(entries, func(e entry) bool { return !e.active })
	room := limits.failed
	fit(inTurn(finished), &room)
	fit(where(finished, func(e entry) bool { return e.outcome == MayLeak && !e.reported }), &room)
	room = share{
		runs:  max(limits.passed.runs, limits.all.runs-(limits.failed.runs-room.runs)),
		bytes: max(limits.passed.bytes, limits.all.bytes-(limits.failed.bytes-room.bytes)),
	}
	fit(where(entries, func(e entry) bool { return !fitted[e.Dir] && (e.active || e.outcome != Failed && !e.reported) }), &room)
	lastFailed := slices.IndexFunc(finished, func(e entry) bool { return e.outcome == Failed })
	for i, e := range finished {
		if !fitted[e.Dir] && i != 0 && i != lastFailed {
			removable = append(removable, e)
		}
	}
	return removable
}

// inTurn returns a run whose findings were reported, then a failure that was not, and so on. So a program that fails
// in a loop does not push findings out, nor do the unmarked runs of an earlier release, nor old findings new failures.
func inTurn(entries []entry) (order []entry) {
	reported := where(entries, func(e entry) bool { return e.reported })
	others := where(entries, func(e entry) bool { return e.outcome == Failed && !e.reported })
	for i := range max(len(reported), len(others)) {
		if i < len(reported) {
			order = append(order, reported[i])
		}
		if i < len(others) {
			order = append(order, others[i])
		}
	}
	return order
}

func where(entries []entry, wanted func(entry) bool) []entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return !wanted(e) })
}

// finishRemovals removes what processes that were killed have left in the store's folder.
func finishRemovals(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		name := e.Name()
		former, hidden := strings.CutPrefix(name, removingPrefix)
		_, _, isRun := parseName(former) // DDGEN_STORE may name a folder that also has files of the user's
		stem, writer, _ := cutProcessID(name)
		switch {
		case hidden && isRun:
			_ = os.RemoveAll(filepath.Join(dir, name))
		case stem+"-" == latestDraftPrefix && !alive(writer):
			_ = os.Remove(filepath.Join(dir, name))
		}
	}
}

// Size returns the bytes of the run's files.
func (r Run) Size() int64 { return treeSize(r.Dir) }

func treeSize(dir string) (size int64) {
	entries, _ := os.ReadDir(dir) // another process may be removing it
	for _, entry := range entries {
		if entry.IsDir() {
			size += treeSize(dir + string(os.PathSeparator) + entry.Name())
		} else if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
	}
	return size
}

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
