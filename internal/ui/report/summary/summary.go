// Package summary says in a page what happened in a run.
package summary

import (
	"cmp"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Summary is the outcome and the statistics of a run, with alike goroutines and objects folded.
type Summary struct {
	run  *history.Run
	walk *history.Walk // at its end

	folds     bool
	shown     []uint64 // by Goroutine.Index: how many of its events have a line; nil unless folds
	libraries libraries

	report     *findings.Report
	total      counts
	bytes      int64
	epochs     uint64 // the most that a process has, since each counts its own
	processes  map[*history.Process]*counts
	goroutines []*goroutineGroup // busiest first
	objects    []*objectGroup    // busiest first
	waiting    []waiterGroup     // the most stuck first
}

type counts struct {
	events, messages, foreign, unsure, shared, lost, logged, withheld uint64

	ownMessages uint64 // those that are not folded, and so could be logged
}

func (c *counts) add(e *history.Event) {
	c.events++
	switch e.Logging {
	case history.Logged:
		c.logged++
	case history.Withheld:
		c.withheld++
	}
	if e.IsMessage() {
		c.messages++
	}
	if e.IsMessage() && !e.Folded {
		c.ownMessages++
	}
	// A timer's value has no sender, yet nothing about it is unseen.
	if e.Has(trace.Foreign) && (!e.Object.Exists() || e.Object.Class() != trace.ClassTimer) {
		c.foreign++
	}
	if e.IsUnsure() {
		c.unsure++
	}
	if e.Has(trace.Unsure) { // because of uninstrumented code, and not of a gap in the trace
		c.shared++
	}
	if e.Lost {
		c.lost++
	}
}

// Of walks run. Its tables leave out what belongs to libraries.
func Of(run *history.Run) (*Summary, error) { return summarize(run, run.HasLibraries()) }

// Unfolded is [Of] with the goroutines and objects of libraries too.
func Unfolded(run *history.Run) (*Summary, error) { return summarize(run, false) }

func summarize(run *history.Run, folds bool) (*Summary, error) {
	s := &Summary{run: run, walk: run.Walk(history.Options{}), folds: folds, processes: map[*history.Process]*counts{}}
	if folds {
		s.shown, s.libraries.bySite = make([]uint64, len(run.Goroutines)), map[*trace.Site]uint64{}
	}
	objects := objectFolder{byLikeness: map[placedLikeness]*objectGroup{}}
	for _, p := range run.Processes {
		s.processes[p] = new(counts)
		s.bytes += p.Trace.Size
		s.epochs = max(s.epochs, p.Trace.Epochs())
		for o := range p.Objects() {
			if !folds || !o.IsLibrary() {
				objects.groupOf(o).size++
			}
		}
	}
	var err error
	s.report, err = findings.Of(run, findings.Options{Walk: s.walk, Observe: func(e *history.Event) {
		s.total.add(e)
		s.processes[e.Goroutine.Process].add(e)
		if folds && e.IsShown() {
			s.shown[e.Goroutine.Index]++
		}
		if folds && e.Folded {
			s.libraries.add(e)
		} else if e.Object.Exists() && (!folds || !e.Object.IsLibrary()) {
			objects.groupOf(e.Object).add(e)
		}
	}})
	if err != nil {
		return nil, err
	}
	s.objects, s.goroutines, s.waiting = objects.groups, s.foldGoroutines(), s.foldWaits()
	slices.SortStableFunc(s.objects, func(a, b *objectGroup) int { return cmp.Compare(b.events, a.events) })
	slices.SortStableFunc(s.goroutines, func(a, b *goroutineGroup) int { return cmp.Compare(b.events, a.events) })
	slices.SortStableFunc(s.waiting, func(a, b waiterGroup) int { return cmp.Compare(s.walk.EndState(a[0]), s.walk.EndState(b[0])) })
	return s, nil
}

// HasFindings reports whether the page tells the user to replay the run.
func (s *Summary) HasFindings() bool { return len(s.report.Findings) > 0 }
