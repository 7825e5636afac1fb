// Package verdict is what the ddgen command and a replaying program tell each other.
package verdict

import (
	"fmt"
	"strings"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/logging/trace"
)

// The environment variables that make a program replay. It removes them before its own code runs.
const (
	TraceVariable    = "DDGEN_REPLAY"           // the trace to follow
	FileVariable     = "DDGEN_REPLAY_VERDICT"   // where to write the verdict; standard error if unset
	TimeoutVariable  = "DDGEN_REPLAY_TIMEOUT"   // how long a stall may last, as a duration
	RealTimeVariable = "DDGEN_REPLAY_REAL_TIME" // if set, sleeps and timers take as long as they did
)

// FailureStatus is the exit status of a program whose replay failed.
const FailureStatus = 125

// An Outcome is how a replay went. A program that ends with no verdict ended too early.
type Outcome string

// The outcomes.
const (
	Complete Outcome = "complete" // every event was replayed, and the program goes on to its own end
	Stopped  Outcome = "stopped"  // every event was replayed, and the recording has no end that could be
	Diverged Outcome = "diverged" // Places has the one goroutine
	Stalled  Outcome = "stalled"  // Places has every goroutine that has not ended
	Unusable Outcome = "unusable" // the trace cannot be replayed
)

// A Verdict is a replay's result.
type Verdict struct {
	Outcome Outcome
	Why     string
	Places  []Place
}

// A Place is where a goroutine has got to.
type Place struct {
	Goroutine uint64 // as the recording numbers it
	Seq       uint64 // of its next event
	State     State
	Kind      trace.Kind // of what it is about to do, or last did if it is Running
	Site      site.Text
	Done      uint64 // if it is Queued, how many events its object has had
	Stack     string // if it is Running in a stall, its part of runtime.Stack
}

// A State is what a goroutine is doing.
type State string

// The states.
const (
	Absent     State = "absent"     // uninstrumented code has not started it, as it had in the recording
	Running    State = "running"    // between events, perhaps blocked in uninstrumented code
	Operating  State = "operating"  // its turn has come, and its operation has not ended
	Queued     State = "queued"     // its turn on the object has not come
	Sleeping   State = "sleeping"   // it waits for the events recorded before its sleep or timer ended
	Cancelling State = "cancelling" // it would cancel a context, and waits for those derived from it that ended first
	Exiting    State = "exiting"    // it would end the program, and waits for all other events
	Blocked    State = "blocked"    // where it was blocked when the recording ended
	Beyond     State = "beyond"     // at an operation after its last recorded one
)

// String encodes the verdict, a line for it and one for each place.
func (v Verdict) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s %q\n", v.Outcome, v.Why)
	for _, p := range v.Places {
		fmt.Fprintf(&text, "%d %d %s %d %q %d %q\n", p.Goroutine, p.Seq, p.State, p.Kind, p.Site, p.Done, p.Stack)
	}
	return text.String()
}

// Parse is the inverse of [Verdict.String].
func Parse(text string) (v Verdict, err error) {
	first, places, _ := strings.Cut(text, "\n")
	if _, err := fmt.Sscanf(first, "%s %q", &v.Outcome, &v.Why); err != nil {
		return v, fmt.Errorf("malformed verdict %q: %w", first, err)
	}
	for line := range strings.Lines(places) {
		var p Place
		if _, err := fmt.Sscanf(line, "%d %d %s %d %q %d %q\n", &p.Goroutine, &p.Seq, &p.State, &p.Kind, &p.Site, &p.Done, &p.Stack); err != nil {
			return v, fmt.Errorf("malformed verdict %q: %w", line, err)
		}
		v.Places = append(v.Places, p)
	}
	return v, nil
}
