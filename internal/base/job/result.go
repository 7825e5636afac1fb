package job

import (
	"errors"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// A Result is a process's answer to its job.
type Result struct {
	Outcome Outcome
	Why     string
	Places  []Place
	Dump    Dump // if the outcome is Probed
}

// Encode returns the contents of the result's file.
func (r Result) Encode() []byte { return wire.AppendMessage(nil, &r) }

// ParseResult is the inverse of [Result.Encode].
func ParseResult(data []byte) (r Result, err error) {
	err = wire.ParseMessage(data, &r)
	if err == nil && r.Outcome == "" {
		err = errors.New("the program's result has no outcome")
	}
	return r, err
}

// An Outcome is how a job went. A replay that ends with no result ended too early.
type Outcome string

// The outcomes.
const (
	Complete Outcome = "complete" // every event was replayed, and the program goes on to its own end
	Stopped  Outcome = "stopped"  // every event was replayed, and the recording has no end that could be
	Diverged Outcome = "diverged" // Places has the one goroutine
	Stalled  Outcome = "stalled"  // Places has every goroutine that has not ended
	Unusable Outcome = "unusable" // the trace cannot be replayed
	// Unverified says that a restored goroutine was not in the recorded state.
	// Places has it, with the site of its loop if one is to blame.
	Unverified Outcome = "unverified"
	Probed     Outcome = "probed" // the probe has looked at the process, which runs on
	// Unrecorded says that a hermetic replay, which a debugger has let go on from a branch, needs input that the recording lacks.
	// Why is the request, and Places has the one goroutine.
	Unrecorded Outcome = "unrecorded"
)

// A Place is where a goroutine has got to.
type Place struct {
	Goroutine uint64 // as the recording numbers it
	Seq       uint64 // of its next event
	State     replay.State
	Kind      trace.Kind // of what it is about to do, or last did if it is Running
	Site      site.Text
	Done      uint64    // if it is Queued, how many events its object has had
	Stack     string    // if it has diverged, or is Running in a stall, its part of runtime.Stack
	Call      site.Text // if it has diverged in a library, the user's call that led there
	CallFile  string    // the path of that call's file
	// Recorded and Now describe, if it has diverged in an exchange with the system, what it asked then and now. Either may be "".
	// Site is then the user's call that asks now, and RecordedSite the number of the one that did.
	Recorded, Now string
	RecordedSite  uint32
}

// A Dump is what the probe saw.
type Dump struct {
	PID    int
	Asleep bool   // nothing can ever wake a goroutine
	Stacks string // of all goroutines but the probe's
	Native string // the same, as Go would print it without ddgen
}
