package console

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history/course"
)

// Where an abstract event or a group begins and ends shows only afterwards. So a live program runs
// past a breakpoint on a cut. It is halted now and then to look at its trace, and a replay returns to the cut.

// firstLook is how long it runs until then. Each look reads the whole trace, so the time doubles.
const firstLook = 100 * time.Millisecond

// parseCut checks a cut's name as far as it can be checked.
func (s *Session) parseCut(b *breakpoint, name string) error {
	if _, err := s.translateCut(name); err != nil {
		return err
	}
	r, done, err := s.recorded()
	b.cut = name
	if errors.Is(err, course.ErrEmpty) {
		return nil
	} else if err != nil {
		return err
	}
	defer done()
	cut, _, err := s.cutNamed(r, name)
	b.settled = err == nil && !slices.Equal(cut, r.End())
	if err != nil && s.live != nil {
		s.note("the run has no such cut yet: %v", err)
		return nil
	}
	if err == nil && b.settled && r.at.Includes(cut) {
		s.note("that cut lies behind; 'back breakpoint' returns to it")
	}
	return err
}

// awaitsCut reports whether a live program has yet to run past it.
func (b *breakpoint) awaitsCut() bool { return b.cut != "" && !b.settled }

func (s *Session) continueLive(ctx context.Context) error {
	for look := firstLook; ; look *= 2 {
		until, cancel := ctx, func() {}
		overruns := slices.ContainsFunc(s.breakpoints, (*breakpoint).awaitsCut)
		if overruns {
			until, cancel = context.WithTimeout(ctx, look)
		}
		stopped, err := s.runUntil(ctx, until)
		cancel()
		if err != nil || !overruns || ctx.Err() != nil {
			return err
		}
		if returned, err := s.returnToCut(ctx, stopped); returned || stopped || err != nil {
			return err
		}
	}
}

// runUntil lets the live process run until it stops, or halts it without a word when until ends.
func (s *Session) runUntil(ctx, until context.Context) (stopped bool, err error) {
	for !stopped {
		stopped, err = s.moveUntil(ctx, until, protocol.Request{Op: protocol.Continue, Watch: s.watches()})
		if !stopped && until.Err() != nil && ctx.Err() == nil {
			return false, nil
		} else if !stopped && !s.watches() && ctx.Err() == nil { // one of several processes has ended
			return true, s.overview(ctx)
		}
	}
	return true, err
}

// returnToCut goes to the earliest cut with a breakpoint that the program has run past, and reports whether there is one.
// While the program goes on, a cut counts only once two looks agree on it: more events may belong to its subject.
func (s *Session) returnToCut(ctx context.Context, stopped bool) (bool, error) {
	r, done, err := s.recorded()
	if errors.Is(err, course.ErrEmpty) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer done()
	var first *stop
	for _, b := range keep(s.breakpoints, (*breakpoint).awaitsCut) {
		cut, difference, err := s.cutNamed(r, b.cut)
		if err != nil && s.live == nil {
			s.note("breakpoint %d never applied: %v", b.number, err)
		}
		if err != nil || s.live != nil && slices.Equal(cut, r.End()) {
			continue
		}
		earlier := b.sighted
		b.sighted = cut
		if t := r.stopAtCut(b, cut, difference); (stopped || sameCut(earlier, cut)) && (first == nil || t.rank < first.rank) {
			first = t
		}
	}
	if first == nil {
		return false, nil
	}
	s.say("the program has run past a breakpoint, and a replay returns to it")
	s.past, r.at = r, first.cut
	return true, s.stopAt(ctx, first)
}

// sameCut compares two cuts of one trace, which may have gained goroutines for the later.
func sameCut(earlier, later course.Cut) bool {
	return earlier != nil && slices.Equal(earlier, later[:len(earlier)]) && !slices.ContainsFunc(later[len(earlier):], func(count uint32) bool { return count > 0 })
}
