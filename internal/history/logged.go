package history

import (
	"encoding/json"

	"github.com/ddgen/ddgen/logging/trace"
)

// A Logging says what the logging policy did with the message that an event received.
type Logging uint8

// The outcomes.
const (
	Unlogged Logging = iota // the policy passed over it, or the event received none
	Logged                  // the trace holds its value
	Withheld                // the policy picked it, but it was not flat or values were not to be kept
)

// A loggedMessage is a Message note that awaits its receive.
type loggedMessage struct {
	logging Logging
	note    trace.Record
}

func (own *progress) noteMessage(r *trace.Record) {
	if own.message == nil {
		own.message = new(loggedMessage)
	}
	m := own.message
	m.logging, m.note = Logged, trace.Record{Kind: r.Kind, Seq: r.Seq, Value: r.Value, Payload: append(m.note.Payload[:0], r.Payload...)}
	if r.Value == 0 {
		m.logging = Withheld
	}
}

// deliverMessage gives e the note that came before it, if one did.
func (own *progress) deliverMessage(e *Event) {
	if m := own.message; m != nil && m.note.Seq == e.Seq && e.IsDelivery() {
		e.Logging, e.message = m.logging, &m.note
	}
}

// LoggedValue returns the message of an event that is [Logged], in the JSON of a
// snapshot's values, and a function that finds the channels in it by their numbers.
func (e *Event) LoggedValue() (value json.RawMessage, channel func(uint64) Object, err error) {
	if e.Logging != Logged {
		return nil, nil, nil
	}
	p := e.Goroutine.Process
	value, err = p.Trace.AppendMessage(nil, e.message)
	return value, p.object, err
}
