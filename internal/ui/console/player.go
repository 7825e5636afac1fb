package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history/course"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/remote"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// This file brings replays to cuts.

// player returns a replay that stands at the session's position. The output on its way there is dropped.
func (s *Session) player(ctx context.Context) (*process, error) { return s.bringPlayer(ctx, false) }

// whole is focus for a command that needs a process which has had every event.
func (s *Session) whole(ctx context.Context) (*process, error) {
	if s.past != nil {
		return s.bringPlayer(ctx, true)
	}
	return s.focus(ctx)
}

func (s *Session) bringPlayer(ctx context.Context, whole bool) (_ *process, err error) {
	r := s.past
	if p := r.player; p != nil && (!r.at.Includes(r.played) || whole && p.route != nil) {
		s.dropPlayer()
	}
	var route *checkpoint.Route
	if far := r.at.Events()-r.played.Events() > 4*r.process.Trace.Header.CheckpointEvery; !whole && (r.player == nil || far) {
		route, err = s.route()
		if err != nil {
			return nil, err
		} else if route != nil {
			s.dropPlayer()
		}
	}
	if r.player == nil {
		r.player, err = s.startReplay(ctx, route)
		if err != nil {
			return nil, err
		}
		r.played = r.Start()
	}
	if err := s.play(ctx, r.at, true); errors.Is(err, errDetour) {
		return s.bringPlayer(ctx, true)
	} else if err != nil {
		return nil, err
	}
	if !r.played.Includes(r.at) && ctx.Err() != nil {
		return nil, errInterrupted
	}
	r.at = r.played
	return r.player, nil
}

func (s *Session) dropPlayer() {
	if r := s.past; r.player != nil {
		s.release(r.player)
		r.player = nil
	}
}

func (s *Session) startReplay(ctx context.Context, route *checkpoint.Route) (*process, error) {
	options := s.Replay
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

// play moves the player on to a cut, or as far as it has come when ctx ends.
func (s *Session) play(ctx context.Context, to course.Cut, quiet bool) error {
	r := s.past
	if slices.Equal(r.played, to) && (quiet || r.stop == nil) {
		return nil
	}
	j := r.journey(r.player, r.played, to, protocol.Request{Op: protocol.Seek, Quiet: quiet, Goroutine: r.awaited(to)})
	j.yields = quiet && r.wentBack
	if err := j.travel(ctx); err != nil {
		routed := r.player.route != nil
		s.dropPlayer()
		if routed && ctx.Err() == nil {
			s.abandonRoutes(err)
			return errDetour
		}
		return err
	}
	const why = "since goroutines wait for each other in uninstrumented code"
	r.played = j.to
	if !to.Includes(j.to) {
		s.note("the replay has gone %s further, %s", display.Count(j.to.Join(to).Events()-to.Events(), "event"), why)
	} else if !j.to.Includes(to) && ctx.Err() == nil {
		s.note("the replay stands %s earlier, %s", display.Count(to.Events()-j.to.Events(), "event"), why)
	}
	return nil
}

// awaited returns the goroutine that must also have come to its next operation at a cut, or 0.
// On its way there it may wait for others in uninstrumented code.
func (r *recording) awaited(c course.Cut) uint64 {
	if t := r.stop; t != nil && t.cut == nil && c[t.event.Goroutine] == t.event.Seq {
		return uint64(t.event.Goroutine)
	}
	return 0
}

// scan replays the whole recording once more, to see which events agree with a breakpoint's values.
func (s *Session) scan(ctx context.Context, b *protocol.Breakpoint) ([]protocol.Sighting, error) {
	p, err := s.startReplay(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer s.release(p)
	if _, err := p.call(protocol.Request{Op: protocol.SetBreakpoints, Breakpoints: []protocol.Breakpoint{*b}}); err != nil {
		return nil, err
	}
	j := s.past.journey(p, s.past.Start(), s.past.End(), protocol.Request{Op: protocol.Scan, Quiet: true})
	err = j.travel(ctx)
	switch {
	case ctx.Err() != nil:
		return nil, errInterrupted
	case len(j.hits) > protocol.MaxScanned:
		return nil, fmt.Errorf("breakpoint %d applies to more than %s; narrow it, or delete it", b.Number, display.Count(protocol.MaxScanned, "event"))
	}
	return j.hits, err
}

// finish lets the player, which stands at the end, end its process as the recording did.
func (s *Session) finish(ctx context.Context) error {
	p, err := s.player(ctx)
	if err != nil {
		return err
	}
	defer s.dropPlayer()
	if _, err := p.movement(ctx, protocol.Request{Op: protocol.Continue}); !errors.Is(err, remote.ErrGone) {
		return cmp.Or(err, errInterrupted)
	}
	exit, err := p.replay.Judge(p.exit(ctx))
	if err == nil {
		s.say("the program %s", ending(exit))
	}
	return err
}
