package debugengine

import (
	"errors"
	"strings"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/run/seek"
	"github.com/ddgen/ddgen/replay/checkpoint"
	"github.com/ddgen/ddgen/replay/planner"
)

// A replay that only has to show a cut and what follows may take a route through checkpoints. It then
// lacks the rounds that it has left out, so it cannot count events, tell ids or locks, or branch.

// errRouteFailed says that a route has failed, and that a whole replay must take its place.
var errRouteFailed = errors.New("the replay must start again")

// route returns the way to the session's position, or nil if a whole replay is about as short.
func (s *Session) route() (*checkpoint.Route, error) {
	r := s.past
	if r.routeFailed || r.Edited() || r.process.Trace.Epochs() < 2 || r.at.Events() < r.process.Trace.Header.CheckpointEvery {
		return nil, nil
	}
	var err error
	if r.seeker == nil {
		r.seeker, err = seek.New(r.run, r.process, seek.Options{Options: s.options.Replay, NoIndex: s.options.NoIndex, Progress: s.options.Progress})
	}
	var plan *planner.Plan
	if err == nil {
		plan, err = r.seeker.Plan(planner.Goal{Cut: r.byNumber(r.at)})
	}
	switch {
	case errors.Is(err, seek.ErrInterrupted):
		r.seeker = nil
		return nil, errInterrupted
	case err != nil:
		s.abandonRoutes(err)
	case plan.Events-plan.Wanted <= r.at.Events()/2:
		return plan.Route, nil
	}
	return nil, nil
}

func (s *Session) abandonRoutes(why error) {
	s.past.routeFailed = true
	summary, _, _ := strings.Cut(why.Error(), "\n")
	s.note("%s; replaying from the start of the run, and not from checkpoints", summary)
}

// executed returns the limits that a replay on a route really comes to.
func executed(route *checkpoint.Route, limits []protocol.Count) (reached []protocol.Count) {
	for _, limit := range limits {
		if part := route.Part(limit.Goroutine); part != nil {
			reached = append(reached, protocol.Count{Goroutine: limit.Goroutine, Events: min(limit.Events, part.Limit)})
		}
	}
	return reached
}
