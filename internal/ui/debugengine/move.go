package debugengine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/replay"
)

// Continue runs to the next breakpoint. A live program also stops at a panic and at a deadlock.
// A recording stops at an event's reset line, and once more at its end.
func (s *Session) Continue(ctx context.Context) error {
	r := s.past
	if r == nil {
		return s.continueLive(ctx)
	}
	for {
		next, err := s.nextLocation(ctx)
		switch {
		case err != nil:
			return err
		case next == nil && s.live != nil:
			return s.returnToPresent(ctx)
		case next == nil && slices.Equal(r.at, r.End()) && r.Exits:
			return s.finish(ctx)
		case next == nil:
			if arrived, err := s.advance(ctx, r.End(), nil); !arrived {
				return err
			}
			return s.stopAtEnd(ctx)
		}
		if arrived, err := s.advance(ctx, next.line(r, r.at), next); !arrived {
			return err
		}
		if err := s.stopAt(ctx, next); err != nil || s.level != protocol.FreeRun {
			return err
		}
	}
}

// Step moves one goroutine, which it selects, to its next interaction, count times. If goroutine is 0, it moves them all.
func (s *Session) Step(ctx context.Context, goroutine uint64, count int) error {
	s.selected = cmp.Or(goroutine, s.selected)
	r := s.past
	if r == nil {
		return s.stepLive(ctx, goroutine, count)
	}
	only := r.process.GoroutineNumbered(goroutine)
	if goroutine != 0 && only == nil {
		return fmt.Errorf("the recording has no goroutine %d", goroutine)
	}
	to := r.at
	for ; count > 0 && ctx.Err() == nil; count-- {
		from := to
		if goroutine == 0 {
			to = r.Step(from)
		} else {
			to = r.StepOne(from, only)
		}
		if slices.Equal(to, from) {
			break
		}
	}
	switch atEnd := slices.Equal(to, r.End()); {
	case atEnd && s.live != nil:
		return s.returnToPresent(ctx)
	case !atEnd && goroutine != 0 && slices.Equal(to, r.at):
		return fmt.Errorf("the recording has no further event of %s", r.goroutineID(only))
	}
	if arrived, err := s.advance(ctx, to, nil); !arrived {
		return err
	} else if slices.Equal(r.at, r.End()) {
		return s.stopAtEnd(ctx)
	}
	return s.stopped(ctx, Stopped{})
}

// advance brings the replay to a cut, which may be that of a location. If the cut lies
// ahead, the program's output on the way is shown. If ctx ends first, it reports the stop.
func (s *Session) advance(ctx context.Context, to history.Cut, l *location) (arrived bool, err error) {
	r := s.past
	r.location = nil
	if !to.Includes(r.at) {
		r.at, r.wentBack = to, false
	}
	if _, err := s.syncReplay(ctx, anyReplay); err != nil {
		return false, err
	}
	to, r.location = to.Join(r.at), l
	if err := s.replayTo(ctx, to, false); errors.Is(err, errRouteFailed) {
		return s.advance(ctx, to, l)
	} else if err != nil {
		return false, err
	}
	r.at = r.replayed
	if !r.at.Includes(to) {
		r.location = nil
		return false, s.stopped(ctx, Stopped{Reason: Interrupted})
	}
	return true, nil
}

func (s *Session) returnToPresent(ctx context.Context) error {
	s.leavePast()
	return s.stopped(ctx, Stopped{Reason: InPresent})
}

func (s *Session) stopAtEnd(ctx context.Context) error {
	stop := Stopped{Reason: EndsEarly}
	switch r := s.past; {
	case r.Panics != eventgraph.None:
		s.selected = r.goroutineOf(r.Panics).Number()
		stop.Reason, stop.Panicking = EndsInPanic, r.goroutineID(r.goroutineOf(r.Panics))
	case r.Ending == replay.Deadlocked:
		stop.Reason = EndsInDeadlock
	case r.Ending == replay.EndedItself && r.Exits:
		stop.Reason = EndsBeforeExit
	case r.Ending == replay.EndedItself:
		stop.Reason = EndsItself
	}
	return s.stopped(ctx, stop)
}

var errAtBeginning = errors.New("this is the beginning of the run")

// Back undoes the interactions that are latest in Lamport time, count times.
func (s *Session) Back(ctx context.Context, count int) error {
	return s.withRecording(func(r *recording) error {
		to := r.at
		if to.Events() == 0 {
			return errAtBeginning
		}
		for ; count > 0 && to.Events() > 0 && ctx.Err() == nil; count-- {
			to = r.Back(to)
		}
		s.jump(r, to, Jumped{})
		r.wentBack = true
		return nil
	})
}

// ReverseContinue returns to the latest place where a breakpoint applies, or else to the beginning.
func (s *Session) ReverseContinue(ctx context.Context) error {
	return s.withRecording(func(r *recording) error {
		if r.at.Events() == 0 {
			return errAtBeginning
		}
		before := s.past
		s.past = r // a search may replay it
		previous, err := s.previousLocation(ctx, before == nil)
		if err != nil {
			s.past = before
			return err
		} else if previous == nil {
			s.jump(r, r.Start(), Jumped{NoBreakpoint: true})
			return nil
		}
		r.at = previous.line(r, r.Start())
		r.rewind()
		return s.stopAt(ctx, previous)
	})
}

// GoTo goes to a cut of what is recorded, or to the nearest one at which a replay can stand.
func (s *Session) GoTo(ctx context.Context, name CutName) error {
	return s.withRecording(func(r *recording) error {
		to, caveat, err := s.resolveCut(r, name)
		if err != nil {
			return err
		} else if caveat != "" {
			s.emit(Note(caveat))
		}
		if s.live != nil && slices.Equal(to, r.End()) {
			return s.returnToPresent(ctx)
		}
		s.jump(r, to, Jumped{})
		return nil
	})
}

// jump puts the session at a cut, and completes and reports the event.
func (s *Session) jump(r *recording, to history.Cut, e Jumped) {
	from := r.at
	s.past, r.at = r, to
	r.rewind()
	for _, g := range r.goroutines {
		count := to.Count(g)
		next := r.At(g.Index, count)
		if count == from.Count(g) || next == eventgraph.None {
			continue
		}
		if count == 0 && r.IsEdit(next) && r.Spawn(g.Index) == eventgraph.None {
			e.Undone = append(e.Undone, r.Label(next).Site.Source)
		}
		if r.Alive(to, g) {
			operation := r.operation(next)
			e.Moved = append(e.Moved, protocol.Goroutine{
				Number: g.Number(), ID: r.goroutineID(g), Function: g.FunctionAt(count),
				Events: count, State: protocol.Before, Site: operation.Site, Options: []protocol.Operation{operation},
				Inner: operation.Inner, Library: g.Site.Library && r.IsFolded(next) && operation.Inner == "", Folded: r.Folded(to, g.Index),
			})
		}
	}
	if first := s.firstShown(e.Moved); first != nil && !slices.ContainsFunc(e.Moved, s.staysSelected) {
		s.selected = first.Number
	} else if !r.Alive(to, r.process.GoroutineNumbered(s.selected)) {
		s.selected = mainGoroutine
	}
	e.Position, _ = s.Position()
	e.Selected = s.selected
	s.emit(e)
}
