package stepping

import (
	"slices"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

// A call into a library is one step. So a step ends before the call's first event, and before what
// a library does to a channel or a lock of the user's. The debugger in a live process has the same rules.

// A role is what an event is to the console.
type role uint8

const (
	own          role = iota // in the user's code
	beginsCall               // the first of a call into a library
	shared                   // a library's, on an object of the user's
	mayBeginCall             // folded, but at the site with which the call began, so it may be the first of the next in a loop
	folded                   // any other of a library's
)

// readLibraries gives each event its role. It also finds the writes that each read from a connection within the
// process has brought. A replay takes those bytes from the trace, but an answer must not come before its handler has run.
func (s *Stepper) readLibraries(run *history.Run, process *history.Process) error {
	s.roles, s.sources = make([]role, s.Len()+1), map[eventgraph.Node][]eventgraph.Node{}
	if !run.HasLibraries() && !s.hasConnections() {
		return nil
	}
	calls := make([]history.CallTracker, len(run.Goroutines))
	for e, err := range run.Walk(history.Options{}).Events() {
		if err != nil {
			return err
		}
		n := s.At(e.Goroutine.Index, e.Seq)
		if n == eventgraph.None {
			continue
		}
		switch begins := calls[e.Goroutine.Index].Begins(process, e.Kind, e.Site); {
		case !e.Site.Library:
		case begins:
			s.roles[n] = beginsCall
		case !e.Folded && protocol.IsInteraction(e.Kind) && e.Object.Exists() && e.Object.Class() <= trace.ClassWaitGroup:
			s.roles[n] = shared
		default:
			s.roles[n] = folded
		}
		if e.Kind.IsNetwork() {
			s.noteSources(n, e)
		}
	}
	s.joinCalls()
	s.foldedSoFar = make([]uint32, s.Len()+1)
	for n := eventgraph.Node(1); int(n) <= s.Len(); n++ {
		s.foldedSoFar[n] = s.foldedSoFar[s.Previous(n)]
		if s.IsFolded(n) {
			s.foldedSoFar[n]++
		}
	}
	return nil
}

// joinCalls folds each event that only seems to begin a call, because the call before it has come to its first site again.
// The trace has no stacks to tell by, but the rounds of a loop mostly begin alike.
func (s *Stepper) joinCalls() {
	const alike = 3 // events
	var first eventgraph.Node
	for n := eventgraph.Node(1); int(n) <= s.Len(); n++ {
		switch {
		case s.roles[n] == own || s.Rank(n) == 0:
			first = eventgraph.None
		case s.roles[n] != beginsCall:
		case first == eventgraph.None || s.Label(first).Site != s.Label(n).Site:
			first = n
		default:
			for a, b, left := first, n, alike; a != n && left > 0; a, b, left = s.Next(a), s.Next(b), left-1 {
				if b == eventgraph.None || s.Label(a).Site != s.Label(b).Site {
					s.roles[n] = mayBeginCall
					break
				}
			}
			if s.roles[n] == beginsCall {
				first = n
			}
		}
	}
}

func (s *Stepper) hasConnections() bool {
	return slices.ContainsFunc(s.Objects, func(o eventgraph.Object) bool { return o.Class == trace.ClassConnection })
}

func (s *Stepper) noteSources(n eventgraph.Node, e *history.Event) {
	for _, cause := range e.After {
		if source := s.At(cause.Goroutine.Index, cause.Seq); source != eventgraph.None && cause.Kind.IsNetwork() {
			s.sources[n] = append(s.sources[n], source)
		}
	}
	// What the process has sent itself comes as soon as that is done, and a dial that a library makes ends within the call.
	if len(s.sources[n]) > 0 || e.Kind == trace.NetConnect && e.Site.Library {
		s.timed[n] = false
	}
}

// BeginsCall reports whether an event is the first of a call into a library, or may be.
func (s *Stepper) BeginsCall(n eventgraph.Node) bool {
	return s.roles[n] == beginsCall || s.roles[n] == mayBeginCall
}

// IsFolded reports whether an event is within a library, and no step of its own unless the stepper is to Unfold.
func (s *Stepper) IsFolded(n eventgraph.Node) bool {
	return s.roles[n] == folded || s.roles[n] == mayBeginCall
}

// Folded returns how many of a goroutine's events before a cut are.
func (s *Stepper) Folded(c history.Cut, goroutine int) uint64 {
	if s.foldedSoFar == nil {
		return 0
	}
	return uint64(s.foldedSoFar[s.Last(c, goroutine)])
}

// Count returns how many events lie before a cut, without those that steps pass over.
func (s *Stepper) Count(c history.Cut) uint64 {
	count := c.Events()
	for goroutine := range c {
		if !s.Unfold {
			count -= s.Folded(c, goroutine)
		}
	}
	return count
}

func (s *Stepper) passesOver(n eventgraph.Node) bool { return s.IsFolded(n) && !s.Unfold }

// endsStep reports whether a step ends before an event.
func (s *Stepper) endsStep(n eventgraph.Node) bool {
	return !s.passesOver(n) && (s.BeginsCall(n) || protocol.IsInteraction(s.Label(n).Kind))
}

// isInCall reports whether some goroutine stands within a call of the user's at a cut.
func (s *Stepper) isInCall(c history.Cut) bool {
	for goroutine, count := range c {
		if next := s.At(goroutine, count); s.passesOver(next) && s.Label(next).Site.HasUserFrame() {
			return true
		}
	}
	return false
}
