package store

import (
	"os"
	"strings"
)

const (
	maxRuns  = 50
	maxBytes = 2 << 30
)

// prune removes the oldest runs until at most count of them, of size bytes, are left.
// It spares active runs, and the last finished one however large it is.
// A failure only leaves the store larger, so it is not reported.
func prune(count int, size int64) {
	runs, _ := List()
	finished := 0
	for i, run := range runs {
		size -= run.Size()
		over := i >= count || size < 0
		if (over || finished == 0) && run.Active() {
			continue
		}
		if finished++; over && finished > 1 {
			_ = os.RemoveAll(run.Dir)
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

// Active reports whether the process that made the run, or one that has a trace in it, is still running.
func (r Run) Active() bool {
	if alive(r.maker) {
		return true
	}
	entries, _ := os.ReadDir(r.Dir)
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".trace"); ok {
			if _, pid, ok := cutProcessID(name); ok && alive(pid) {
				return true
			}
		}
	}
	return false
}
