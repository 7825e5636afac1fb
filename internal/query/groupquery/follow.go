package groupquery

import (
	"errors"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/analysis/groups"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/run/stored"
)

const (
	shortestPause = 200 * time.Millisecond
	// pauseRatio is how many times longer the follower rests than it reads, so that it leaves the program its processors.
	pauseRatio = 3
)

// A Follower hands on the groups of a growing run, each once, as they become complete.
type Follower struct {
	Options
	Path  string
	Open  func() (*history.Run, error) // for the last reading, which reports the run's errors and damage
	Note  func(format string, args ...any)
	Write func(*Selection) error

	passed  map[goroutineKey]uint64 // how many events of each goroutine are in groups that were complete
	written int                     // groups, counted only under a limit
	waiting bool                    // the user has been told that something which the filter names is yet to come
}

// A goroutineKey identifies a goroutine across readings of a run.
type goroutineKey struct {
	trace  string
	number uint64
}

func keyOf(g *history.Goroutine) goroutineKey { return goroutineKey{g.Process.Trace.Path, g.Number()} }

// Follow reads the run again and again, until it has ended or the filter's limit is reached.
// Only a reading that begins after the run has ended can be the last.
func (f *Follower) Follow() error {
	f.passed = map[goroutineKey]uint64{}
	for last := false; ; {
		began := time.Now()
		running, err := f.step(last)
		if err != nil || last || f.Filter.Limit > 0 && f.written == f.Filter.Limit {
			return err
		}
		last = !running && !stored.IsActive(f.Path)
		if !last {
			time.Sleep(max(shortestPause, pauseRatio*time.Since(began)))
		}
	}
}

// step writes the groups that have become complete, and reports whether a process still runs.
func (f *Follower) step(last bool) (running bool, err error) {
	var run *history.Run
	if last {
		run, err = f.Open()
	} else {
		run, err = history.Open(f.Path)
		if err != nil {
			return false, nil // the first trace may be yet to come; if not, the last step says what is wrong
		}
	}
	if err != nil {
		return false, err
	}
	defer run.Close()
	running = isRunning(run)
	s, err := read(run, f.Options, !last)
	if _, unknown := errors.AsType[*filter.UnknownError](err); unknown && !last {
		if running && !f.waiting {
			f.waiting = true
			f.Note("waiting, since the run so far has an %s", display.Clean(err.Error()))
		}
		return running, nil
	} else if err != nil {
		return false, err
	}
	s.Following = true
	graph := s.Partition.Graph
	complete := func(g groups.Group) bool { return last || !s.Provisional[g] }
	s.Keep(func(g groups.Group) bool {
		final := graph.Ref(slices.Max(s.Partition.Events(g)))
		return complete(g) && final.Seq >= f.passed[keyOf(final.Goroutine)]
	})
	for _, g := range run.Goroutines {
		for _, n := range slices.Backward(graph.Events(g.Index)) {
			if s.Partition.Holds(n) && complete(s.Partition.Of(n)) {
				f.passed[keyOf(g)] = max(f.passed[keyOf(g)], graph.Seq(n)+1)
				break
			}
		}
	}
	f.written += s.Limit(f.Filter.Limit - f.written)
	return running, f.Write(s)
}
