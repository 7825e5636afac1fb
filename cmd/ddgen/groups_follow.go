package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/analysis/groups"
	"github.com/ddgen/ddgen/internal/base/store"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/filter"
)

const (
	shortestPause = 200 * time.Millisecond
	// pauseRatio is how many times longer the follower rests than it reads, so that it leaves the program its processors.
	pauseRatio = 3
)

// A follower prints the groups of a growing run, each once.
type follower struct {
	*groupQuery
	path    string
	printed map[followed]uint64 // how many events of each goroutine are in groups that it has passed
	left    int                 // of the limit
	waiting bool                // for something that a filter names
}

type followed struct {
	trace     string
	goroutine uint64
}

// followRun reads the run again and again. Only a reading that begins after the run has ended can be the last.
func (q *groupQuery) followRun(args []string) error {
	path, err := resolveRun(args)
	if err != nil {
		return err
	}
	f := follower{groupQuery: q, path: path, printed: map[followed]uint64{}, left: q.wanted.Limit}
	for last := false; ; {
		began := time.Now()
		running, err := f.step(last)
		if err != nil || last || q.wanted.Limit > 0 && f.left == 0 {
			return err
		}
		last = !running && !isBeingMade(path)
		if !last {
			time.Sleep(max(shortestPause, pauseRatio*time.Since(began)))
		}
	}
}

// isBeingMade reports whether path is a stored run whose maker may yet start more processes.
func isBeingMade(path string) bool {
	runs, _ := store.List() // an unreadable store holds no such run either
	return slices.ContainsFunc(runs, func(run store.Run) bool { return run.Dir == path && run.Active() })
}

// step prints the groups that have become complete, and reports whether a process still runs.
func (f *follower) step(last bool) (running bool, err error) {
	var run *history.Run
	if last {
		run, err = openRun(f.command, []string{f.path})
	} else {
		run, err = history.Open(f.path)
		if err != nil {
			return false, nil // the first trace may be yet to come; if not, the last step says what is wrong
		}
	}
	if err != nil {
		return false, err
	}
	defer run.Close()
	running = slices.ContainsFunc(run.Processes, (*history.Process).Running)
	page, err := f.read(run, !last)
	if _, unknown := errors.AsType[*filter.UnknownError](err); unknown && !last {
		if running && !f.waiting {
			f.waiting = true
			fmt.Fprintf(f.command.ErrOrStderr(), "ddgen: waiting, since the run so far has an %s\n", display.Clean(err.Error()))
		}
		return running, nil
	} else if err != nil {
		return false, err
	}
	page.Following = true
	graph := page.Partition.Graph
	key := func(g *history.Goroutine) followed { return followed{g.Process.Trace.Path, g.Number()} }
	complete := func(g groups.Group) bool { return last || !page.Provisional[g] }
	page.Keep(func(g groups.Group) bool {
		final := graph.Ref(slices.Max(page.Partition.Events(g)))
		return complete(g) && final.Seq >= f.printed[key(final.Goroutine)]
	})
	for _, g := range run.Goroutines {
		for _, n := range slices.Backward(graph.Lane(g)) {
			if complete(page.Partition.Of(n)) {
				f.printed[key(g)] = max(f.printed[key(g)], graph.Seq(n)+1)
				break
			}
		}
	}
	f.left -= limitGroups(page, f.left)
	return running, f.print(page)
}
