package console

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history/course"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/replay"
)

func init() {
	register(moving,
		&command{
			name: "continue", aliases: []string{"c"}, summary: "run to the next breakpoint", run: (*Session).proceed,
			details: `Ctrl-C halts the program where it is. A live program also halts at a panic and at a deadlock.
A recording stops at an event's reset line: all that must happen before the event has, and no more.
It stops once more at its end, and the next continue lets the process exit.`,
		},
		&command{
			name: "step", aliases: []string{"s"}, arguments: "[GOROUTINE] [COUNT]", summary: "move each goroutine, or one, to its next interaction",
			details: `Each goroutine does the operation that it stands at, sends first, and runs up to its next one.
If all of them wait, the step lasts until the next timer. In a recording, a step of one
goroutine also moves those that it waits for.`,
			run: (*Session).step, complete: (*Session).goroutineNames,
		},
		&command{
			name: "back", aliases: []string{"b"}, arguments: "[COUNT | breakpoint]", summary: "undo a step, or return to the previous breakpoint",
			details: `A step back undoes the interactions that are latest in Lamport time. A live program stays
halted meanwhile, and step and continue lead back to it. To show values in the past, the
console replays the program, which writes its files and opens its connections again.`,
			run: (*Session).back, complete: func(*Session, []string) []string { return []string{"breakpoint"} },
		},
		&command{
			name: "goto", arguments: "CUT", summary: "go to a cut of what is recorded", details: cutHelp,
			run: (*Session).jump, complete: (*Session).cutNames,
		},
		&command{
			name: "save", arguments: "NAME", summary: "give this cut a name in the run", run: (*Session).save,
			details: "goto and break take the name, and so does every ddgen command that takes a cut.",
		})
}

func (s *Session) proceed(ctx context.Context, _ string) error {
	r := s.past
	if r == nil {
		return s.continueLive(ctx)
	}
	for {
		next, err := s.nextStop(ctx)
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
			return s.sayEnd(ctx)
		}
		if arrived, err := s.advance(ctx, next.line(r, r.at), next); !arrived {
			return err
		}
		if err := s.stopAt(ctx, next); err != nil || s.level != protocol.FreeRun {
			return err
		}
	}
}

// advance goes to a cut, which may be that of a stop. If that lies ahead, the program's output on the way is shown.
func (s *Session) advance(ctx context.Context, to course.Cut, t *stop) (arrived bool, err error) {
	r := s.past
	r.stop = nil
	if !to.Includes(r.at) {
		r.at, r.wentBack = to, false
	}
	if _, err := s.player(ctx); err != nil {
		return false, err
	}
	to, r.stop = to.Join(r.at), t
	if err := s.play(ctx, to, false); errors.Is(err, errDetour) {
		return s.advance(ctx, to, t)
	} else if err != nil {
		return false, err
	}
	r.at = r.played
	if !r.at.Includes(to) {
		r.stop = nil
		s.say("halted")
		return false, s.overview(ctx)
	}
	return true, nil
}

func (s *Session) returnToPresent(ctx context.Context) error {
	s.leavePast()
	s.say("back in the present")
	return s.overview(ctx)
}

func (s *Session) sayEnd(ctx context.Context) error {
	switch r := s.past; {
	case r.Panics != course.Ref{}:
		s.goroutine = uint64(r.Panics.Goroutine)
		s.say("the recording ends here: %s panics", r.goroutineID(r.Panics.Goroutine))
	case r.Ending == replay.Deadlocked:
		s.say("the recording ends here, in a deadlock")
	case r.Ending == replay.EndedItself && r.Exits:
		s.say("the recording ends here: the program is about to exit")
	case r.Ending == replay.EndedItself:
		s.say("the recording ends here")
	default:
		s.say("the recording ends here, and the program did not; 'branch' lets it go on")
	}
	return s.overview(ctx)
}

// parseCount reads a number from 1 up. No text stands for 1.
func parseCount(text string) (int, error) {
	if text == "" {
		return 1, nil
	}
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 {
		return 0, fmt.Errorf("%s is no whole number from 1 up", display.Clip(text, 40))
	}
	return count, nil
}

// goroutineAndCount reads [GOROUTINE] [NUMBER]. What is left out is nil, or "".
func (s *Session) goroutineAndCount(ctx context.Context, args string) (g *protocol.Goroutine, number string, err error) {
	name, rest := cutWord(args)
	switch {
	case len(strings.Fields(args)) > 2:
		return nil, "", errUsage
	case name == "" || strings.ContainsAny(name[:1], "+-0123456789"):
		return nil, args, nil
	}
	g, err = s.goroutineNamed(ctx, name)
	return g, rest, err
}

func (s *Session) step(ctx context.Context, args string) error {
	only, number, err := s.goroutineAndCount(ctx, args)
	if err != nil {
		return err
	}
	count, err := parseCount(number)
	if err != nil {
		return err
	}
	var mover uint64
	if only != nil {
		mover, s.goroutine = only.Number, only.Number
	}
	r := s.past
	if r == nil {
		return s.stepLive(ctx, count, mover)
	}
	to := r.at
	for ; count > 0 && ctx.Err() == nil; count-- {
		from := to
		if only == nil {
			to = r.Step(from)
		} else {
			to = r.StepOne(from, uint32(only.Number))
		}
		if slices.Equal(to, from) {
			break
		}
	}
	switch atEnd := slices.Equal(to, r.End()); {
	case atEnd && s.live != nil:
		return s.returnToPresent(ctx)
	case !atEnd && only != nil && slices.Equal(to, r.at):
		return fmt.Errorf("the recording has no further event of %s", only.ID)
	}
	if arrived, err := s.advance(ctx, to, nil); !arrived {
		return err
	} else if slices.Equal(r.at, r.End()) {
		return s.sayEnd(ctx)
	}
	return s.overview(ctx)
}

func (s *Session) back(ctx context.Context, args string) error {
	toBreakpoint := len(args) > 1 && strings.HasPrefix("breakpoint", args)
	count, err := parseCount(args)
	if err != nil && !toBreakpoint {
		return errUsage
	}
	r, done, err := s.recorded()
	if err != nil {
		return err
	}
	defer done()
	if r.at.Events() == 0 {
		return errors.New("this is the beginning of the run")
	} else if toBreakpoint {
		return s.backToBreakpoint(ctx, r)
	}
	to := r.at
	for ; count > 0 && to.Events() > 0 && ctx.Err() == nil; count-- {
		to = r.Back(to)
	}
	s.leap(r, to)
	r.wentBack = true
	return nil
}

func (s *Session) backToBreakpoint(ctx context.Context, r *recording) error {
	inPresent := s.past == nil
	s.past = r // a search may replay it
	previous, err := s.previousStop(ctx, inPresent)
	if err != nil {
		if inPresent {
			s.past = nil
		}
		return err
	} else if previous == nil {
		s.say("no breakpoint applies before here")
		s.leap(r, r.Start())
		return nil
	}
	r.at = previous.line(r, r.Start())
	r.rewind()
	return s.stopAt(ctx, previous)
}

// leap puts the session at a cut, and says from the trace alone where the goroutines that have moved stand now.
func (s *Session) leap(r *recording, to course.Cut) {
	from := r.at
	s.past, r.at = r, to
	r.rewind()
	s.sayPosition()
	var moved []course.Ref
	for g, count := range to {
		if count == 0 && from[g] > 0 && r.IsEdit(uint32(g)) {
			s.say("before the console's change '%s'", r.site(r.Event(course.Ref{Goroutine: uint32(g)}).Site).Source)
		}
		if next := (course.Ref{Goroutine: uint32(g), Seq: count}); count != from[g] && r.Alive(to, next.Goroutine) && r.Event(next) != nil {
			moved = append(moved, next)
		}
	}
	if len(moved) > 0 && !slices.ContainsFunc(moved, func(ref course.Ref) bool { return uint64(ref.Goroutine) == s.goroutine }) {
		s.goroutine = uint64(moved[0].Goroutine)
	} else if !r.Alive(to, uint32(s.goroutine)) {
		s.goroutine = mainGoroutine
	}
	table(s, moved, fewRows, func(next course.Ref) []string {
		operation := r.operation(next)
		return []string{
			marker(uint64(next.Goroutine) == s.goroutine) + r.goroutineID(next.Goroutine), r.goroutines[next.Goroutine].Function(),
			position(operation.Site), "about to " + phrase(operation),
		}
	})
}

func (s *Session) sayPosition() {
	s.say("after %s of %s", display.Number(s.past.at.Events()), display.Count(s.past.End().Events(), "event"))
}

func (s *Session) jump(ctx context.Context, name string) error {
	if name == "" {
		return errUsage
	}
	r, done, err := s.recorded()
	if err != nil {
		return err
	}
	defer done()
	to, difference, err := s.cutNamed(r, name)
	if difference != "" {
		s.note("%s", difference)
	}
	if err != nil {
		return err
	} else if s.live != nil && slices.Equal(to, r.End()) {
		return s.returnToPresent(ctx)
	}
	s.leap(r, to)
	return nil
}

func (s *Session) save(_ context.Context, name string) error {
	if name == "" {
		return errUsage
	} else if err := cuts.CheckName(name); err != nil {
		return err
	}
	r, done, err := s.recorded()
	if err != nil {
		return err
	}
	defer done()
	cut, err := r.wholeCut(r.at)
	if err == nil {
		err = cuts.Save(r.run, cuts.Saved{Name: name, About: "saved in the console", Cut: cut})
	}
	if err == nil {
		s.say("saved %s, after %s", name, display.Count(r.at.Events(), "event"))
	}
	return err
}
