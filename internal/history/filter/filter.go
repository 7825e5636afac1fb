// Package filter picks events from a run by what a user says of them.
package filter

import (
	"cmp"
	"errors"
	"iter"
	"slices"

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
	Logged     bool     // only receives whose message the logging policy picked
	Limit      int      // stop after so many events; 0 for no limit
	// Unfold keeps the events in libraries too. Without it only those that are [history.Event.IsShown] are kept,
	// and those that are asked for by name: by their object, a library's own goroutine or position, or a kind that meets the system, such as net-read.
	Unfold bool

	// Since and Until name cuts. Only the events beyond each of Since, and before each of Until, are kept.
	Since, Until []string
	// Cuts returns what resolves those names in a run. It is needed only if there are any.
	Cuts func(*history.Run) Resolver
}

// A Resolver returns the consistent cut that has a name.
type Resolver func(name string) (history.Cut, error)

// A Selection is a filter whose words have been found in one run.
// A nil set stands for all.
type Selection struct {
	processes    map[*history.Process]bool
	goroutines   map[goroutinePart]bool
	objects      map[history.Object]bool
	kinds        map[action]bool
	sites        map[*trace.Site]bool
	innerSites   map[*trace.Site]bool // those of sites that were named by their position in a library
	folds        bool
	foreign      bool
	logged       bool
	limit        int
	since, until history.Cut // the events between them are kept; both are nil if no cut was named
}

// Select looks up the filter's words in run. A word that names nothing is an error, which offers the near ones.
func (f Filter) Select(run *history.Run) (*Selection, error) {
	if f.Limit < 0 {
		return nil, errors.New("the limit must not be negative")
	}
	s := &Selection{foreign: f.Foreign, logged: f.Logged, limit: f.Limit, folds: !f.Unfold && run.HasLibraries()}
	var errs [5]error
	s.processes, errs[0] = lookUp("process", f.Processes, processNames(run))
	s.goroutines, errs[1] = lookUp("goroutine", f.Goroutines, goroutineNames(run, false), goroutineNames(run, true))
	s.objects, errs[2] = lookUp("object", f.Objects, objectNames(run, false), objectNames(run, true))
	s.kinds, errs[3] = lookUp("kind", f.Kinds, actionNames(run))
	errs[4] = s.findPositions(run, f.Positions)
	err := cmp.Or(errs[:]...)
	if err == nil && len(f.Since)+len(f.Until) > 0 {
		s.since, s.until, err = f.window(run)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// findPositions looks for each word among the user's positions, and only then among those in libraries.
func (s *Selection) findPositions(run *history.Run, words []string) error {
	found, err := lookUp("position", words, positionNames(run, false), positionNames(run, true))
	if found == nil {
		return err
	}
	s.sites, s.innerSites = map[*trace.Site]bool{}, map[*trace.Site]bool{}
	for p := range found {
		s.sites[p.site] = true
		s.innerSites[p.site] = s.innerSites[p.site] || p.inner
	}
	return nil
}

// window returns the least cut that holds all of Since, and the greatest that each of Until holds.
func (f Filter) window(run *history.Run) (since, until history.Cut, err error) {
	since, until = run.Start(), run.End()
	resolve := f.Cuts(run)
	for i, name := range slices.Concat(f.Since, f.Until) {
		cut, err := resolve(name)
		switch {
		case err != nil:
			return nil, nil, err
		case i < len(f.Since):
			since = since.Join(cut)
		default:
			until = until.Meet(cut)
		}
	}
	return since, until, nil
}

// Keeps reports whether e meets every condition but the limit.
func (s *Selection) Keeps(e *history.Event) bool {
	return (!s.folds || !e.Folded || s.Unfolds(e) || e.Call != nil && !s.picksOperations()) &&
		(s.processes == nil || s.processes[e.Goroutine.Process]) &&
		(s.goroutines == nil || s.hasGoroutineOf(e.Ref)) &&
		(s.objects == nil || s.objects[e.Object]) &&
		(s.kinds == nil || s.kinds[action{e.Kind, e.Action()}]) &&
		(s.sites == nil || s.sites[e.Site]) &&
		s.inWindow(e.Ref) &&
		(!s.logged || e.Logging != history.Unlogged) &&
		(!s.foreign || e.Lost || e.Has(trace.Foreign|trace.Unsure))
}

func (s *Selection) hasGoroutineOf(r history.Ref) bool {
	g := r.Goroutine
	return s.goroutines[goroutinePart{goroutine: g}] || g.HasHandlers() && s.goroutines[goroutinePart{g, r.Function(), g.PackageAt(r.Seq)}]
}

// Unfolds reports whether a folded event, if it is kept, is so as itself and not for its [history.Call].
func (s *Selection) Unfolds(e *history.Event) bool {
	return !s.folds || s.objects != nil || s.innerSites[e.Site] ||
		s.goroutines != nil && e.Goroutine.IsLibrary() || s.kinds != nil && (e.Kind.IsNetwork() || e.Kind.IsPipe() || e.Kind == trace.OSSignal)
}

// Folds reports whether s leaves out events for being folded.
func (s *Selection) Folds() bool { return s.folds }

// picksOperations reports whether s asks what an event did, which a call's last event cannot answer for the call.
func (s *Selection) picksOperations() bool { return s.kinds != nil || s.foreign || s.logged }

// Events yields the events of walk that s keeps. Their edges and vector clocks are those of the whole run.
func (s *Selection) Events(walk *history.Walk) iter.Seq2[*history.Event, error] {
	return func(yield func(*history.Event, error) bool) {
		kept := 0
		for e, err := range walk.Events() {
			if err != nil || s.Keeps(e) {
				kept++
				if !yield(e, err) || kept == s.limit {
					return
				}
			}
		}
	}
}

// Restricted is [Selection.Events], and gives each event its Through: the edges that lead through hidden events.
func (s *Selection) Restricted(walk *history.Walk) iter.Seq2[*history.Event, error] {
	// No path between two events leaves the stretch between two consistent cuts, so a window alone hides none.
	if s.folds || s.Picks() {
		walk.Restrict(s.Keeps)
	}
	return s.Events(walk)
}

// Kept reports whether [Selection.Restricted] yielded a cause of the event at hand.
func (s *Selection) Kept(cause history.Ref) bool { return !cause.IsHidden() && s.inWindow(cause) }

func (s *Selection) inWindow(r history.Ref) bool {
	return s.until == nil || !s.since.Holds(r) && s.until.Holds(r)
}

// Picks reports whether s has a condition other than folding, the cuts and the limit.
func (s *Selection) Picks() bool {
	return s.processes != nil || s.goroutines != nil || s.objects != nil || s.kinds != nil || s.sites != nil || s.foreign || s.logged
}

// Narrows reports whether s has a condition other than folding, or a limit.
func (s *Selection) Narrows() bool { return s.Picks() || s.until != nil || s.limit != 0 }

// KeepsAll reports whether s neither folds nor narrows.
func (s *Selection) KeepsAll() bool { return !s.folds && !s.Narrows() }

// Counter returns a [Selection.Keeps] for one walk, which also observes the limit.
func (s *Selection) Counter() func(*history.Event) bool {
	kept := 0
	return func(e *history.Event) bool {
		if s.limit > 0 && kept == s.limit || !s.Keeps(e) {
			return false
		}
		kept++
		return true
	}
}
