package summary

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
)

const (
	maxRows       = 6   // of a section
	maxCrashLines = 4   // of a panic's message
	maxLine       = 120 // characters of a source line or a panic's message
)

// A page is the text of a summary in the making. All that is added to it must be clean.
type page struct {
	*Summary
	names *display.Names
	all   bool
	text  bytes.Buffer
}

// WriteText prints the summary for people. Unless all is set, each section has only its first rows.
func (s *Summary) WriteText(w io.Writer, all bool, style findings.Style) error {
	p := &page{Summary: s, names: display.NewNames(s.run), all: all}
	p.printf("run %s: %s, %s, %s, %s\n", p.names.Path(s.run.Path), display.Count(s.total.events, "event"),
		display.Count(len(s.run.Goroutines), "goroutine"), display.Count(s.total.messages, "message"), display.Count(s.bytes(), "byte"))
	p.outcomes()
	p.horizons()
	_ = s.report.WriteText(&p.text, style) // a buffer takes all
	p.waiters()
	p.goroutineTable()
	p.connectionTable()
	p.channelTable()
	p.objectTable()
	p.logging()
	p.replays()
	p.unseen()
	_, err := p.text.WriteTo(w)
	return err
}

func (p *page) printf(format string, args ...any) { fmt.Fprintf(&p.text, format, args...) }

// section prints a heading, if there is one, and the rows for the first items, aligned at their tabs.
func section[T any](p *page, heading string, items []T, rows func(T) string) {
	if len(items) == 0 {
		return
	}
	shown := items
	if !p.all && len(items) > maxRows+1 {
		shown = items[:maxRows]
	}
	table := tabwriter.NewWriter(&p.text, 0, 0, 2, ' ', 0)
	if heading != "" {
		fmt.Fprintf(table, "\n%s\n", heading)
	}
	for _, item := range shown {
		fmt.Fprintf(table, "  %s\n", rows(item))
	}
	_ = table.Flush() // a buffer takes all
	if len(shown) < len(items) {
		p.printf("  and %s more; --all lists them\n", display.Number(len(items)-len(shown)))
	}
}

func (p *page) outcomes() {
	type ending struct {
		id string
		outcome
	}
	var failed, succeeded []ending
	for _, process := range p.run.Processes {
		if o := outcomeOf(process); o.succeeded() {
			succeeded = append(succeeded, ending{process.ID, o})
		} else {
			failed = append(failed, ending{process.ID, o})
		}
	}
	section(p, "", slices.Concat(failed, succeeded), func(e ending) string {
		lines := []string{e.id + " " + display.Clean(e.String())}
		for line := range strings.Lines(e.Crash) {
			if len(lines) > maxCrashLines && !p.all {
				lines = append(lines, "…")
				break
			}
			lines = append(lines, display.Clip(strings.TrimSpace(line), maxLine))
		}
		return strings.Join(lines, "\n    ")
	})
	if len(p.run.Damage) > 0 {
		p.printf("  part of the run is missing, so what follows may stop short of its end\n")
	}
}

func (p *page) waiters() {
	// A released goroutine was about to go on, so only the table of goroutines counts it.
	groups := slices.DeleteFunc(slices.Clone(p.waiting), func(g *waiterGroup) bool { return g.state == history.Released && !p.all })
	section(p, "waiting at the end", groups, func(group *waiterGroup) string {
		g := group.members[0]
		who := p.names.Goroutine(g)
		if len(group.members) > 1 {
			who = display.Times(p.names.Function(g), len(group.members)) + " (such as " + p.names.ID(g.Process, g.ID()) + ")"
		}
		lines := []string{who + ": " + statePhrases[group.state]}
		if position := p.names.Position(g.Block.Site); position != "" {
			lines = append(lines, position+"  "+display.Clip(g.Block.Site.Source, maxLine))
		}
		return strings.Join(append(lines, p.wants(g.Block)...), "\n    ")
	})
}

var statePhrases = map[history.EndState]string{
	history.Blocked:  "blocked",
	history.Wakeable: "blocked, but a timer, a deadline or uninstrumented code may end the wait",
	history.Sleeping: "asleep",
	history.Released: "free to go on",
}

func (p *page) wants(block *history.Block) (lines []string) {
	switch {
	case block.Sleep > 0:
		return []string{"sleeps for " + block.Sleep.String()}
	case len(block.Wants) == 0:
		return []string{"waits for ever"}
	}
	verb := "waits "
	for i, want := range block.Wants {
		if i == maxRows && !p.all {
			return append(lines, "   or for "+display.Count(len(block.Wants)-i, "more case"))
		}
		lines = append(lines, verb+p.names.Want(want)+p.holders(want))
		verb = "   or "
	}
	return lines
}

func (p *page) holders(want history.Want) string {
	state := p.walk.State(want.Object)
	if state == nil {
		return ""
	}
	holders := state.Readers()
	if state.Holder.Exists() {
		holders = []history.Ref{state.Holder}
	}
	if len(holders) == 0 {
		return ""
	}
	text := ", held by " + p.names.Goroutine(holders[0].Goroutine) + " since " + p.names.Position(holders[0].Site)
	if len(holders) > 1 {
		text += " and by " + display.Count(len(holders)-1, "other reader")
	}
	return text
}
