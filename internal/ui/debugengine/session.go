// Package debugengine moves, inspects and changes a program through the debugger that is linked into it.
// It is what the console runs on: it takes and returns values, reports what happens as an [Event], and prints nothing.
// Start with [Launch], [Open] or [Attach], and then [Session.Continue].
//
// A session stands either in the present, where a live process is halted, or at a cut of a recording.
// There its position is only a count of events for each goroutine, and a replay is brought to that cut
// when a call needs the program's values. Going back from the present leaves the live process halted,
// and reads its trace as a recording. A change to a replay makes it the live process of a new run.
//
// If the context of a call ends, the program halts where it is, and the session can go on.
package debugengine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/remote/cluster"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/run/rerun"
)

// Options are the settings of a session.
type Options struct {
	// Events is called, in order, with what happens during a call of the session, though
	// not always on the caller's goroutine. It must not use the session.
	Events      func(Event)
	Progress    io.Writer          // gets the progress of indexing a run's checkpoints
	Program     launch.Streams     // of the processes that the session starts
	Destination launch.Destination // of the first run that it makes; later ones go to the store
	Replay      rerun.Options      // the session sets its Streams and Note
	NoIndex     bool               // never replay a whole run to index its checkpoints
	Unfold      bool               // see [Session.SetUnfold]
	Model       *model.File        // names abstract events; may be nil
}

// A Session debugs one program. It must be used by one goroutine at a time, and closed.
type Session struct {
	options Options
	cleanup func() // follows Close; may be nil

	live   *process       // halted, except during a movement; nil if there is none
	trace  string         // of the latest live process that the session started, which may have ended
	group  *cluster.Group // the processes that it has attached to, or nil
	past   *recording     // nil while the session is in the present
	origin *origin        // of the latest branch, or nil

	selected    uint64 // a goroutine's number
	level       protocol.Level
	breakpoints []*breakpoint
	numbered    int            // breakpoints so far, the deleted ones too
	justHit     protocol.Count // the event at which the live process halted last
	sites       Sites          // nil until they have been asked for
}

// The errors for which a front end may have advice.
var (
	ErrEnded          = errors.New("the program has ended")
	ErrEndedWithTrace = fmt.Errorf("%w", ErrEnded) // Back and GoTo still work
	ErrNoSelection    = errors.New("the selected goroutine has ended")
)

var errInterrupted = errors.New("interrupted")

const mainGoroutine = 1

func newSession(options Options) *Session {
	s := &Session{options: options, selected: mainGoroutine}
	s.options.Replay.Streams, s.options.Replay.Note = options.Program, s.note
	return s
}

// Close ends the processes that the session has started, and lets attached ones run on.
func (s *Session) Close() {
	s.leavePast()
	s.dropLive()
	s.dropOrigin()
	if s.cleanup != nil {
		s.cleanup()
	}
}

// A Position is how far a session has come in a recording, in events. Those that are folded do not count.
type Position struct{ Done, Total uint64 }

// Position reports false while the session is in the present.
func (s *Session) Position() (_ Position, inRecording bool) {
	if s.past == nil {
		return Position{}, false
	}
	return Position{s.past.Count(s.past.at), s.past.Count(s.past.End())}, true
}

// Selected returns the number of the goroutine that the latest stop concerns, or that was selected since.
func (s *Session) Selected() uint64 { return s.selected }

// Select selects a goroutine by its number.
func (s *Session) Select(goroutine uint64) { s.selected = goroutine }

// Level returns how far the session interferes with the program.
func (s *Session) Level() protocol.Level { return s.level }

// SetLevel sets that, for the processes that are there and those to come.
func (s *Session) SetLevel(level protocol.Level) (err error) {
	s.level = level
	if s.past != nil && s.past.replay != nil {
		err = s.sendLevel(s.past.replay)
	}
	if err == nil && s.live != nil {
		err = s.sendLevel(s.live)
	}
	return err
}

// SetUnfold makes steps go by the events within libraries too, or else take a call into a library as one.
func (s *Session) SetUnfold(unfold bool) {
	s.options.Unfold = unfold
	if s.past != nil {
		s.past.Unfold = unfold
	}
}

func (s *Session) sendLevel(p *process) error {
	_, err := p.call(protocol.Request{Op: protocol.SetLevel, Level: s.level})
	return err
}

// Ready reports whether the program can be inspected without replaying any of its code.
func (s *Session) Ready() bool {
	r := s.past
	return r == nil || r.replay != nil && slices.Equal(r.replayed, r.at) || r.at.Events() == 0
}

// Reap reports [Ended] for a process that has gone, and forgets it. A movement does so by itself;
// call Reap after any other call has failed with [remote.ErrGone].
//
// The error says that a replay has differed from its recording, or that a branch has needed input that was never recorded.
func (s *Session) Reap(ctx context.Context) (err error) {
	if s.past != nil && s.past.replay != nil && s.past.replay.gone() {
		err = s.checkReplay()
		s.dropReplay()
	}
	p := s.live
	if p == nil || !p.gone() {
		return err
	}
	ended := Ended{Name: p.name}
	if p.child != nil {
		ended.Exit = new(p.exit(ctx))
	}
	if p.replay != nil {
		if unrecorded := p.replay.Unrecorded(); unrecorded != nil {
			return s.returnToOrigin(unrecorded)
		}
	}
	s.emit(ended)
	s.noteUnseen()
	s.dropLive()
	return err
}

// A coverage says which of a recording's events a replay must have had.
type coverage bool

const (
	anyReplay   coverage = false // it may have skipped some by way of checkpoints
	wholeReplay coverage = true  // as it takes to count events, to know ids and locks' holders, and to branch
)

// current returns the process that is halted at the session's position.
func (s *Session) current(ctx context.Context, needed coverage) (*process, error) {
	switch {
	case s.past != nil:
		return s.syncReplay(ctx, needed)
	case s.live == nil && s.trace != "":
		return nil, ErrEndedWithTrace
	case s.live == nil:
		return nil, ErrEnded
	}
	return s.live, nil
}

// query sends a request to the process at the session's position.
func (s *Session) query(ctx context.Context, request protocol.Request) (protocol.Reply, error) {
	p, err := s.current(ctx, anyReplay)
	if err != nil {
		return protocol.Reply{}, err
	}
	reply, err := p.call(request)
	if s.past == nil {
		return reply, err
	}
	if err := s.checkReplay(); err != nil {
		return protocol.Reply{}, err
	}
	reply.Goroutines = s.past.asRecorded(reply.Goroutines)
	return reply, err
}

func (s *Session) emit(e Event) { s.options.Events(e) }

func (s *Session) note(format string, args ...any) { s.emit(Note(fmt.Sprintf(format, args...))) }
