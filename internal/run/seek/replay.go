package seek

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/planner"
)

// A Request is what the user asks of a partial replay.
type Request struct {
	From     uint64
	Earliest bool     // in place of From, the first epoch that a trace which has dropped some allows
	Only     uint64   // a goroutine's number, or 0
	Pure     []string // import paths, which may end in "..."
}

func (r Request) isPure(path string) bool {
	return slices.ContainsFunc(r.Pure, func(pattern string) bool {
		prefix, wild := strings.CutSuffix(pattern, "...")
		return path == pattern || wild && strings.HasPrefix(path+"/", prefix)
	})
}

// replayRequest serves a request. The route is kept, so that the same request again needs no planning.
func replayRequest(run *history.Run, process *history.Process, request Request, options Options) (exit trace.Exit, err error) {
	s, goal := &Seeker{run: run, process: process, options: options}, planner.Goal{Epoch: request.From, Only: request.Only, Pure: request.isPure}
	if kept, err := decodeItinerary(s.routeFile(request).read()); err == nil && s.keeps() {
		goal.Epoch = kept.Epoch
		exit, err = s.follow(goal, &kept.Itinerary)
		if !mayBlameRoute(exit, err) {
			return exit, err
		}
		options.Note("%s; starting again", firstLine(err))
	}
	s, err = New(run, process, options)
	if err != nil {
		return exit, err
	}
	if request.Earliest {
		goal.Epoch = s.planner.Worst(goal, s.index).Earliest
		if goal.Epoch == process.Trace.Epochs() {
			return exit, s.explainDropped(goal)
		}
	}
	exit, err = s.Replay(goal)
	if err == nil && s.followed != nil && s.keeps() {
		_ = s.routeFile(request).write(keptItinerary{goal.Epoch, *s.followed}.encode()) // it only saves time
	}
	return exit, err
}

// maxDistrusted is how many loops may fail their checks, one after the other, before all is replayed.
const maxDistrusted = 2

// Replay executes what a goal needs, and goes further back if that fails.
func (s *Seeker) Replay(goal planner.Goal) (trace.Exit, error) {
	for s.followed = nil; ; {
		itinerary, err := s.Plan(goal)
		if errors.Is(err, planner.ErrDropped) {
			return trace.Exit{}, s.explainDropped(goal)
		} else if err != nil {
			return trace.Exit{}, err
		}
		exit, err := s.follow(goal, itinerary)
		switch loop, blamed := s.blame(err, itinerary); {
		case !mayBlameRoute(exit, err):
			s.followed = itinerary
			return exit, err
		case blamed && len(goal.Distrusted) < maxDistrusted:
			s.options.Note("%v; starting again, with that loop replayed from its start", err)
			goal.Distrusted = append(goal.Distrusted, loop)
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

// follow tells the user how much an itinerary is, and executes it.
func (s *Seeker) follow(goal planner.Goal, itinerary *planner.Itinerary) (trace.Exit, error) {
	s.announce(goal, itinerary)
	options := s.options.Options
	options.Route = itinerary.Route
	return rerun.Replay(s.run, s.process, options)
}

// mayBlameRoute reports whether a replay failed in a way that its route may be the cause of.
func mayBlameRoute(exit trace.Exit, err error) bool {
	return exit.Signal != os.Interrupt.String() && (errors.As(err, new(*rerun.Unverified)) || errors.As(err, new(*rerun.Failure)))
}

// blame returns the loop that failed its check, if it was a restored one.
func (s *Seeker) blame(err error, itinerary *planner.Itinerary) (loop trace.SiteID, blamed bool) {
	var unverified *rerun.Unverified
	if !errors.As(err, &unverified) {
		return loop, false
	}
	loop = unverified.Loop.ID()
	return loop, slices.ContainsFunc(itinerary.Restored, func(site uint32) bool { return s.process.Trace.Site(site).ID() == loop })
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
