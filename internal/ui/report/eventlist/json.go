package eventlist

import (
	"strconv"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// jsonLines builds its lines by appending: a run may have a hundred million, and ids need no escapes.
type jsonLines struct {
	run       *history.Run
	positions map[*trace.Site][]byte
	names     map[string][]byte
}

// JSON returns the format of `ddgen events --json`. It has vectors if the events do.
func JSON(run *history.Run) Format {
	return (&jsonLines{run, map[*trace.Site][]byte{}, map[string][]byte{}}).appendEvent
}

func (j *jsonLines) appendEvent(line []byte, e *history.Event) []byte {
	line = e.AppendID(append(line, `{"id":"`...))
	line = append(append(line, `","process":"`...), e.Goroutine.Process.ID...)
	line = append(append(line, `","goroutine":"`...), e.Goroutine.ID()...)
	line = strconv.AppendUint(append(line, `","seq":`...), e.Seq, 10)
	line = append(append(append(line, `,"kind":"`...), e.Kind.String()...), '"')
	if e.Kind == trace.Load || e.Kind == trace.Store {
		line = append(append(append(line, `,"action":"`...), e.Action()...), '"')
	}
	line = append(append(line, `,"func":`...), j.name(e.Function())...)
	if e.Site.File != "" {
		line = append(append(line, `,"pos":`...), j.position(e.Site)...)
	}
	line = j.appendLibrary(line, e)
	if e.Object.Exists() {
		line = e.Object.AppendID(append(line, `,"object":"`...))
		line = append(append(line, `","name":`...), j.name(e.Object.Name())...)
	}
	if e.Kind == trace.Mark {
		line = append(append(line, `,"name":`...), j.name(e.Site.Name)...)
		line = append(append(line, `,"values":`...), display.MarkValues(e.Payload)...)
	}
	line = strconv.AppendUint(append(line, `,"lamport":`...), uint64(e.Lamport), 10)
	line = strconv.AppendUint(append(line, `,"color":`...), e.Color, 10)
	if e.Time != 0 {
		line = strconv.AppendInt(append(line, `,"time":`...), int64(e.Time), 10)
	}
	line = appendNetwork(line, e)
	line = appendLogged(appendFlags(appendEdges(line, e), e), e)
	if e.HasVector() {
		line = j.appendVector(append(line, `,"vector":`...), e.Vector())
	}
	if live, ok := e.LiveVector(); ok {
		line = j.appendVector(append(line, `,"live_vector":`...), live)
	}
	if e.Differs() {
		line = append(line, `,"vector_differs":true`...)
	}
	return append(line, '}')
}

// appendLibrary adds the fields of an event whose site is in a library.
func (j *jsonLines) appendLibrary(line []byte, e *history.Event) []byte {
	if !e.Site.Library {
		return line
	}
	line = append(append(line, `,"library_pos":`...), j.position(e.Site.Actual())...)
	if e.Site.Callee != "" {
		line = append(append(line, `,"callee":`...), j.name(e.Site.Callee)...)
	}
	if e.Site.Background {
		line = append(line, `,"background":true`...)
	}
	if e.Folded {
		line = append(line, `,"folded":true`...)
	}
	if e.Call != nil {
		line = strconv.AppendUint(append(line, `,"call_events":`...), e.Call.Events, 10)
	}
	return line
}

func appendEdges(line []byte, e *history.Event) []byte {
	if e.From.Exists() {
		line = append(e.From.AppendID(append(line, `,"from":"`...)), '"')
	}
	line = appendRefs(appendRefs(line, `,"after":[`, e.After), `,"through":[`, e.Through)
	line = appendRefs(line, `,"via":[`, e.Via)
	if e.Child != nil {
		line = append(append(append(line, `,"child":"`...), e.Child.ID()...), '"')
	}
	return line
}

func appendRefs(line []byte, opening string, refs []history.Ref) []byte {
	if len(refs) == 0 {
		return line
	}
	line = append(line, opening...)
	for _, ref := range refs {
		line = append(ref.AppendID(append(line, '"')), `",`...)
	}
	line[len(line)-1] = ']'
	return line
}

func appendFlags(line []byte, e *history.Event) []byte {
	flag := func(field string, set bool) {
		if set {
			line = append(line, field...)
		}
	}
	flag(`,"foreign":true`, e.Has(trace.Foreign))
	flag(`,"unsure":true`, e.IsUnsure())
	flag(`,"lost":true`, e.Lost)
	flag(`,"closed":true`, e.Has(trace.Closed))
	if fault := e.Fault(); fault.Kind() != 0 {
		flag(`,"fault":"`+fault.String()+`"`, true)
	}
	flag(`,"panicked":true`, e.Has(trace.Panicked))
	return line
}

// appendNetwork adds the JSON fields of an event of the network.
func appendNetwork(line []byte, e *history.Event) []byte {
	field := func(name, value string) {
		line = append(append(line, `,"`+name+`":`...), display.JSONString(value)...)
	}
	switch e.Kind {
	case trace.NetRead, trace.NetWrite:
		line = strconv.AppendInt(append(line, `,"bytes":`...), e.Value, 10)
	case trace.NetError:
		field("error", errorText(e))
	case trace.NetListen, trace.NetConnect, trace.NetAccept:
		if s := e.Object.Socket(); s != nil {
			field("local", s.Local)
			if s.Remote != "" {
				field("remote", s.Remote)
			}
		}
	}
	return line
}

// appendLogged adds the JSON fields for an event's epoch and its logged message.
func appendLogged(line []byte, e *history.Event) []byte {
	if e.Epoch != 0 {
		line = strconv.AppendUint(append(line, `,"epoch":`...), e.Epoch, 10)
	}
	switch e.Logging {
	case history.Logged:
		line = append(line, `,"logged":true`...)
		if value := captured.Logged(e); value != nil {
			line = value.AppendJSON(append(line, `,"value":`...))
		}
	case history.Withheld:
		line = append(line, `,"withheld":true`...)
	}
	return line
}

func (j *jsonLines) appendVector(line []byte, vector clock.Vector) []byte {
	line = append(line, '{')
	for index, count := range vector.All() {
		line = append(append(line, '"'), j.run.Goroutines[index].ID()...)
		line = append(strconv.AppendUint(append(line, `":`...), count, 10), ',')
	}
	line[len(line)-1] = '}'
	return line
}

func (j *jsonLines) position(site *trace.Site) []byte {
	quoted, known := j.positions[site]
	if !known {
		quoted = j.name(history.Position(site))
		j.positions[site] = quoted
	}
	return quoted
}

func (j *jsonLines) name(name string) []byte {
	quoted, known := j.names[name]
	if !known {
		quoted = display.JSONString(name)
		j.names[name] = quoted
	}
	return quoted
}
