// Package console is the debugger's dialogue: it reads commands, and moves, shows and changes a program through its control points.
//
// A session stands either in the present, where a live process is halted, or at a cut of a
// recording. There its position is only a count of events for each goroutine, and a replay is brought to
// that cut when a command needs the program's values. Going back from the present leaves the live process
// halted, and reads its trace as a recording. A change to a replay makes it the live process of a new run.
package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/course"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/remote"
	"github.com/ddgen/ddgen/internal/remote/cluster"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/run/rerun"
)

// Options are the settings of a session.
type Options struct {
	Out, Err    io.Writer          // for the answers, and for notes
	Program     launch.Streams     // of the processes that the session starts
	Destination launch.Destination // of the first run that it makes; later ones go to the store
	Replay      rerun.Options      // its Streams and Note are the session's
	NoIndex     bool               // routes do with the checkpoints in the trace
	Model       *model.File        // names abstract events; may be nil
}

// A Session is one dialogue. It must be used by one goroutine at a time, and closed.
type Session struct {
	Options

	live  *process       // halted, except during a movement; nil if there is none
	trace string         // of the latest live process that the session started, which may have ended
	group *cluster.Group // the processes that it has attached to, or nil
	past  *recording     // nil while the session is in the present

	goroutine   uint64 // the selected one
	level       protocol.Level
	breakpoints []*breakpoint
	numbered    int             // breakpoints so far
	justHit     course.Ref      // the event at which a live process halted last
	codeSites   []protocol.Site // once they have been asked for
}

// ErrQuit is the error of the command that ends the session.
var ErrQuit = errors.New("quit")

var (
	errEnded       = errors.New("the program has ended")
	errNoSelection = errors.New("the selected goroutine has ended; 'goroutine' with a name selects another")
	errInterrupted = errors.New("interrupted")
)

const mainGoroutine = 1

func newSession(options Options) *Session {
	s := &Session{Options: options, goroutine: mainGoroutine}
	s.Replay.Streams, s.Replay.Note = options.Program, s.note
	return s
}

// Launch starts a program, halted at its beginning.
func Launch(ctx context.Context, program launch.Program, options Options) (*Session, error) {
	s := newSession(options)
	p, err := s.launch(ctx, program)
	if err != nil {
		return nil, err
	}
	s.adopt(p)
	s.note("%s is halted at its beginning", p.name)
	return s, nil
}

// Open stands at the beginning of one process of a run, which the session then owns.
func Open(run *history.Run, recorded *history.Process, options Options) (*Session, error) {
	s := newSession(options)
	_, err := rerun.Program(recorded, s.Replay)
	if err == nil {
		s.past, err = newRecording(run, recorded)
	}
	if err != nil {
		run.Close()
		return nil, err
	}
	s.note("at the beginning of a recording of %s, which has %s", display.Clean(recorded.ID), display.Count(s.past.End().Events(), "event"))
	return s, nil
}

// adopt makes a process that the session has started the live one.
func (s *Session) adopt(p *process) {
	s.dropLive()
	s.live, s.trace = p, p.keptTrace()
}

func (s *Session) dropLive() {
	if s.live != nil {
		s.release(s.live)
		s.live = nil
	}
}

// Close ends the processes that the session has started, and lets an attached one run on.
func (s *Session) Close() {
	s.leavePast()
	s.dropLive()
}

// Prompt returns the text that asks for a command.
func (s *Session) Prompt() string {
	if s.past != nil {
		return "(ddgen replay) "
	}
	return "(ddgen) "
}

// Execute carries out one line. If ctx ends meanwhile, the program halts where it is, and the session goes on.
func (s *Session) Execute(ctx context.Context, line string) error {
	name, args := cutWord(line)
	if name == "" || name[0] == '#' || strings.HasPrefix(name, "//") {
		return nil
	}
	c, err := commandNamed(name)
	if err != nil {
		return err
	}
	defer s.sayMissing(c)
	if args != "" && c.arguments == "" {
		err = errUsage
	} else {
		err = c.run(s, ctx, args)
	}
	switch {
	case err == nil || errors.Is(err, ErrQuit):
		return err
	case errors.Is(err, errUsage):
		return fmt.Errorf("usage: %s; see 'help %s'", c.usage(), c.name)
	case errors.Is(err, remote.ErrGone):
		s.sweep(ctx)
	}
	return errors.New(cleanLines(c.name + ": " + err.Error()))
}

// focus returns the process that is halted at the session's position.
func (s *Session) focus(ctx context.Context) (*process, error) {
	switch {
	case s.past != nil:
		return s.player(ctx)
	case s.live == nil && s.trace != "":
		return nil, fmt.Errorf("%w; 'back' and 'goto' return into it", errEnded)
	case s.live == nil:
		return nil, errEnded
	}
	return s.live, nil
}

// query sends a request to the process at the session's position.
func (s *Session) query(ctx context.Context, request protocol.Request) (protocol.Reply, error) {
	p, err := s.focus(ctx)
	if err != nil {
		return protocol.Reply{}, err
	}
	reply, err := p.call(request)
	if s.past != nil {
		reply.Goroutines = s.past.mend(reply.Goroutines)
	}
	return reply, err
}

// ask is query about the selected goroutine.
func (s *Session) ask(ctx context.Context, request protocol.Request) (protocol.Reply, error) {
	request.Goroutine = s.goroutine
	return s.query(ctx, request)
}

// say prints a line of an answer. Whatever the program's text in it holds, it stays text.
func (s *Session) say(format string, args ...any) {
	fmt.Fprintln(s.Out, display.Clean(fmt.Sprintf(format, args...)))
}

func (s *Session) sayLines(text string) {
	for line := range strings.Lines(text) {
		s.say("%s", strings.TrimSuffix(line, "\n"))
	}
}

func (s *Session) note(format string, args ...any) {
	fmt.Fprintln(s.Err, "ddgen: "+cleanLines(fmt.Sprintf(format, args...)))
}

func cleanLines(text string) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = display.Clean(line)
	}
	return strings.Join(lines, "\n")
}

// cutWord returns the first word of text, and the rest without the space around it.
func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}
