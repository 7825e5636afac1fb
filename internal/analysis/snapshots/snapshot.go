// Package snapshots reads the snapshots of a run, and holds each against the run's history.
//
// A snapshot's cut comes from the colors of the events. Its variables and its
// messages come from what the protocol wrote; see package snapshotter. Where the two
// disagree, the snapshot has Problems.
//
// Time is linear in the events and in the size of the snapshots. Only one
// snapshot is in memory at a time, beside a few words for each change of color.
package snapshots

import (
	"iter"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Snapshot is the state of one process at a cut.
type Snapshot struct {
	Summary
	Process *history.Process
	Number  uint64 // from 1 in each process
	Taker   *history.Goroutine

	Events     uint64       // before the cut
	Goroutines []*Goroutine // those alive at the cut, in order of Index
	Transit    []*Message   // as the protocol reported them
	// Folded has the goroutines that are left out of Goroutines: libraries' own, and those that are in a library with none of the user's code on their stacks.
	Folded   []*Goroutine
	Problems []string // where the protocol and the history disagree
	Unread   string   // why no replay has read its values, if some are unread

	born []*coloring
}

// A Summary is what the protocol says of a snapshot as a whole.
type Summary struct {
	Algorithm, Trigger             string
	Control                        map[string]int // control messages by kind
	Regions                        int
	Pause                          time.Duration
	Halted, Terminated, Deadlocked bool
}

// Some triggers. The other is "comment".
const (
	ByMessages = "messages"
	ByCall     = "call"
)

// A Goroutine is one that is alive at a cut.
type Goroutine struct {
	*history.Goroutine
	Cut   uint64
	State State
	At    *trace.Site     // see State; never nil
	Waits []history.Want  // if it is Blocked
	Vars  *captured.Value // a Record, or nil if it did not show its variables
	// Shown is how many events it had had when it showed Vars. From Cut up to there, it only computed in libraries.
	Shown uint64
	// Earlier is what it showed at its latest operation, EarlierAt, if it is in a call into a library that communicates. Else both are nil.
	Earlier   *captured.Value
	EarlierAt *trace.Site

	// Visit counts the earlier snapshots that it took at this comment, or by calls, with no event between.
	Visit uint64
	// InCondWait says that the cut falls between the events of a Cond.Wait.
	InCondWait bool
	// Unread says why a replay left some of Vars unread, if it read other goroutines'.
	Unread string
	// Differs names the variables to which a replay gave other values than the recording.
	Differs []string
}

// A State says how a goroutine stands to its position.
type State string

// The states.
const (
	Starting State = "starting" // the go statement there has run, and the goroutine has not
	Ready    State = "ready"    // that is its next operation
	Blocked  State = "blocked"  // it waits in that operation
	Running  State = "running"  // that was its latest operation, and no other with a position of its own follows
)

// A Message is a value that was sent before a cut and not received before it.
type Message struct {
	From   history.Ref // none if uninstrumented code sent it
	Object history.Object
	Value  *captured.Value
}

// ControlMessages returns how many control messages the protocol sent.
func (s *Snapshot) ControlMessages() (total int) {
	for _, count := range s.Control {
		total += count
	}
	return total
}

// Cuts yields each goroutine that began before the cut, ended or not, with the number of its events before it.
func (s *Snapshot) Cuts() iter.Seq2[*history.Goroutine, uint64] {
	return func(yield func(*history.Goroutine, uint64) bool) {
		for _, l := range s.born {
			if !yield(l.Goroutine, l.cut(s.Number)) {
				return
			}
		}
	}
}

// HasUnread reports whether any variable or message has a part that only a replay can read.
func (s *Snapshot) HasUnread() bool {
	return slices.ContainsFunc(s.Goroutines, func(g *Goroutine) bool { return g.Vars.HasUnread() }) ||
		slices.ContainsFunc(s.Transit, func(m *Message) bool { return m.Value.HasUnread() })
}
