package snapshotreport

import (
	"slices"
	"strconv"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/analysis/snapshots"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
)

// diff prints what changed from one snapshot of a process to a later one.
func (p *page) diff(from, to *snapshots.Snapshot) {
	p.Printf("from snapshot %d to %d of %s: %s\n", from.Number, to.Number, to.Process.ID, display.Count(to.Events-from.Events, "event"))
	p.problems(from)
	p.problems(to)
	before := map[*history.Goroutine]*snapshots.Goroutine{}
	earlier, later := usersIn(from), usersIn(to)
	for _, g := range earlier {
		before[g.Goroutine] = g
	}
	var started []*snapshots.Goroutine
	var changed []change
	for _, g := range later {
		if was := before[g.Goroutine]; was == nil {
			started = append(started, g)
		} else if lines := p.changes(was, g); len(lines) > 0 {
			changed = append(changed, change{g, lines})
		}
		delete(before, g.Goroutine)
	}
	ended := slices.DeleteFunc(earlier, func(g *snapshots.Goroutine) bool { return before[g.Goroutine] == nil })
	p.changed(changed)
	p.listByFunction("started", started)
	p.listByFunction("ended", ended)
	if passing := p.began(to) - p.began(from) - len(started); passing > 0 {
		p.Printf("\n%s started and ended in between\n", display.Count(passing, "goroutine"))
	}
	if same := len(later) - len(started) - len(changed); same > 0 {
		p.Printf("\nno change seen in %s\n", display.Count(same, "goroutine"))
	}
	p.transitChanges(from.Transit, to.Transit)
	p.finish()
}

// usersIn adds to the goroutines of s those that are folded only for now, as a server's is between two requests.
func usersIn(s *snapshots.Snapshot) []*snapshots.Goroutine {
	return append(slices.DeleteFunc(slices.Clone(s.Folded), (*snapshots.Goroutine).IsLibrary), s.Goroutines...)
}

func (p *page) began(s *snapshots.Snapshot) (count int) {
	for g := range s.Cuts() {
		if p.unfold || !g.IsLibrary() {
			count++
		}
	}
	return count
}

type change struct {
	*snapshots.Goroutine
	lines []string
}

func (p *page) changed(changes []change) {
	for _, group := range display.Fold(changes, change.Function) {
		rows(p, "\n", group, func(c change) {
			p.Printf("\n%s %s\n", p.Names.Goroutine(c.Goroutine.Goroutine), p.place(c.Goroutine))
			rows(p, "    ", c.lines, func(line string) { p.Printf("    %s\n", line) })
		})
	}
}

func (p *page) changes(was, is *snapshots.Goroutine) (lines []string) {
	if p.foldsPlaceOf(was) && p.foldsPlaceOf(is) {
		return nil
	}
	if p.place(was) != p.place(is) {
		lines = append(lines, "moved: was "+p.place(was))
	}
	if waits := p.waits(is); !slices.Equal(p.waits(was), waits) && waits != nil {
		lines = append(lines, "now "+waits[0])
	} else if waits == nil && was.State == snapshots.Blocked && lines == nil {
		lines = append(lines, "no longer waits")
	}
	switch {
	case was.Vars != nil && is.Vars != nil:
		lines = append(lines, p.differences("", was.Vars, is.Vars)...)
	case was.Earlier != nil && is.Earlier != nil && is.At.HasUserFrame() && was.At.HasUserFrame():
		lines = append(lines, p.differences("", was.Earlier, is.Earlier)...)
	case was.Vars != nil || is.Vars != nil:
		lines = append(lines, "its variables are known in only one of the two")
	}
	return append(lines, slices.Compact(append(caveats(was), caveats(is)...))...)
}

// differences returns a line for each smallest part in which two values differ. Either may be nil, for one that is absent.
func (p *page) differences(path string, was, is *captured.Value) (lines []string) {
	switch {
	case was == nil:
		return []string{path + ": new, " + p.value(is)}
	case is == nil:
		return []string{path + ": gone, was " + p.value(was)}
	case was.Kind == captured.Record && is.Kind == captured.Record:
		return p.fieldDifferences(path, was, is)
	case was.Kind == captured.List && is.Kind == captured.List && len(was.Items) == len(is.Items):
		for i := range is.Items {
			lines = append(lines, p.differences(path+"["+strconv.Itoa(i)+"]", was.Items[i], is.Items[i])...)
		}
		return lines
	case was.Equal(is) && is.HasUnread():
		return []string{path + ": not read, so it may have changed"}
	case was.Equal(is):
		return nil
	}
	return []string{path + ": " + p.value(was) + " → " + p.value(is)}
}

func (p *page) fieldDifferences(path string, was, is *captured.Value) (lines []string) {
	within := func(name string) string {
		switch shown := captured.FormatKey(name); {
		case path == "":
			return shown
		case shown == name && (name[0] < '-' || name[0] > '9'):
			return path + "." + shown
		default:
			return path + "[" + shown + "]"
		}
	}
	earlier := map[string]*captured.Value{}
	for i, name := range was.Keys {
		earlier[name] = was.Items[i]
	}
	for i, name := range is.Keys {
		lines = append(lines, p.differences(within(name), earlier[name], is.Items[i])...)
		delete(earlier, name)
	}
	for _, name := range was.Keys {
		if earlier[name] != nil && path != "" { // a variable goes once the goroutine has no more use for it
			lines = append(lines, p.differences(within(name), earlier[name], nil)...)
		}
	}
	return lines
}

// listByFunction names goroutines by function.
func (p *page) listByFunction(heading string, goroutines []*snapshots.Goroutine) {
	if len(goroutines) > 0 {
		p.Printf("\n%s\n", heading)
	}
	rows(p, "  ", display.Fold(goroutines, (*snapshots.Goroutine).Function), func(group []*snapshots.Goroutine) {
		p.Printf("  %s (%s)\n", p.Names.Function(group[0].Goroutine), p.ids(group))
	})
}

func (p *page) transitChanges(was, is []*snapshots.Message) {
	without := func(messages, others []*snapshots.Message) []*snapshots.Message {
		sends := map[history.Ref]bool{}
		for _, m := range others {
			sends[m.From] = m.From.Exists()
		}
		return slices.DeleteFunc(slices.Clone(messages), func(m *snapshots.Message) bool { return sends[m.From] })
	}
	arrived := without(is, was)
	p.messages("no longer in transit on", without(was, is))
	p.messages("newly in transit on", arrived)
	if staying := len(is) - len(arrived); staying > 0 {
		p.Printf("\n%s in transit in both\n", display.Count(staying, "message"))
	}
}
