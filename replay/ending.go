package replay

import (
	"strings"

	"github.com/ddgen/ddgen/logging/trace"
)

// An Ending is how a recorded process ended.
type Ending int

// The endings.
const (
	EndedItself Ending = iota // by returning, exiting or panicking
	Deadlocked                // and Go noticed
	Killed                    // by a signal, by a test's timeout, or by ddgen for a deadlock that Go did not notice
	Unknown                   // the recording just stops
)

// An Exit marks an event after which its goroutine may end the process,
// so that all other events must be replayed first.
type Exit struct {
	Seq     uint64
	Certain bool // the event itself ends the process; otherwise uninstrumented code may, at any time after it
}

// Exit returns the goroutine's event after which it may end the process, if it has one.
func (s *Script) Exit(goroutine uint64) (Exit, bool) {
	exit, ok := s.exits[goroutine]
	return exit, ok
}

// EndsByEvent reports whether a recorded event ended the process: a Quit, or the End of a goroutine that panicked.
func (s *Script) EndsByEvent() bool {
	for _, exit := range s.exits {
		if exit.Certain {
			return true
		}
	}
	return false
}

// findEnding works out how the process ended, and which goroutines may have ended it.
func (s *Script) findEnding(file *trace.File, summaries []summary) {
	// A panicking test goes on, as a goroutine that seems new, to run its parents' cleanups.
	latest := map[int64]uint64{}
	for _, g := range summaries {
		latest[g.goID] = g.number
	}
	var lastTest summary
	for _, g := range summaries {
		panicked := g.final.Kind == trace.End && g.final.Flags&trace.Panicked != 0
		if g.final.Kind == trace.Quit || panicked && latest[g.goID] == g.number {
			s.exits[g.number] = Exit{g.final.Seq, true}
		}
		if g.testEnd > lastTest.testEnd {
			lastTest = g
		}
	}
	switch crash := file.Crash(); { // which lacks the message of a fatal error, such as a deadlock
	case len(s.exits) > 0:
		return
	case file.Stopped: // the process ended later, whatever its crash report or its status say
		s.Ending = Unknown
		return
	case strings.HasPrefix(crash, "panic: test timed out"), strings.HasPrefix(crash, "ddgen: "):
		s.Ending = Killed
		return
	case file.Exit != nil && file.Exit.Signal != "", strings.HasPrefix(crash, "SIG"): // which the program may have sent itself
		s.Ending = Killed
	case crash != "" && !strings.Contains(crash, "[running") && !strings.Contains(crash, "panic: "):
		s.Ending = Deadlocked
		return
	case crash == "" && file.Exit == nil && lastTest.number == 0:
		s.Ending = Unknown
	}
	// Uninstrumented code ended the process, such as log.Fatal or package testing.
	for _, g := range summaries {
		open := g.final.Kind != trace.End && !g.blocked && g.final.Seq > 0 && g.arrival.Creator == ""
		// Examples and TestMain may have gone on after the last test.
		if open || g.number == lastTest.number && g.time > summaries[0].time {
			s.exits[g.number] = Exit{Seq: g.final.Seq}
		}
	}
}
