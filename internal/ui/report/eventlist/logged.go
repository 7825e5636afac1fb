package eventlist

import (
	"strconv"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/history"
)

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

func (t *textLines) appendLogged(line []byte, e *history.Event) []byte {
	switch e.Logging {
	case history.Logged:
		return append(append(line, "  = "...), captured.Logged(e).Short(t.names)...)
	case history.Withheld:
		return append(line, "  value withheld"...)
	}
	return line
}
