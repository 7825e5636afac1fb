package debugengine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history/stepping"
	"github.com/ddgen/ddgen/internal/remote"
)

// This file moves the live process.

func (s *Session) setLive(p *process) {
	s.dropLive()
	s.live, s.trace = p, ""
	if p.hello.Trace != "" {
		s.trace = filepath.Join(p.run, filepath.Base(p.hello.Trace)) // a replay that has branched writes it elsewhere
	}
}

func (s *Session) dropLive() {
	if s.live != nil {
		s.release(s.live)
		s.live = nil
	}
}

// move makes one movement, which also ends with until, a context derived from ctx. It returns what report does.
func (s *Session) move(ctx, until context.Context, request protocol.Request) (stopped bool, err error) {
	p, err := s.current(ctx, anyReplay)
	if err != nil {
		return true, err
	}
	s.justHit = protocol.Count{}
	var reply protocol.Reply
	err = s.sendBreakpoints()
	if err == nil {
		reply, err = p.move(until, request)
	}
	if err != nil && !errors.Is(err, remote.ErrGone) {
		return true, err
	}
	return s.report(ctx, reply)
}

func (s *Session) sendBreakpoints() error {
	request := protocol.Request{Op: protocol.SetBreakpoints, Unfold: s.options.Unfold}
	for _, b := range s.breakpoints {
		if b.event != nil {
			request.Breakpoints = append(request.Breakpoints, *b.event)
		}
	}
	_, err := s.live.call(request)
	return err
}

// report emits the events of a movement's reply. If the movement has only come
// to its own end, so that another may follow, it reports no stop and returns false.
func (s *Session) report(ctx context.Context, reply protocol.Reply) (stopped bool, err error) {
	s.reportHits(reply.Stop.Hits)
	err = s.Reap(ctx)
	switch {
	case err != nil || s.live == nil:
		return true, err
	case reply.Stop.Reason == protocol.AtBreakpoint && len(reply.Stop.Hits) > 0:
		s.selected = reply.Stop.Hits[0].Goroutine
		_, err := s.checkPredicates()
		return true, cmp.Or(err, s.stopped(ctx, Stopped{Reason: AtEvent}))
	case reply.Stop.Unfed:
		return true, s.stopped(ctx, Stopped{Reason: Unfed})
	case reply.Stop.Reason == protocol.Deadlocked:
		return true, s.stopped(ctx, Stopped{Reason: Deadlocked, Deadlock: reply.Text})
	case ctx.Err() != nil:
		s.noteUnseen()
		return true, s.stopped(ctx, Stopped{Reason: Interrupted})
	}
	holds, err := s.checkPredicates()
	if !holds || err != nil {
		return err != nil, err
	}
	return true, s.stopped(ctx, Stopped{})
}

// reportHits is also called by a process's connection, but only while the session waits for a movement.
func (s *Session) reportHits(hits []protocol.Hit) {
	for _, hit := range hits {
		for _, b := range s.breakpoints {
			if b.Number == hit.Breakpoint {
				b.Hits++
			}
		}
		s.justHit = protocol.Count{Goroutine: hit.Goroutine, Events: hit.Seq}
		s.emit(Hit{hit, s.level != protocol.FreeRun})
	}
}

func (s *Session) stepLive(ctx context.Context, goroutine uint64, count int) error {
	for range count {
		if stopped, err := s.move(ctx, ctx, protocol.Request{Op: protocol.Step, Goroutine: goroutine}); stopped {
			return err
		}
	}
	return s.stopped(ctx, Stopped{})
}

// Where an abstract event or a group begins and ends shows only afterwards, so a live program runs past a
// breakpoint on a cut. It is halted now and then for its trace to be read, and a replay returns to the cut.
// The whole trace is read each time, so the interval doubles.
const firstTraceCheck = 100 * time.Millisecond

func (s *Session) continueLive(ctx context.Context) error {
	if !slices.ContainsFunc(s.breakpoints, (*breakpoint).awaitsCut) {
		_, err := s.runUntil(ctx, ctx)
		return err
	}
	for interval := firstTraceCheck; ; interval *= 2 {
		until, cancel := context.WithTimeout(ctx, interval)
		stopped, err := s.runUntil(ctx, until)
		cancel()
		if err != nil || ctx.Err() != nil {
			return err
		}
		err = s.withRecording(func(r *recording) error { return s.returnToCut(ctx, r, stopped) })
		if errors.Is(err, stepping.ErrEmpty) {
			err = nil
		}
		if stopped || s.past != nil || err != nil {
			return err
		}
	}
}

// runUntil lets the live process run until it stops, or halts it with no event when until ends.
func (s *Session) runUntil(ctx, until context.Context) (stopped bool, err error) {
	for !stopped {
		stopped, err = s.move(ctx, until, protocol.Request{Op: protocol.Continue, Watch: s.watches()})
		if !stopped && until.Err() != nil && ctx.Err() == nil {
			return false, nil
		} else if !stopped && !s.watches() && ctx.Err() == nil { // one of several processes has ended
			return true, s.stopped(ctx, Stopped{})
		}
	}
	return true, err
}

// returnToCut goes to the earliest cut with a breakpoint that the program has run past, if there is one.
// While the program goes on, a cut counts only once two readings of the trace agree on it: more events may belong to its subject.
func (s *Session) returnToCut(ctx context.Context, r *recording, stopped bool) error {
	var first *location
	for _, b := range s.breakpoints {
		if !b.awaitsCut() {
			continue
		}
		cut, caveat, err := s.resolveCut(r, *b.cut)
		if err != nil && s.live == nil {
			s.note("breakpoint %d never applied: %v", b.Number, err)
		}
		if err != nil || s.live != nil && slices.Equal(cut, r.End()) {
			continue
		}
		earlier := b.lastSeen
		b.lastSeen = r.byNumber(cut)
		unchanged := earlier != nil && maps.Equal(earlier, b.lastSeen)
		if l := r.cutLocation(b, cut, caveat); (stopped || unchanged) && (first == nil || l.rank < first.rank) {
			first = l
		}
	}
	if first == nil {
		return nil
	}
	s.past, r.at, first.overran = r, first.cut, true
	return s.stopAt(ctx, first)
}
