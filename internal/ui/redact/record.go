package redact

import (
	"encoding/json"

	"github.com/ddgen/ddgen/logging/trace"
)

// unknownNote is a kind of note that no reader knows, and so all pass over.
const unknownNote trace.Kind = 249

// present stands for a payload of which readers need only know that there is one.
var present = []byte{1}

// Record leaves the record's place in the history, and its value and payload only if those are no data.
func (*redactor) Record(r *trace.Record) {
	*r = trace.Record{
		Kind: r.Kind, Flags: r.Flags, Site: r.Site, Goroutine: r.Goroutine, Seq: r.Seq, Lamport: r.Lamport,
		Color: r.Color, Era: r.Era, Epoch: r.Epoch, Time: r.Time, Object: r.Object, Order: r.Order, Cause: r.Cause, Waits: r.Waits,
		Value: keptValue(r), Payload: keptPayload(r),
	}
	if r.Kind == trace.Message { // with no value, it would say that the message could not be logged
		r.Kind = unknownNote
	}
}

func keptValue(r *trace.Record) int64 {
	switch r.Kind {
	case trace.Start, trace.Go, trace.Parent, trace.Declare, trace.Expiry, trace.Snapshot, trace.Checkpoint:
		return r.Value // a number that Go or ddgen gave to something
	case trace.Send, trace.Recv, trace.Busy, trace.Once, trace.Cancel, trace.Err, trace.NetClose, trace.Return, trace.TestEnd, trace.Quit:
		return r.Value // which way the operation went
	case trace.Add, trace.Done, trace.Len, trace.Range, trace.NetRead, trace.NetWrite, trace.NetWritten, trace.NetError:
		return r.Value // a count
	case trace.PipeRead, trace.PipeWrite, trace.Awaited:
		return r.Value // a count of bytes
	case trace.PipeClose, trace.Exposed, trace.OSSignal, trace.Fault:
		return r.Value // which one
	case trace.Sleep, trace.Arm, trace.Block, trace.Context, trace.AwaitRead, trace.AwaitWrite:
		return r.Value // a duration
	}
	return 0
}

func keptPayload(r *trace.Record) []byte {
	if len(r.Payload) == 0 {
		return nil
	}
	switch r.Kind {
	case trace.Start, trace.Vector: // the name of a test or a function, and a clock
		return r.Payload
	case trace.Default, trace.Err, trace.Callers: // the numbers of objects and sites
		return r.Payload
	case trace.Awaited, trace.PipeRead: // how a wait or a read went
		return r.Payload
	case trace.Arm, trace.Stop, trace.Context:
		return present
	case trace.Snapshot:
		return snapshotPayload(r.Payload)
	}
	return nil
}

// A snapshot has the fields of a Snapshot note that say where its cut lies, and none of the state there.
type snapshot struct {
	Algorithm, Trigger             string
	Number, Regions, Pause         int64
	Control                        map[string]int
	Halted, Terminated, Deadlocked bool
	Goroutines                     []struct {
		Number, Cut, Site uint64
		Blocked           bool
	}
	Transit []struct {
		Goroutine, Seq, Object uint64
		Value                  leftOutValue
	}
}

// A leftOutValue reads nothing, and is written as a value that is only described.
type leftOutValue struct{}

func (*leftOutValue) UnmarshalJSON([]byte) error { return nil }

func (leftOutValue) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]string{"$text": leftOut})
}

// snapshotPayload returns nil for a damaged note, which its reader then reports.
func snapshotPayload(payload []byte) []byte {
	var s snapshot
	if json.Unmarshal(payload, &s) != nil {
		return nil
	}
	kept, _ := json.Marshal(s) // each of its types can be encoded
	return kept
}
