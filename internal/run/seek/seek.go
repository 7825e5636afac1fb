// Package seek replays a part of a recording: it keeps the index, has package planner
// plan a route, and goes further back when a restore does not pass its checks.
//
// [Part.Replay] serves ddgen replay. The console plans its own routes with a [Seeker].
package seek

import (
	"errors"
	"fmt"
	"io"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/replay/checkpoint"
	"github.com/ddgen/ddgen/replay/planner"
)

// Options steer a [Seeker].
type Options struct {
	rerun.Options
	NoIndex  bool      // do with the trace alone
	Progress io.Writer // gets a progress bar while the index is made, if it is a terminal
}

// A Seeker plans and executes partial replays of one process. It reads the trace and the index once.
type Seeker struct {
	run      *history.Run
	process  *history.Process
	options  Options
	planner  *planner.Planner
	index    *checkpoint.Index
	settled  bool               // there will be no other index
	followed *planner.Itinerary // by the latest replay, unless that had to be a whole one
}

// ErrInterrupted says that the user ended the index replay.
var ErrInterrupted = errors.New("interrupted")

// New reads the trace of a process, and its index if it has one. It executes nothing.
func New(run *history.Run, process *history.Process, options Options) (*Seeker, error) {
	file := process.Trace
	if !file.Replayable() {
		return nil, fmt.Errorf("cannot replay %s: %s", file.Path, file.Damage)
	}
	s := &Seeker{run: run, process: process, options: options}
	if !options.NoIndex && options.Binary == "" {
		s.index, _ = checkpoint.ParseIndex(s.indexFile().read()) // nil with an error
	}
	s.settled = s.index != nil || options.NoIndex || file.Horizon != 0
	var err error
	s.planner, err = planner.NewPlanner(file)
	return s, err
}

// Worst returns what replays from the process's epochs must execute, with the index as it is now.
func (s *Seeker) Worst() planner.Worst { return s.planner.Worst(planner.Goal{}, s.index) }

// Plan returns the route to a goal. If that would be shorter with an index and there is none, it makes one first.
func (s *Seeker) Plan(goal planner.Goal) (*planner.Itinerary, error) {
	goal.Edited = s.options.Binary != ""
	itinerary, err := s.planner.Plan(goal, s.index)
	if err != nil || !itinerary.WantsIndex || s.settled {
		return itinerary, err
	}
	if err := s.makeIndex(); err != nil || s.index == nil {
		return itinerary, err
	}
	return s.planner.Plan(goal, s.index)
}

func (s *Seeker) explainDropped(goal planner.Goal) error {
	file, worst := s.process.Trace, s.planner.Worst(goal, s.index)
	text := fmt.Sprintf("%s dropped its epochs before %d to keep to its size", display.Clean(s.process.ID), file.Horizon)
	if worst.Earliest < file.Epochs() {
		return fmt.Errorf("%s; the first that it can be replayed from is %d", text, worst.Earliest)
	}
	text += ", and what remains can be viewed but not replayed: it depends on events that are gone"
	for _, line := range s.Explain(worst.Setbacks) {
		text += "\n  " + line
	}
	return errors.New(text)
}
