package history

import (
	"encoding/json"
	"time"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Ref names an event, and may be kept. The zero Ref names none.
type Ref struct {
	Goroutine *Goroutine
	Seq       uint64 // the number of the goroutine's earlier events
	Kind      trace.Kind
	// Folded says that the event belongs to a library's inner workings, which people see only on request.
	// It is known once the run is open, and so not in [Goroutine.Last].
	Folded bool
	Site   *trace.Site // never nil

	vector *clock.Vector
	live   *liveVector
	past   *keptPast
	source *source
}

// Exists reports whether r names an event.
func (r Ref) Exists() bool { return r.Goroutine != nil }

// Action returns the word for what the event did, for people to read; see [trace.Kind.Action].
func (r Ref) Action() string { return r.Kind.Action(r.Site.Operation) }

// HasVector reports whether r comes from a walk with Vectors.
func (r Ref) HasVector() bool { return r.vector != nil }

// Vector returns the event's vector clock, keyed by [Goroutine.Index].
// It is empty unless r comes from a walk with Vectors.
func (r Ref) Vector() clock.Vector {
	if r.vector == nil {
		return clock.Vector{}
	}
	return *r.vector
}

// HappensBefore reports whether r is in the causal past of later, which must come from a walk with Vectors.
func (r Ref) HappensBefore(later Ref) bool {
	if r.Goroutine == later.Goroutine {
		return r.Seq < later.Seq
	}
	return r.Seq < later.Vector().Count(uint64(r.Goroutine.Index))
}

// An Event is a node of the graph with the edges that lead to it, apart from
// the one from its goroutine's previous event. It is valid until the walk goes
// on, and must not be changed. Keep its Ref, or a copy of what you need.
type Event struct {
	Ref
	Flags   trace.Flags
	Lamport clock.Lamport
	Color   uint64
	Time    time.Duration // since the process began, or 0 where not recorded
	Waited  time.Duration // how long the goroutine was blocked just before, where recorded
	Value   int64         // see [trace.Kind]
	Payload []byte
	Object  Object
	State   *State     // of Object after the event, or nil if there is none
	Child   *Goroutine // of a Go
	Select  *Block     // the select of several cases in which it waited just before, or nil

	From  Ref   // the Send whose value a Recv got; only the likeliest if Flags has Unsure
	After []Ref // the other events that directly happen before it
	Lost  bool  // it has a cause that the trace does not hold

	// Synced is the start of After: the events that it synchronised with, as a Lock does with an Unlock.
	// The rest of After only makes its outcome, or theirs, what it was, as between a Len and a Send.
	// Nobody waited for those, so they say nothing of who helps whom, nor of what another run may do.
	Synced []Ref
	// Unplaced is set if its outcome depended on other goroutines, and the trace does not say on which events.
	Unplaced bool

	// Through holds, in a restricted walk, the kept events of other goroutines
	// that lead to this one through hidden events alone; see [Walk.Restrict].
	Through []Ref

	// Call is set if the event is Folded, and stands for a call of the user's that is worth a line.
	Call *Call
	// Via holds, for an event that is shown, the events of other goroutines whose message libraries have brought to it:
	// for a handler's first event the client's request, and for the client's call the handler's last event.
	// Each happens before this one, and is either not Folded or under a call of the user's.
	Via  []Ref
	call Call // memory for Call

	Epoch   uint64  // the process's at that moment
	Logging Logging // of the message that it received
	message *trace.Record
}

// Has reports whether the event has any of flags.
func (e *Event) Has(flags trace.Flags) bool { return e.Flags&flags != 0 }

// IsMessage reports whether the event sent a value.
func (e *Event) IsMessage() bool { return e.Kind == trace.Send && !e.Has(trace.Panicked) }

// IsDelivery reports whether the event received a value.
func (e *Event) IsDelivery() bool {
	return e.Kind == trace.Recv && !e.Has(trace.Closed|trace.Panicked)
}

// IsUnsure reports whether the event's pairing is in doubt.
func (e *Event) IsUnsure() bool { return e.Has(trace.Unsure) || e.Lost && e.IsDelivery() }

// A Logging says what the logging policy did with the message that an event received.
type Logging uint8

// The outcomes.
const (
	Unlogged Logging = iota // the policy passed over it, or the event received none
	Logged                  // the trace holds its value
	Withheld                // the policy picked it, but it was not flat or values were not to be kept
)

// LoggedValue returns the message of an event that is [Logged], in the JSON of a
// snapshot's values, and a function that finds the channels in it by their numbers.
func (e *Event) LoggedValue() (value json.RawMessage, channel func(uint64) Object, err error) {
	if e.Logging != Logged {
		return nil, nil, nil
	}
	p := e.Goroutine.Process
	value, err = p.Trace.AppendMessage(nil, e.message)
	return value, p.ObjectNumbered, err
}
