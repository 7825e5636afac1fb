package snapshotreport

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/analysis/snapshots"
	"github.com/ddgen/ddgen/internal/analysis/source"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

const (
	maxRows   = 10  // of a list within a snapshot
	maxSource = 100 // characters
)

// A page prints snapshots for people.
type page struct {
	*display.Page
	unfold    bool
	shortened bool // a value or a list was cut short
}

// finish ends the text of a snapshot or of a difference.
func (p *page) finish() {
	if p.shortened {
		p.Printf("\nshortened; --all prints everything\n")
	}
}

// value returns one of the program's values on one line, cut short unless the page shows all.
func (p *page) value(v *captured.Value) string {
	text := v.Format(p.Names)
	if p.All || utf8.RuneCountInString(text) <= captured.ShortWidth {
		return text
	}
	p.shortened = true
	return display.Clip(text, captured.ShortWidth)
}

// rows is [display.Rows], but leaves it to finish to mention --all.
func rows[T any](p *page, indent string, items []T, row func(T)) {
	shown := p.Shown(len(items), maxRows)
	for _, item := range items[:shown] {
		row(item)
	}
	if shown < len(items) {
		p.Printf("%sand %s more\n", indent, display.Number(len(items)-shown))
		p.shortened = true
	}
}

const columns = "%8s  %-18s  %-8s  %11s  %10s  %10s  %8s  %8s  %s"

// Row returns a snapshot's line in a list.
func Row(s *snapshots.Snapshot) []byte {
	return row(fmt.Sprint(s.Number), display.Clean(s.Algorithm), display.Clean(s.Trigger), display.Number(s.Events), display.Number(len(s.Goroutines)),
		display.Number(len(s.Transit)), display.Number(s.ControlMessages()), pause(s), strings.Join(properties(s), ", "))
}

func row(cells ...any) []byte {
	return append(bytes.TrimRight(fmt.Appendf(nil, columns, cells...), " "), '\n')
}

func pause(s *snapshots.Snapshot) string {
	if s.Pause > 10*time.Millisecond {
		return s.Pause.Round(time.Millisecond).String()
	}
	return s.Pause.Round(time.Microsecond).String()
}

func properties(s *snapshots.Snapshot) (words []string) {
	add := func(word string, holds bool) {
		if holds {
			words = append(words, word)
		}
	}
	subject := ""
	if s.Trigger != snapshots.ByMessages { // the goroutine that asked is not counted, and may yet change that
		subject = "others "
	}
	add("halted", s.Halted)
	add(subject+"terminated", s.Terminated)
	add(subject+"deadlocked", s.Deadlocked)
	add("WRONG", len(s.Problems) > 0)
	return words
}

// full prints a snapshot with its goroutines, alike ones folded, and its messages.
func (p *page) full(s *snapshots.Snapshot) {
	p.Printf("snapshot %d of %s, after %s: %s, %s in transit\n", s.Number, s.Process.ID, display.Count(s.Events, "event"),
		display.Count(len(s.Goroutines), "goroutine"), display.Count(len(s.Transit), "message"))
	p.protocol(s)
	p.problems(s)
	type groupKey struct {
		function string
		at       trace.Site
	}
	keyOf := func(g *snapshots.Goroutine) groupKey {
		if g.At.Library && !p.unfold { // all that is in one call is at one place
			return groupKey{g.Function(), trace.Site{File: g.At.File, Line: g.At.Line, Callee: g.At.Callee}}
		}
		return groupKey{g.Function(), *g.At}
	}
	files := source.FilesOf(s.Process)
	for _, group := range display.Fold(s.Goroutines, keyOf) {
		p.group(group, files)
	}
	p.messages("in transit on", s.Transit)
	if len(s.Folded) > 0 {
		p.Printf("\n%s in libraries; --unfold shows them\n", display.Count(len(s.Folded), "more goroutine"))
	}
	p.finish()
}

func (p *page) protocol(s *snapshots.Snapshot) {
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(s.Control)) {
		kinds = append(kinds, display.Number(s.Control[kind])+" "+display.Clean(kind))
	}
	p.Printf("  %s, triggered by %s, took %s and %s", display.Clean(s.Algorithm), display.Clean(s.Trigger), pause(s), display.Count(s.ControlMessages(), "control message"))
	if len(kinds) > 0 {
		p.Printf(" (%s)", strings.Join(kinds, ", "))
	}
	if s.Regions > 1 {
		p.Printf(" in %d regions", s.Regions)
	}
	p.Printf("\n")
	if len(properties(s)) > 0 {
		p.Printf("  %s\n", strings.Join(properties(s), ", "))
	}
}

// problems prints what a reader must know before trusting a snapshot.
func (p *page) problems(s *snapshots.Snapshot) {
	rows(p, "  ", s.Problems, func(problem string) { p.Printf("  snapshot %d is WRONG: %s\n", s.Number, problem) })
	if s.Unread != "" {
		p.Printf("  snapshot %d has values that were not read: %s\n", s.Number, display.Clean(s.Unread))
	}
}

var prepositions = map[snapshots.State]string{
	snapshots.Starting: "about to start from", snapshots.Ready: "at", snapshots.Blocked: "at", snapshots.Running: "last seen at",
}

func (p *page) place(g *snapshots.Goroutine) string {
	if g.At.File == "" {
		return "running"
	}
	if p.foldsPlaceOf(g) {
		return "in a library"
	}
	if !g.At.HasUserFrame() {
		return prepositions[g.State] + " " + p.Names.Inner(g.At)
	}
	return prepositions[g.State] + " " + p.Names.Position(g.At)
}

// group prints goroutines of one function and position: first what all have in common, and then the rest of each.
func (p *page) group(goroutines []*snapshots.Goroutine, files *source.Files) {
	first := goroutines[0]
	who := p.Names.Goroutine(first.Goroutine)
	if len(goroutines) > 1 {
		who = display.Times(p.Names.Function(first.Goroutine), len(goroutines))
	}
	line := first.At.Actual().Source
	if first.At.HasUserFrame() {
		line = files.Line(first.At)
	}
	p.Printf("\n%s\n", strings.TrimSpace(who+" "+p.place(first)+"  "+display.Clip(line, maxSource)))
	facts, holders := map[*snapshots.Goroutine][]fact{}, map[string]int{}
	for _, g := range goroutines {
		facts[g] = p.facts(g)
		for _, f := range facts[g] {
			holders[f.whole]++
		}
	}
	common := func(f fact) bool { return holders[f.whole] == len(goroutines) }
	for _, f := range facts[first] {
		if common(f) {
			p.Printf("    %s\n", f.shown)
		}
	}
	if len(goroutines) == 1 {
		return
	}
	for _, g := range goroutines {
		facts[g] = slices.DeleteFunc(facts[g], common)
	}
	alike := display.Fold(goroutines, func(g *snapshots.Goroutine) string { return fmt.Sprint(facts[g]) })
	rows(p, "  ", alike, func(same []*snapshots.Goroutine) {
		var own []string
		for _, f := range facts[same[0]] {
			own = append(own, f.shown)
		}
		p.Printf("  %s\n", strings.TrimSpace(p.ids(same)+"  "+strings.Join(own, "; ")))
	})
}

func (p *page) ids(goroutines []*snapshots.Goroutine) string {
	const few = 3
	p.shortened = p.shortened || p.Shown(len(goroutines), few) < len(goroutines)
	return display.Some(p.Page, goroutines, few, func(g *snapshots.Goroutine) string { return p.Names.ID(g.Process, g.ID()) })
}

// A fact is a line about a goroutine. Two are the same only if all that was cut from them is too.
type fact struct{ whole, shown string }

func (p *page) facts(g *snapshots.Goroutine) (facts []fact) {
	for _, line := range append(p.waits(g), caveats(g)...) {
		facts = append(facts, fact{line, line})
	}
	if g.Earlier != nil {
		line := "as of its operation at " + p.Names.Position(g.EarlierAt) + ":"
		facts = append(facts, fact{line, line})
	}
	if vars := cmp.Or(g.Vars, g.Earlier); vars != nil {
		for i, name := range vars.Keys {
			prefix, v := captured.FormatKey(name)+" = ", vars.Items[i]
			facts = append(facts, fact{prefix + v.Format(p.Names), prefix + p.value(v)})
		}
	}
	return facts
}

// foldsPlaceOf reports whether g has none of the user's code on its stack, and the page does not say where it is.
func (p *page) foldsPlaceOf(g *snapshots.Goroutine) bool { return !g.At.HasUserFrame() && !p.unfold }

func (p *page) waits(g *snapshots.Goroutine) []string {
	if g.State != snapshots.Blocked || p.foldsPlaceOf(g) {
		return nil
	}
	isUsers := func(want history.Want) bool {
		return want.Object.Exists() && !want.Object.IsLibrary() && want.Object.Class() != trace.ClassContext
	}
	if g.At.Library && !p.unfold && !slices.ContainsFunc(g.Waits, isUsers) {
		return []string{"waits in " + p.Names.Callee(g.At)}
	}
	wants := []string{"for ever"}
	for i, want := range g.Waits {
		wants = append(wants[:i], p.Names.Want(want))
	}
	return []string{"waits " + strings.Join(wants, ", or ")}
}

func caveats(g *snapshots.Goroutine) (lines []string) {
	if g.Unread != "" {
		lines = append(lines, "not all was read: "+g.Unread)
	}
	if len(g.Differs) > 0 {
		lines = append(lines, "the replay differs from the recording in "+display.Clean(strings.Join(g.Differs, ", "))+", so nothing that it read is shown")
	}
	return lines
}

// messages prints messages under a heading for each channel.
func (p *page) messages(heading string, messages []*snapshots.Message) {
	for _, queue := range display.Fold(messages, func(m *snapshots.Message) history.Object { return m.Object }) {
		channel := "a channel that the trace lacks"
		if o := queue[0].Object; o.Exists() {
			channel = p.Names.Describe(o)
		}
		p.Printf("\n%s %s\n", heading, channel)
		rows(p, "  ", queue, func(m *snapshots.Message) {
			sender := "uninstrumented code"
			if m.From.Exists() {
				sender = p.Names.GoroutineAt(m.From.Goroutine, m.From.Seq) + " at " + p.Names.Position(m.From.Site)
			}
			p.Printf("  %s  from %s\n", p.value(m.Value), sender)
		})
	}
}
