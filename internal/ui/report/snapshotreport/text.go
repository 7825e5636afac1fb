package snapshotreport

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/analysis/snapshots"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

const (
	maxRows   = 10  // of a list within a snapshot
	maxSource = 100 // characters
)

// A Page makes text for people. All that it returns is clean.
type Page struct {
	names     *display.Names
	all       bool
	shortened bool
	text      bytes.Buffer
}

// NewPage returns a page for a run's snapshots. Unless all is set, it shortens long values and lists.
func NewPage(run *history.Run, all bool) *Page { return &Page{names: display.NewNames(run), all: all} }

func (p *Page) printf(format string, args ...any) { fmt.Fprintf(&p.text, format, args...) }

// finish returns the text so far, which is valid until the page is used again.
func (p *Page) finish() []byte {
	if p.shortened {
		p.printf("\nshortened; --all prints everything\n")
	}
	defer p.text.Reset()
	p.shortened = false
	return p.text.Bytes()
}

// Value returns one of the program's values on one line, cut short unless the page shows all.
func (p *Page) Value(v *captured.Value) string {
	text := v.Format(p.names)
	if p.all || utf8.RuneCountInString(text) <= captured.ShortWidth {
		return text
	}
	p.shortened = true
	return display.Clip(text, captured.ShortWidth)
}

// rows prints the first of some items, and counts the rest.
func rows[T any](p *Page, indent string, items []T, row func(T)) {
	for i, item := range items {
		if i == maxRows && len(items) > maxRows+1 && !p.all {
			p.printf("%sand %s more\n", indent, display.Number(len(items)-i))
			p.shortened = true
			return
		}
		row(item)
	}
}

const columns = "%8s  %-18s  %-8s  %11s  %10s  %10s  %8s  %8s  %s"

// heading returns the first lines of a process's list.
func heading(series *snapshots.Series) []byte {
	return fmt.Appendf(nil, "%s: %s\n%s", series.Process.ID, display.Count(len(series.Numbers()), "snapshot"),
		row("number", "algorithm", "trigger", "events", "goroutines", "in transit", "control", "pause", ""))
}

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

// Full returns a snapshot with its goroutines, alike ones folded, and its messages.
func (p *Page) Full(s *snapshots.Snapshot) []byte {
	p.printf("snapshot %d of %s, after %s: %s, %s in transit\n", s.Number, s.Process.ID, display.Count(s.Events, "event"),
		display.Count(len(s.Goroutines), "goroutine"), display.Count(len(s.Transit), "message"))
	p.protocol(s)
	p.problems(s)
	type groupKey struct {
		function string
		at       *trace.Site
	}
	for _, group := range groupBy(s.Goroutines, func(g *snapshots.Goroutine) groupKey { return groupKey{g.Function(), g.At} }) {
		p.group(group)
	}
	p.messages("in transit on", s.Transit)
	return p.finish()
}

func (p *Page) protocol(s *snapshots.Snapshot) {
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(s.Control)) {
		kinds = append(kinds, display.Number(s.Control[kind])+" "+display.Clean(kind))
	}
	p.printf("  %s, triggered by %s, took %s and %s", display.Clean(s.Algorithm), display.Clean(s.Trigger), pause(s), display.Count(s.ControlMessages(), "control message"))
	if len(kinds) > 0 {
		p.printf(" (%s)", strings.Join(kinds, ", "))
	}
	if s.Regions > 1 {
		p.printf(" in %d regions", s.Regions)
	}
	p.printf("\n")
	if len(properties(s)) > 0 {
		p.printf("  %s\n", strings.Join(properties(s), ", "))
	}
}

// problems prints what a reader must know before trusting a snapshot.
func (p *Page) problems(s *snapshots.Snapshot) {
	rows(p, "  ", s.Problems, func(problem string) { p.printf("  snapshot %d is WRONG: %s\n", s.Number, problem) })
	if s.Unread != "" {
		p.printf("  snapshot %d has values that were not read: %s\n", s.Number, display.Clean(s.Unread))
	}
}

// groupBy gathers the items of each key, in the order of their first.
func groupBy[T any, K comparable](items []T, keyOf func(T) K) (groups [][]T) {
	places := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		if _, known := places[key]; !known {
			places[key], groups = len(groups), append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], item)
	}
	return groups
}

var prepositions = map[snapshots.State]string{
	snapshots.Starting: "about to start from", snapshots.Ready: "at", snapshots.Blocked: "at", snapshots.Running: "last seen at",
}

func (p *Page) place(g *snapshots.Goroutine) string {
	if g.At.File == "" {
		return "running"
	}
	return prepositions[g.State] + " " + p.names.Position(g.At)
}

func (p *Page) id(g *history.Goroutine) string { return p.names.ID(g.Process, g.ID()) }

// group prints goroutines of one function and position: first what all have in common, and then the rest of each.
func (p *Page) group(goroutines []*snapshots.Goroutine) {
	first := goroutines[0]
	who := p.names.Goroutine(first.Goroutine)
	if len(goroutines) > 1 {
		who = p.names.Function(first.Goroutine) + " ×" + display.Number(len(goroutines))
	}
	p.printf("\n%s\n", strings.TrimSpace(who+" "+p.place(first)+"  "+display.Clip(first.At.Source, maxSource)))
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
			p.printf("    %s\n", f.shown)
		}
	}
	if len(goroutines) == 1 {
		return
	}
	for _, g := range goroutines {
		facts[g] = slices.DeleteFunc(facts[g], common)
	}
	alike := groupBy(goroutines, func(g *snapshots.Goroutine) string { return fmt.Sprint(facts[g]) })
	rows(p, "  ", alike, func(same []*snapshots.Goroutine) {
		var own []string
		for _, f := range facts[same[0]] {
			own = append(own, f.shown)
		}
		p.printf("  %s\n", strings.TrimSpace(p.ids(same)+"  "+strings.Join(own, "; ")))
	})
}

func (p *Page) ids(goroutines []*snapshots.Goroutine) string {
	const few = 3
	var ids []string
	for i, g := range goroutines {
		if i == few && len(goroutines) > few+1 && !p.all {
			p.shortened = true
			return strings.Join(ids, ", ") + " and " + display.Number(len(goroutines)-few) + " more"
		}
		ids = append(ids, p.id(g.Goroutine))
	}
	return strings.Join(ids, ", ")
}

// A fact is a line about a goroutine. Two are the same only if all that was cut from them is too.
type fact struct{ whole, shown string }

func (p *Page) facts(g *snapshots.Goroutine) (facts []fact) {
	for _, line := range append(p.waits(g), caveats(g)...) {
		facts = append(facts, fact{line, line})
	}
	if g.Vars != nil {
		for i, name := range g.Vars.Keys {
			prefix, v := captured.FormatKey(name)+" = ", g.Vars.Items[i]
			facts = append(facts, fact{prefix + v.Format(p.names), prefix + p.Value(v)})
		}
	}
	return facts
}

func (p *Page) waits(g *snapshots.Goroutine) []string {
	if g.State != snapshots.Blocked {
		return nil
	}
	wants := []string{"for ever"}
	for i, want := range g.Waits {
		wants = append(wants[:i], p.names.Want(want))
	}
	return []string{"waits " + strings.Join(wants, ", or ")}
}

func caveats(g *snapshots.Goroutine) (lines []string) {
	if g.Unread != "" {
		lines = append(lines, "not all was read: "+g.Unread)
	}
	if len(g.Differs) > 0 {
		lines = append(lines, "the replay differs from the recording in "+display.Clean(strings.Join(g.Differs, ", "))+", so what it read may differ too")
	}
	return lines
}

// messages prints messages under a heading for each channel.
func (p *Page) messages(heading string, messages []*snapshots.Message) {
	for _, queue := range groupBy(messages, func(m *snapshots.Message) history.Object { return m.Object }) {
		channel := "a channel that the trace lacks"
		if o := queue[0].Object; o.Exists() {
			channel = p.names.Describe(o)
		}
		p.printf("\n%s %s\n", heading, channel)
		rows(p, "  ", queue, func(m *snapshots.Message) {
			sender := "uninstrumented code"
			if m.From.Exists() {
				sender = p.names.Goroutine(m.From.Goroutine) + " at " + p.names.Position(m.From.Site)
			}
			p.printf("  %s  from %s\n", p.Value(m.Value), sender)
		})
	}
}
