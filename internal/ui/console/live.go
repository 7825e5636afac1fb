package console

import (
	"cmp"
	"context"
	"errors"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history/course"
	"github.com/ddgen/ddgen/internal/remote"
)

// This file moves the live process.

// move makes a movement, tells why it has ended, and reports whether that was for more than the end of a step.
func (s *Session) move(ctx context.Context, request protocol.Request) (stopped bool, err error) {
	return s.moveUntil(ctx, ctx, request)
}

// moveUntil is move for a movement that also ends with until, which is derived from ctx.
func (s *Session) moveUntil(ctx, until context.Context, request protocol.Request) (stopped bool, err error) {
	p, err := s.focus(ctx)
	if err != nil {
		return true, err
	}
	var reply protocol.Reply
	s.justHit, err = (course.Ref{}), s.sendBreakpoints()
	if err == nil {
		reply, err = p.movement(until, request)
	}
	if err != nil && !errors.Is(err, remote.ErrGone) {
		return true, err
	}
	return s.report(ctx, reply)
}

// sweep tells of a live process that has ended, and forgets it.
func (s *Session) sweep(ctx context.Context) {
	if s.past != nil && s.past.player != nil && s.past.player.gone() {
		s.dropPlayer()
	}
	switch p := s.live; {
	case p == nil || !p.gone():
		return
	case p.child != nil:
		s.say("the program %s", ending(p.exit(ctx)))
	default:
		s.say("%s has ended, or its connection is lost", p.name)
	}
	s.noteUnseen()
	s.dropLive()
}

// report is the second half of move.
func (s *Session) report(ctx context.Context, reply protocol.Reply) (stopped bool, err error) {
	s.sayHits(reply.Stop.Hits)
	s.sweep(ctx)
	switch {
	case s.live == nil:
		return true, nil
	case reply.Stop.Reason == protocol.Hit && len(reply.Stop.Hits) > 0:
		s.goroutine = reply.Stop.Hits[0].Goroutine
		_, err := s.checkPredicates()
		return true, err
	case reply.Stop.Reason == protocol.Deadlocked:
		s.sayLines(cmp.Or(reply.Text, "deadlock: nothing is in sight that could wake a goroutine"))
	case ctx.Err() != nil:
		s.noteUnseen()
		s.say("halted")
	default:
		if holds, err := s.checkPredicates(); !holds || err != nil {
			return err != nil, err
		}
	}
	return true, s.overview(ctx)
}

// stepLive takes steps of one goroutine, or of all if that is 0.
func (s *Session) stepLive(ctx context.Context, count int, goroutine uint64) error {
	for range count {
		if stopped, err := s.move(ctx, protocol.Request{Op: protocol.Step, Goroutine: goroutine}); stopped {
			return err
		}
	}
	return s.overview(ctx)
}

func (s *Session) sendBreakpoints() error {
	request := protocol.Request{Op: protocol.SetBreakpoints}
	for _, b := range s.breakpoints {
		if b.event != nil {
			request.Breakpoints = append(request.Breakpoints, *b.event)
		}
	}
	_, err := s.live.call(request)
	return err
}
