package eventlist

import (
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// networkRemark says what an event that --net records carried, after two spaces. It is empty for any other.
func networkRemark(e *history.Event) string {
	switch s := e.Object.Socket(); {
	case e.Kind == trace.NetWrite, e.Kind == trace.NetRead && !e.Has(trace.Closed):
		return "  " + display.Bytes(e.Payload, uint64(max(e.Value, 0)))
	case e.Kind == trace.NetError:
		return "  " + display.Clean(errorText(e))
	case e.Kind == trace.NetLookup:
		return " " + display.Clean(strings.ReplaceAll(string(e.Payload), "\x00", " "))
	case e.Kind == trace.NetClose && e.Value == trace.ShutWrite:
		return "  for writing"
	case e.Kind == trace.NetClose && e.Value == trace.ShutRead:
		return "  for reading"
	case (e.Kind == trace.NetConnect || e.Kind == trace.NetAccept) && s != nil:
		return "  " + display.Clean("local "+s.Local+", remote "+s.Remote)
	}
	return ""
}

func errorText(e *history.Event) string {
	text, _, _ := strings.Cut(string(e.Payload), "\x00")
	return text
}

// appendNetwork adds the JSON fields of an event that --net records.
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
