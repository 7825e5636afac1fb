package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/course"
	"github.com/ddgen/ddgen/internal/display"
	"github.com/ddgen/ddgen/internal/remote"
	"github.com/ddgen/ddgen/internal/rerun"
	"github.com/ddgen/ddgen/internal/runtime/checkpoint"
	"github.com/ddgen/ddgen/internal/runtime/protocol"
	"github.com/ddgen/ddgen/logging/trace"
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
		if route, err = s.route(); err != nil {
			return nil, err
		} else if route != nil {
			s.dropPlayer()
		}
	}
	if r.player == nil {
		if r.player, err = s.startReplay(ctx, route); err != nil {
			return nil, err
		}
		r.played = r.Start()
	}
	if err := s.play(ctx, r.at, true); errors.Is(err, errDetour) {
		return s.bringPlayer(ctx, true)
	} else if err != nil {
		return nil, err
	}
	if !r.played.Includes(r.at) {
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
	prepared, err := rerun.Prepare(s.past.run, s.past.process, options)
	if err != nil {
		return nil, err
	}
	if route == nil {
		prepared.Command.Env = append(prepared.Command.Env, "DDGEN_KEEP_PROGRAM=1") // a branch needs it
	}
	p, err := s.start(ctx, prepared.Command, func(exit trace.Exit) error {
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
	reached, _, err := r.seek(ctx, r.player, r.played, to, protocol.Request{Op: protocol.Seek, Quiet: quiet, Goroutine: r.awaited(to)})
	if err != nil {
		routed := r.player.route != nil
		if s.dropPlayer(); routed && ctx.Err() == nil {
			s.abandonRoutes(err)
			return errDetour
		}
		return err
	}
	if r.played = reached; !to.Includes(reached) {
		s.note("the replay has gone %s further, since goroutines wait for each other in uninstrumented code",
			display.Count(reached.Join(to).Events()-to.Events(), "event"))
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

// outsideWait is how long a replay may wait for the world outside before that counts as a wait for a halted goroutine.
const outsideWait = time.Second

// seek moves a replay from one cut to another, or beyond it if uninstrumented code needs that.
func (r *recording) seek(ctx context.Context, p *process, from, to course.Cut, request protocol.Request) (reached course.Cut, hits []protocol.Sighting, err error) {
	request.Unfinished = r.unfinished
	var waiting time.Time
	var had uint64
	onRoute := p.route != nil && from.Events() == 0
	for steps := 1; ; {
		request.Limits = nil
		for g, count := range to {
			if count != from[g] {
				request.Limits = append(request.Limits, protocol.Count{Goroutine: uint64(g), Events: uint64(count)})
			}
		}
		if p.route != nil {
			request.Awaited = executed(p.route, request.Limits)
		}
		reply, err := p.movement(ctx, request)
		stop := reply.Stop
		if errors.Is(err, remote.ErrGone) {
			exit := p.exit(ctx)
			_, err = p.replay.Judge(exit)
			err = cmp.Or(err, fmt.Errorf("the replay %s before it came there", ending(exit)))
		}
		if hits = append(hits, stop.Hits...); err != nil || stop.Reason == protocol.Arrived {
			return to, hits, err
		}
		counts := r.Start()
		for _, count := range stop.Counts {
			if count.Goroutine < uint64(len(counts)) {
				counts[count.Goroutine] = uint32(count.Events)
			}
		}
		if stop.Events != had {
			had, waiting = stop.Events, time.Now()
		}
		switch here := r.Close(from, counts); {
		case stop.Reason == protocol.Asked && onRoute:
			return nil, nil, errInterrupted
		case stop.Reason == protocol.Asked:
			ctx, to, request.Patient, request.Goroutine = context.WithoutCancel(ctx), here, false, 0
		case steps == 1 && time.Since(waiting) < outsideWait && p.awaitsOutside():
		case onRoute && !request.Patient: // the cuts on its way are none of the run's
			request.Patient = true
		default:
			goal := slices.Clone(to)
			goal[request.Goroutine]++
			wider := r.Close(to, r.StepOthers(here, goal, steps))
			to, request.Patient, steps = wider, slices.Equal(wider, to), 2*steps
		}
	}
}

// awaitsOutside reports whether one of its goroutines waits for what may come with no other's help.
func (p *process) awaitsOutside() bool {
	reply, _ := p.call(protocol.Request{Op: protocol.ListGoroutines}) // the next movement meets any failure again
	return slices.ContainsFunc(reply.Goroutines, func(g protocol.Goroutine) bool {
		return g.Standing == protocol.Outside && slices.Contains([]string{"IO wait", "sleep", "syscall", "select"}, g.Status)
	})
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
	_, hits, err := s.past.seek(ctx, p, s.past.Start(), s.past.End(), protocol.Request{Op: protocol.Scan, Quiet: true})
	switch {
	case ctx.Err() != nil:
		return nil, errInterrupted
	case len(hits) > protocol.MaxScanned:
		return nil, fmt.Errorf("breakpoint %d applies to more than %s; narrow it, or delete it", b.Number, display.Count(protocol.MaxScanned, "event"))
	}
	return hits, err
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
