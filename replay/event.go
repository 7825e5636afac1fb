package replay

import (
	"fmt"

	"github.com/ddgen/ddgen/logging/trace"
)

// turn returns how many events its object must have had before the recorded event r may begin.
// A receive that directly follows its send begins with it, since they may have to meet.
//
//go:norace
func turn(r *trace.Record) uint64 {
	if r.Kind == trace.Recv && r.Flags&trace.Closed == 0 && r.Cause == (trace.Ref{Object: r.Object, Order: r.Order - 1}) && r.Order > 1 {
		return r.Order - 2
	}
	return r.Order - 1
}

// WaitsForTime reports whether r happened because time had passed. In a replay
// it happens instead when the events of all earlier eras have.
func WaitsForTime(r *trace.Record) bool {
	switch r.Kind {
	case trace.Sleep, trace.OSSignal:
		return true
	case trace.Recv:
		return len(r.Payload) > 0 || r.Flags&trace.Expired != 0
	case trace.Start:
		return r.Object != 0 && len(r.Payload) == 0
	}
	return r.Flags&trace.Expired != 0 || IsNetworkInput(r.Kind)
}

// IsNetworkInput reports whether an event of that kind brings something from the network.
// Each begins an era, so that a replay serves them in the order in which they came.
func IsNetworkInput(kind trace.Kind) bool {
	return kind == trace.NetConnect || kind == trace.NetAccept || kind == trace.NetRead || kind == trace.NetError || kind == trace.NetLookup
}

// endsContext reports whether r is a call of a cancel function that found its context alive.
//
//go:norace
func endsContext(r *trace.Record) bool { return r.Kind == trace.Cancel && r.Value == 1 }

// BornDead reports whether the Context event r made a context that a known cause had already ended.
func BornDead(r *trace.Record) bool { return r.Flags&trace.Expired != 0 || r.Cause.Order > 1 }

// MakesChannel reports whether an event may make a channel.
func MakesChannel(r *trace.Record) bool {
	return r.Kind == trace.Make || r.Kind == trace.Arm && r.Order == 1
}

// canBecome reports whether an operation that sets out to be one kind of event can end as the other.
func canBecome(begun, ended trace.Kind) bool {
	return begun == ended || ended == trace.Busy && (begun == trace.Lock || begun == trace.RLock) ||
		begun == trace.Store && ended == trace.Load || begun.IsNetwork() && ended == trace.NetError
}

// difference says how an event differs from the recorded one that it was meant
// to repeat, or returns "". exact says that its object is a channel with the same messages in every run.
//
//go:norace
func difference(recorded, got *trace.Record, exact bool) string {
	const outcome = trace.Closed | trace.Panicked | trace.Expired
	switch changed := (recorded.Flags ^ got.Flags) & outcome; {
	case recorded.Kind != got.Kind:
		return fmt.Sprintf("it ended as %q then, and as %q now", recorded.Kind, got.Kind)
	case changed&trace.Panicked != 0:
		return either(got.Flags&trace.Panicked != 0, "it panics now, and did not then", "it panicked then, and does not now")
	case changed&trace.Closed != 0:
		return either(got.Flags&trace.Closed != 0, "it got a value then, and finds the channel closed now", "it found the channel closed then, and gets a value now")
	case recorded.Kind == trace.Context: // whether it has ended matters only once the program asks
	case changed != 0 && (recorded.Flags|got.Flags)&trace.Foreign == 0:
		return either(got.Flags&trace.Expired != 0, "the context was cancelled then, and has expired now", "the context had expired then, and is cancelled now")
	}
	switch recorded.Kind {
	case trace.Recv:
		sure := (recorded.Flags|got.Flags)&(trace.Unsure|trace.Closed) == 0
		if exact && sure && recorded.Cause.Order != got.Cause.Order {
			return "it receives another message than it did"
		}
	case trace.TestEnd:
		if recorded.Value != got.Value {
			return either(got.Value != 0, "the test passed then, and fails now", "the test failed then, and passes now")
		}
	case trace.Load, trace.Store, trace.Add, trace.Done, trace.Once, trace.Range, trace.Err, trace.Quit:
		if recorded.Value != got.Value {
			return fmt.Sprintf("its %s was %d, and is now %d", valueNames[recorded.Kind], recorded.Value, got.Value)
		}
	}
	return ""
}

var valueNames = [256]string{
	trace.Load: "result", trace.Store: "result", trace.Add: "delta", trace.Done: "delta", trace.Once: "count of calls made",
	trace.Range: "map's length", trace.Err: "count of errors", trace.Quit: "exit status",
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
