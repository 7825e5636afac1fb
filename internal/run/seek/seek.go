// Package seek replays a part of a recording: it keeps the index, has package planner
// plan a route, and goes further back when a restore does not pass its checks.
//
// [Part.Replay] serves ddgen replay. The console plans its own routes with a [Seeker].
package seek

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/logging/trace"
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
	settled  bool          // there will be no other index
	followed *planner.Plan // by the latest replay, unless that had to be a whole one
}

// ErrInterrupted says that the user ended the index replay.
var ErrInterrupted = errors.New("interrupted")

// New reads the trace of a process, and its index if it has one. It executes nothing.
func New(run *history.Run, process *history.Process, options Options) (*Seeker, error) {
	file := process.Trace
	if !file.Replayable() {
		return nil, fmt.Errorf("cannot replay %s: %s", file.Path, file.Damage)
	}
	if err := run.Scan(); err != nil {
		return nil, err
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
func (s *Seeker) Plan(goal planner.Goal) (*planner.Plan, error) {
	goal.Edited = s.options.Binary != ""
	plan, err := s.planner.Plan(goal, s.index)
	if err != nil || !plan.WantsIndex || s.settled {
		return plan, err
	}
	if err := s.makeIndex(); err != nil || s.index == nil {
		return plan, err
	}
	return s.planner.Plan(goal, s.index)
}

// maxDistrusted is how many loops may fail their checks, one after the other, before all is replayed.
const maxDistrusted = 2

// Replay executes what a goal needs, and goes further back if that fails.
func (s *Seeker) Replay(goal planner.Goal) (trace.Exit, error) {
	for s.followed = nil; ; {
		plan, err := s.Plan(goal)
		if errors.Is(err, planner.ErrDropped) {
			return trace.Exit{}, s.explainDropped(goal)
		} else if err != nil {
			return trace.Exit{}, err
		}
		exit, err := s.follow(goal, plan)
		failure := routeFailure(exit, err)
		isFailedLoop := func(site uint32) bool { return s.process.Trace.Site(site).ID() == failure.Loop.ID() }
		switch {
		case failure == nil:
			s.followed = plan
			return exit, err
		case len(goal.Distrusted) < maxDistrusted && slices.ContainsFunc(plan.Restored, isFailedLoop):
			s.options.Note("%v; starting again, with that loop replayed from its start", err)
			goal.Distrusted = append(goal.Distrusted, failure.Loop.ID())
		case goal.Only != 0:
			return exit, fmt.Errorf("%w\nthe goroutine may depend on memory that others write; replay it with them, without --only", err)
		case s.process.Trace.Horizon != 0:
			return exit, err
		default:
			s.options.Note("%s; starting again, from the start of the run", firstLine(err))
			return rerun.Replay(s.run, s.process, s.options.Options)
		}
	}
}

// follow tells the user how much a plan is, and executes it.
func (s *Seeker) follow(goal planner.Goal, plan *planner.Plan) (trace.Exit, error) {
	if len(plan.Setbacks) > 0 { // which name goroutines
		if err := s.run.Scan(); err != nil {
			return trace.Exit{}, err
		}
	}
	s.announce(goal, plan)
	options := s.options.Options
	options.Route, options.Job.Replay.Unfollowed = plan.Route, plan.Unfollowed
	return rerun.Replay(s.run, s.process, options)
}

// routeFailure returns the failure of a replay if its route may be the cause of that, and else nil.
func routeFailure(exit trace.Exit, err error) *rerun.Failure {
	if exit.Signal == os.Interrupt.String() {
		return nil
	}
	failure, _ := errors.AsType[*rerun.Failure](err)
	return failure
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
