package debugengine

import (
	"cmp"
	"context"
	"slices"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/logging/trace"
)

// An Event is a [Note], [Hit], [Reached], [Stopped], [Jumped] or [Ended].
// A movement that succeeds reports Stopped, Jumped or Ended, and the last of these says where the program stands.
type Event interface{ event() }

func (Note) event()    {}
func (Hit) event()     {}
func (Reached) event() {}
func (Stopped) event() {}
func (Jumped) event()  {}
func (Ended) event()   {}

// A Note is a remark or a warning for the user. It may have several lines.
type Note string

// A Hit says that a breakpoint applies to an event of the program's, or that a goroutine panics.
type Hit struct {
	protocol.Hit
	Halts bool // false at the level [protocol.FreeRun]
}

// Reached says that a breakpoint on a predicate or on a cut applies.
type Reached struct {
	Breakpoint
	Caveat  string // how the session's cut differs from the breakpoint's, if it does
	Overran bool   // the live process has run past the cut, and a replay returns to it
}

// Stopped says that the program stands still again.
type Stopped struct {
	Reason     Reason
	Goroutines []protocol.Goroutine // all of them, except [AtEvent]
	Selected   uint64
	Deadlock   string // describes one among several processes, if their traces show it
	Panicking  string // the goroutine's id, for [EndsInPanic]
}

// A Reason says why the program has stopped.
type Reason int

// The reasons. Those from EndsInPanic on are at the end of a recording.
const (
	Arrived     Reason = iota // where it was asked to go, or where [Reached] has said
	AtEvent                   // that [Hit] has told of
	Interrupted               // by the end of the call's context
	Deadlocked
	Unfed     // a branch can go on only with input from a recorded connection
	InPresent // the session has left the past, and is with the live process again

	EndsInPanic
	EndsInDeadlock
	EndsBeforeExit // one more Continue lets the process exit
	EndsItself     // the process ended in a way that no goroutine will repeat
	EndsEarly      // the process went on, as Branch lets it do
)

// Jumped says that the session is at another cut of a recording. It is worked out from the trace, with no replay.
type Jumped struct {
	Position
	Moved        []protocol.Goroutine // those that stand elsewhere now, without messages or variables
	Selected     uint64
	Undone       []string // the labels of the edits that no longer lie behind
	NoBreakpoint bool     // ReverseContinue has found none, and gone to the beginning
}

// Ended says that a process has ended.
type Ended struct {
	Name string
	Exit *trace.Exit // nil for an attached one, whose connection may merely be lost
}

// stopped completes and reports a stop. It selects another goroutine if the selected one has ended, or is back in its library.
func (s *Session) stopped(ctx context.Context, stop Stopped) (err error) {
	if stop.Reason != AtEvent {
		stop.Goroutines, _, err = s.Goroutines(context.WithoutCancel(ctx))
	}
	if len(stop.Goroutines) > 0 && !slices.ContainsFunc(stop.Goroutines, s.staysSelected) {
		s.selected = cmp.Or(s.firstShown(stop.Goroutines), &stop.Goroutines[0]).Number
	}
	stop.Selected = s.selected
	s.emit(stop)
	return err
}

// isShown reports whether a goroutine is not folded away as a library's.
func (s *Session) isShown(g protocol.Goroutine) bool { return !g.Library || s.options.Unfold }

// firstShown returns the first that is, or nil.
func (s *Session) firstShown(goroutines []protocol.Goroutine) *protocol.Goroutine {
	if i := slices.IndexFunc(goroutines, s.isShown); i >= 0 {
		return &goroutines[i]
	}
	return nil
}

func (s *Session) staysSelected(g protocol.Goroutine) bool {
	return g.Number == s.selected && s.isShown(g)
}
