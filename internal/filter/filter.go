// Package filter picks events from a run by what a user says of them.
package filter

import (
	"errors"
	"iter"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Filter keeps the events that meet all its conditions. A list is met by any
// of its words, and an empty one by every event.
type Filter struct {
	Processes  []string // ids or programs
	Goroutines []string // ids, functions or tests
	Objects    []string // ids, names, or the file:line where they were made
	Kinds      []string
	Positions  []string // file or file:line, where file is the end of a path
	Foreign    bool     // only events that are foreign, unsure or lost
	Limit      int      // stop after so many events; 0 for no limit
}

// A Selection is a filter whose words have been found in one run.
// A nil set stands for all.
type Selection struct {
	processes  map[*history.Process]bool
	goroutines map[*history.Goroutine]bool
	objects    map[history.Object]bool
	kinds      map[trace.Kind]bool
	sites      map[*trace.Site]bool
	foreign    bool
	limit      int
}

// Select looks up the filter's words in run. A word that names nothing is an error, which offers the near ones.
func (f Filter) Select(run *history.Run) (*Selection, error) {
	if f.Limit < 0 {
		return nil, errors.New("the limit must not be negative")
	}
	s := &Selection{foreign: f.Foreign, limit: f.Limit}
	var err error
	if s.processes, err = lookUp("process", f.Processes, processNames(run)); err != nil {
		return nil, err
	}
	if s.goroutines, err = lookUp("goroutine", f.Goroutines, goroutineNames(run)); err != nil {
		return nil, err
	}
	if s.objects, err = lookUp("object", f.Objects, objectNames(run)); err != nil {
		return nil, err
	}
	if s.kinds, err = lookUp("kind", f.Kinds, kindNames); err != nil {
		return nil, err
	}
	if s.sites, err = lookUp("position", f.Positions, siteNames(run)); err != nil {
		return nil, err
	}
	return s, nil
}

// Keeps reports whether e meets every condition but the limit.
func (s *Selection) Keeps(e *history.Event) bool {
	return (s.processes == nil || s.processes[e.Goroutine.Process]) &&
		(s.goroutines == nil || s.goroutines[e.Goroutine]) &&
		(s.objects == nil || s.objects[e.Object]) &&
		(s.kinds == nil || s.kinds[e.Kind]) &&
		(s.sites == nil || s.sites[e.Site]) &&
		(!s.foreign || e.Lost || e.Has(trace.Foreign|trace.Unsure))
}

// Events yields the events of walk that s keeps. Their edges and vector clocks are those of the whole run.
func (s *Selection) Events(walk *history.Walk) iter.Seq2[*history.Event, error] {
	return func(yield func(*history.Event, error) bool) {
		kept := 0
		for e, err := range walk.Events() {
			if err != nil || s.Keeps(e) {
				if kept++; !yield(e, err) || kept == s.limit {
					return
				}
			}
		}
	}
}
