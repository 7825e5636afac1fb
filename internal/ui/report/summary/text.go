package summary

import (
	"io"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/analysis/source"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
)

const (
	maxRows       = 6   // of a section
	maxCrashLines = 4   // of a panic's message
	maxLine       = 120 // characters of a source line or a panic's message
)

// A page prints a summary for people.
type page struct {
	*display.Page
	*Summary
	lines source.Lines
}

// WriteText prints the summary for people. Unless all is set, each section has only its first rows.
func (s *Summary) WriteText(w io.Writer, all bool, style findings.Style) error {
	p := &page{Page: display.NewPage(w, s.run, all), Summary: s}
	p.Printf("run %s: %s, %s, %s, %s\n", p.Names.Path(s.run.Path), display.Count(s.total.events, "event"),
		display.Count(len(s.run.Goroutines), "goroutine"), display.Count(s.total.messages, "message"), display.Count(s.bytes, "byte"))
	p.outcomes()
	_ = s.report.WriteText(p, style) // the page keeps the error
	p.waiters()
	p.goroutineTable()
	p.connectionTable()
	p.channelTable()
	p.objectTable()
	p.libraryLine()
	p.logging()
	p.replays()
	p.unclosed()
	p.unseen()
	return p.Flush()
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
	display.Table(p.Page, nil, slices.Concat(failed, succeeded), maxRows, func(e ending) []string {
		lines := []string{e.id + " " + display.Clean(e.String())}
		for line := range strings.Lines(e.Crash) {
			if len(lines) > maxCrashLines && !p.All {
				lines = append(lines, "…")
				break
			}
			lines = append(lines, display.Clip(strings.TrimSpace(line), maxLine))
		}
		return []string{strings.Join(lines, "\n    ")}
	})
	if len(p.run.Damage) > 0 {
		p.Printf("  part of the run is missing, so what follows may stop short of its end\n")
	}
	for _, process := range p.run.Processes {
		if file := process.Trace; file.Horizon != 0 {
			p.Printf("  %s dropped its oldest epochs to stay within %s: what follows is from epoch %d on, and it cannot be replayed from its start\n",
				process.ID, display.Count(file.Header.MaxSize, "byte"), file.Horizon)
		}
	}
}

func (p *page) waiters() {
	// A released goroutine was about to go on, so only the table of goroutines counts it.
	groups := slices.DeleteFunc(slices.Clone(p.waiting), func(g waiterGroup) bool { return p.walk.EndState(g[0]) == history.Released && !p.All })
	display.Table(p.Page, []string{"waiting at the end"}, groups, maxRows, func(group waiterGroup) []string {
		g := group[0]
		who := p.Names.GoroutineAt(g, g.Events)
		if len(group) > 1 {
			who = display.Times(p.Names.FunctionAt(g, g.Events), len(group)) + " (such as " + p.Names.ID(g.Process, g.ID()) + ")"
		}
		phrase := statePhrases[p.walk.EndState(g)]
		if p.walk.EndState(g) == history.Wakeable && len(g.Block.Wants) == 1 && g.Block.Wants[0].Kind.IsNetwork() {
			phrase = "waiting for the network"
		}
		lines := []string{who + ": " + phrase}
		if position := p.Names.Position(g.Block.Site); position != "" {
			lines = append(lines, position+"  "+display.Clip(p.lines.Of(g.Process, g.Block.Site), maxLine))
		}
		return []string{strings.Join(append(lines, p.wants(g.Block)...), "\n    ")}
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
	verb, wants := "waits ", block.Wants
	if block.Site.Inner != nil {
		verb = "waits in " + p.Names.Callee(block.Site) + " "
		// A library selects on the Done of a context that has none, which says nothing.
		if possible := slices.DeleteFunc(slices.Clone(wants), func(w history.Want) bool { return !w.Object.Exists() }); len(possible) > 0 {
			wants = possible
		}
	}
	for i, want := range wants {
		if (i == maxRows || i == 1 && block.Site.Library && p.folds && len(wants) > 2) && !p.All {
			return append(lines, "   or for "+display.Count(len(wants)-i, "more case"))
		}
		lines = append(lines, verb+p.Names.Want(want)+p.holders(want))
		verb = "   or "
	}
	return lines
}

func (p *page) holders(want history.Want) string {
	state := p.walk.State(want.Object)
	if state == nil || len(state.Holders()) == 0 {
		return ""
	}
	holders := state.Holders()
	text := ", held by " + p.Names.GoroutineAt(holders[0].Goroutine, holders[0].Seq) + " since " + p.Names.Position(holders[0].Site)
	if len(holders) > 1 {
		text += " and by " + display.Count(len(holders)-1, "other reader")
	}
	return text
}
