package snapshotreport

import (
	"github.com/ddgen/ddgen/internal/analysis/snapshots"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
)

// LoggedJSON returns the logged value that e received, as a snapshot would give it, or nil if that cannot be read.
func LoggedJSON(e *history.Event) []byte {
	var j jsonLine
	if v := loggedValue(e); v != nil {
		j.value(v)
	}
	return j.text
}

// LoggedText is [LoggedJSON] for people. A long value is cut short.
func LoggedText(names *display.Names, e *history.Event) string {
	if v := loggedValue(e); v != nil {
		return (&Page{names: names}).short(v)
	}
	return "<unreadable>"
}

func loggedValue(e *history.Event) *snapshots.Value {
	text, channel, err := e.LoggedValue()
	if err != nil {
		return nil
	}
	v, err := snapshots.ParseValue(text, channel)
	if err != nil {
		return nil
	}
	return v
}
