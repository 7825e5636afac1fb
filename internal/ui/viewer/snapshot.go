package viewer

import (
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/analysis/snapshots"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/readout"
)

// fillSnapshot describes the state at a snapshot. It has the values that earlier replays have read, and runs none.
func (v *Viewer) fillSnapshot(s *card, c *cut) error {
	series := v.series[slices.IndexFunc(v.series, func(series *snapshots.Series) bool { return series.Process == v.run.Processes[c.Process] })]
	kept := readout.OpenSnapshots(v.run, series, v.options.Consent)
	defer kept.Close()
	for snapshot, err := range series.Snapshots(uint64(c.Level)) {
		if err != nil {
			return err
		}
		if err := kept.Fill(snapshot); err != nil {
			return err
		}
		v.describeSnapshot(s, snapshot)
	}
	return nil
}

func (v *Viewer) describeSnapshot(s *card, snapshot *snapshots.Snapshot) {
	s.fact("Algorithm", display.Clean(snapshot.Algorithm)+", "+display.Count(snapshot.ControlMessages(), "control message"))
	s.fact("Before it", display.Count(snapshot.Events, "event"))
	s.fact("Alive", display.Count(len(snapshot.Goroutines), "goroutine"))
	s.fact("In transit", display.Count(len(snapshot.Transit), "message"))
	for _, problem := range snapshot.Problems[:min(len(snapshot.Problems), maxEntries)] {
		s.Doubts = append(s.Doubts, "this snapshot is wrong: "+display.Clean(problem))
	}
	if snapshot.HasUnread() {
		s.Doubts = append(s.Doubts, "only a replay can read some values; they show here once 'ddgen snapshots --number' has read them")
	}
	addListing(&s.Lists, "In transit", snapshot.Transit, func(m *snapshots.Message) entry {
		e := entry{Label: "from uninstrumented code"}
		if m.From.Exists() {
			e = entry{Label: "from " + v.names.GoroutineAt(m.From.Goroutine, m.From.Seq), Pos: v.names.Position(m.From.Site), Event: v.eventID(m.From.Goroutine, m.From.Seq)}
		}
		if m.Value != nil && m.Object.Exists() {
			e.Values = [][2]string{{v.names.Object(m.Object), valueText(v.names, m.Value)}}
		}
		return e
	})
	addListing(&s.Lists, "Goroutines", snapshot.Goroutines, func(g *snapshots.Goroutine) entry {
		e := entry{Label: v.names.Goroutine(g.Goroutine) + ", " + string(g.State), Pos: v.names.Position(g.At), Values: variablesOf(v.names, g.Vars)}
		e.Event = v.eventID(g.Goroutine, g.Cut)
		if e.Event == "" || g.State == snapshots.Running {
			e.Event = v.eventID(g.Goroutine, g.Cut-1)
		}
		return e
	})
}

func valueText(names *display.Names, value *captured.Value) string {
	return display.Clip(value.Format(names), maxText)
}

// variablesOf returns the names and values in a record, which may be nil.
func variablesOf(names *display.Names, record *captured.Value) (variables [][2]string) {
	if record == nil || record.Kind != captured.Record {
		return nil
	}
	for i, name := range record.Keys {
		variables = append(variables, [2]string{display.Clip(name, maxText), valueText(names, record.Items[i])})
	}
	return variables
}
