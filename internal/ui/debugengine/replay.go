package debugengine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/remote"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// This file brings replays to cuts.

// syncReplay returns a replay that stands at the session's position. The output on its way there is dropped.
func (s *Session) syncReplay(ctx context.Context, needed coverage) (_ *process, err error) {
	r := s.past
	if p := r.replay; p != nil && (!r.at.Includes(r.replayed) || needed == wholeReplay && p.route != nil) {
		s.dropReplay()
	}
	var route *checkpoint.Route
	if far := r.at.Events()-r.replayed.Events() > 4*r.process.Trace.Header.CheckpointEvery; needed == anyReplay && (r.replay == nil || far) {
		route, err = s.route()
		if err != nil {
			return nil, err
		} else if route != nil {
			s.dropReplay()
		}
	}
	if r.replay == nil {
		if r.differed {
			s.note("warning: a replay of this recording has differed from it, so the values of this one may not be those that it had")
		}
		r.replay, err = s.startReplay(ctx, route)
		if err != nil {
			return nil, err
		}
		r.replayed = r.Start()
	}
	if err := s.replayTo(ctx, r.at, true); errors.Is(err, errRouteFailed) {
		return s.syncReplay(ctx, wholeReplay)
	} else if err != nil {
		return nil, err
	}
	if !r.replayed.Includes(r.at) && ctx.Err() != nil {
		return nil, errInterrupted
	}
	r.at = r.replayed
	return r.replay, nil
}

func (s *Session) dropReplay() {
	if r := s.past; r.replay != nil {
		s.release(r.replay)
		r.replay = nil
	}
}

func (s *Session) startReplay(ctx context.Context, route *checkpoint.Route) (*process, error) {
	options := s.options.Replay
	options.Route = route
	options.Job.KeepProgram = new(route == nil) // a branch needs it
	prepared, err := rerun.Prepare(s.past.run, s.past.process, options)
	if err != nil {
		return nil, err
	}
	p, err := s.start(ctx, &prepared.Task, func(exit trace.Exit) error {
		_, err := prepared.Judge(exit)
		return err
	})
	if err != nil {
		prepared.Close()
		return nil, err
	}
	p.replay, p.route = prepared, route
	if err := s.sendLevel(p); err != nil {
		s.release(p)
		return nil, err
	}
	return p, nil
}

// replayTo moves the replay on to a cut, or as far as it has come when ctx ends.
func (s *Session) replayTo(ctx context.Context, to history.Cut, quiet bool) error {
	r := s.past
	if slices.Equal(r.replayed, to) && (quiet || r.location == nil) {
		return s.abandonReplay(ctx, r.replay.replay.Differed())
	}
	m := r.newMove(r.replay, r.replayed, to, protocol.Request{Op: protocol.Seek, Quiet: quiet, Goroutine: r.awaited(to)})
	m.mayStopShort = quiet && r.wentBack
	if err := cmp.Or(m.run(ctx), r.replay.replay.Differed()); err != nil {
		return s.abandonReplay(ctx, err)
	}
	// Nobody need be told if only folded events are concerned.
	const why = "since goroutines wait for each other in a way that the trace does not show"
	r.replayed = m.to
	if further := r.Count(m.to.Join(to)) - r.Count(to); further > 0 {
		s.note("the replay has gone %s further, %s", display.Count(further, "event"), why)
	} else if earlier := r.Count(to) - r.Count(m.to.Meet(to)); earlier > 0 && ctx.Err() == nil {
		s.note("the replay stands %s earlier, %s", display.Count(earlier, "event"), why)
	}
	return nil
}

// abandonReplay drops the replay for a failure, unless that is nil. It returns the failure, or errRouteFailed if a whole replay may do better.
func (s *Session) abandonReplay(ctx context.Context, failure error) error {
	if failure == nil {
		return nil
	}
	routed := s.past.replay.route != nil
	s.dropReplay()
	if routed && ctx.Err() == nil {
		s.abandonRoutes(failure)
		return errRouteFailed
	}
	s.past.noteFailure(failure)
	return failure
}

// checkReplay drops a replay that has differed since it came to its cut, and says how.
// Its goroutines run on to their next operations, and what they put out on the way is compared too.
func (s *Session) checkReplay() error {
	p := s.past.replay
	failure := p.replay.Differed()
	if failure == nil {
		return nil
	}
	s.dropReplay()
	if p.route != nil {
		s.past.routeFailed = true
	} else {
		s.past.noteFailure(failure)
	}
	return failure
}

func (r *recording) noteFailure(err error) {
	if _, ok := errors.AsType[*rerun.Failure](err); ok {
		r.differed = true
	}
}

// awaited returns the goroutine that must also have come to its next operation at a cut, or 0.
// On its way there it may wait for others in uninstrumented code.
func (r *recording) awaited(c history.Cut) uint64 {
	if l := r.location; l != nil && l.cut == nil && c[r.Index(l.event)] == r.Seq(l.event) {
		return r.goroutineOf(l.event).Number()
	}
	return 0
}

// scan replays the whole recording once more, to see which events agree with a breakpoint's values.
func (s *Session) scan(ctx context.Context, b *protocol.Breakpoint) ([]protocol.Hit, error) {
	p, err := s.startReplay(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer s.release(p)
	if _, err := p.call(protocol.Request{Op: protocol.SetBreakpoints, Breakpoints: []protocol.Breakpoint{*b}}); err != nil {
		return nil, err
	}
	m := s.past.newMove(p, s.past.Start(), s.past.End(), protocol.Request{Op: protocol.Scan, Quiet: true})
	err = cmp.Or(m.run(ctx), p.replay.Differed())
	switch {
	case ctx.Err() != nil:
		return nil, errInterrupted
	case len(m.hits) > protocol.MaxScanned:
		return nil, fmt.Errorf("breakpoint %d applies to more than %s; narrow it, or delete it", b.Number, display.Count(protocol.MaxScanned, "event"))
	case err != nil:
		s.past.noteFailure(err)
		return nil, err
	}
	return m.hits, nil
}

// finish lets the replay, which stands at the end, end its process as the recording did.
func (s *Session) finish(ctx context.Context) error {
	p, err := s.syncReplay(ctx, anyReplay)
	if err != nil {
		return err
	}
	defer s.dropReplay()
	if _, err := p.move(ctx, protocol.Request{Op: protocol.Continue}); !errors.Is(err, remote.ErrGone) {
		return cmp.Or(err, errInterrupted)
	}
	exit, err := p.replay.Judge(p.exit(ctx))
	if err == nil {
		s.emit(Ended{Name: p.name, Exit: &exit})
	} else if p.route == nil {
		s.past.noteFailure(err)
	}
	return err
}
