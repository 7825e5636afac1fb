// Package snapshotreport prints snapshots: as JSON, as a list, in full, and as the difference between two.
package snapshotreport

import (
	"maps"
	"slices"
	"strconv"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/analysis/snapshots"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// A jsonLine is built by appending, since values keep the order of their fields.
type jsonLine struct{ text []byte }

// JSON returns a snapshot as one object on one line.
func JSON(s *snapshots.Snapshot) []byte {
	j := new(jsonLine)
	j.raw("{").key("number").number(int64(s.Number)).key("process").quote(s.Process.ID)
	j.key("algorithm").quote(s.Algorithm).key("trigger").quote(s.Trigger)
	j.key("control_messages").number(int64(s.ControlMessages())).key("control").raw("{")
	for _, kind := range slices.Sorted(maps.Keys(s.Control)) {
		j.key(kind).number(int64(s.Control[kind]))
	}
	j.raw("}").key("regions").number(int64(s.Regions)).key("pause").number(int64(s.Pause))
	j.key("halted").raw(strconv.FormatBool(s.Halted)).key("terminated").raw(strconv.FormatBool(s.Terminated))
	j.key("deadlocked").raw(strconv.FormatBool(s.Deadlocked)).key("cut").raw("{")
	for g, cut := range s.Cuts() {
		if cut > 0 {
			j.key(g.ID()).number(int64(cut))
		}
	}
	j.raw("}")
	array(j.key("goroutines"), s.Goroutines, j.goroutine)
	array(j.key("in_transit"), s.Transit, j.message)
	j.unread(s.Unread)
	j.strings("problems", s.Problems)
	return j.raw("}\n").text
}

func (j *jsonLine) goroutine(g *snapshots.Goroutine) {
	j.raw("{").key("id").quote(g.ID()).key("func").quote(g.Function())
	j.key("pos").quote(history.Position(g.At)).key("state").quote(string(g.State))
	if g.State == snapshots.Blocked {
		array(j.key("waits"), g.Waits, func(want history.Want) {
			j.raw("{").key("kind").quote(want.Kind.String()).position(want.Site).object(want.Object).raw("}")
		})
	}
	if g.At.Library && g.At.HasUserFrame() && g.State != snapshots.Starting {
		j.key("callee").quote(g.At.Callee)
	}
	j.key("vars").value(g.Vars)
	if g.Earlier != nil {
		j.key("earlier").raw("{").position(g.EarlierAt).key("vars").value(g.Earlier)
		j.raw("}")
	}
	j.unread(g.Unread)
	j.strings("replay_differs", g.Differs)
	j.raw("}")
}

func (j *jsonLine) message(m *snapshots.Message) {
	j.raw("{")
	if m.From.Exists() {
		j.key("from").quote(m.From.ID()).position(m.From.Site)
	} else {
		j.key("foreign").raw("true")
	}
	j.object(m.Object).key("value").value(m.Value)
	j.raw("}")
}

func (j *jsonLine) unread(why string) {
	if why != "" {
		j.key("unread").quote(why)
	}
}

func (j *jsonLine) position(site *trace.Site) *jsonLine {
	if site.File != "" {
		j.key("pos").quote(history.Position(site))
	}
	return j
}

func (j *jsonLine) object(o history.Object) *jsonLine {
	if o.Exists() {
		j.key("object").quote(o.ID()).key("name").quote(o.Name())
	}
	return j
}

func (j *jsonLine) value(v *captured.Value) { j.text = v.AppendJSON(j.text) }

func array[T any](j *jsonLine, items []T, write func(T)) {
	j.raw("[")
	for i, item := range items {
		if i > 0 {
			j.raw(",")
		}
		write(item)
	}
	j.raw("]")
}

// strings writes a field only if it has any.
func (j *jsonLine) strings(key string, texts []string) {
	if len(texts) > 0 {
		array(j.key(key), texts, func(text string) { j.quote(text) })
	}
}

func (j *jsonLine) key(name string) *jsonLine {
	if j.text[len(j.text)-1] != '{' {
		j.raw(",")
	}
	return j.quote(name).raw(":")
}

func (j *jsonLine) quote(text string) *jsonLine {
	j.text = display.AppendJSONString(j.text, text)
	return j
}

func (j *jsonLine) number(n int64) *jsonLine {
	j.text = strconv.AppendInt(j.text, n, 10)
	return j
}

func (j *jsonLine) raw(text string) *jsonLine {
	j.text = append(j.text, text...)
	return j
}
