package findings

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ddgen/ddgen/internal/history/display"
)

// A Style says how findings are printed.
type Style struct {
	Color  bool
	Replay string // the command with which each ends, if not empty
	// Brief leaves out the failures about which the trace says no more than
	// the program did, and all but the first few findings and warnings.
	Brief bool
}

const (
	maxBrief  = 10  // findings, and again warnings
	maxSource = 100 // characters of a line
	maxTests  = 2

	red, yellow, bold, faint = "1;31", "1;33", "1", "2"
)

func (s Style) paint(color, text string) string {
	if !s.Color || text == "" {
		return text
	}
	return "\x1b[" + color + "m" + text + "\x1b[0m"
}

// WriteText prints the findings, the warnings and the notes, with a blank line before each part.
func (r *Report) WriteText(w io.Writer, style Style) error {
	var text strings.Builder
	for _, list := range [][]Finding{r.Findings, r.Warnings} {
		if style.Brief {
			list = slices.DeleteFunc(slices.Clone(list), func(f Finding) bool { return f.addsNothing })
		}
		for i, f := range list {
			if style.Brief && i == maxBrief {
				text.WriteString("\nand " + display.Number(len(list)-i) + " more; 'ddgen show' lists them\n")
				break
			}
			text.WriteString("\n" + f.Text(style))
		}
	}
	if len(r.Notes) > 0 && (!style.Brief || text.Len() > 0) {
		text.WriteString("\n")
		for _, note := range r.Notes {
			text.WriteString(style.paint(faint, "note: "+note) + "\n")
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// Text returns the finding as lines for people.
func (f *Finding) Text(style Style) string {
	label := style.paint(red, string(f.Kind)+":")
	if slices.Contains(warningKinds, f.Kind) {
		label = style.paint(yellow, "warning:")
	}
	lines := []string{label + " " + style.paint(bold, f.Heading())}
	nameWidth, positionWidth := 0, 0
	for _, party := range f.Parties {
		nameWidth = max(nameWidth, utf8.RuneCountInString(party.name()))
		positionWidth = max(positionWidth, utf8.RuneCountInString(party.Position()))
	}
	// Long paths would push the facts off the screen.
	indent := strings.Repeat(" ", nameWidth+2+positionWidth+2)
	if len(indent) > 36 {
		indent, nameWidth, positionWidth = "    ", 0, 0
	}
	for _, party := range f.Parties {
		facts, first := party.Facts, style.paint(faint, display.Clip(party.Source, maxSource))
		if first == "" && len(facts) > 0 {
			facts, first = facts[1:], facts[0]
		}
		if party.name() == "" && party.Pos == "" {
			lines = append(lines, first)
			continue
		}
		head := style.paint(bold, party.name()) + padding(party.name(), nameWidth)
		if party.Pos != "" || positionWidth > 0 {
			head += party.Position() + padding(party.Position(), positionWidth)
		}
		lines = append(lines, head+first)
		for _, fact := range facts {
			lines = append(lines, indent+fact)
		}
	}
	for _, doubt := range f.Doubts {
		lines = append(lines, "doubt: "+doubt)
	}
	for _, remark := range f.Remarks {
		lines = append(lines, display.Clean(remark))
	}
	if style.Replay != "" {
		lines = append(lines, "replay: "+display.Clean(style.Replay))
	}
	return strings.Join(lines, "\n  ") + "\n"
}

func padding(text string, width int) string {
	return strings.Repeat(" ", 2+max(0, width-utf8.RuneCountInString(text)))
}

// Heading returns the title with the tests that it concerns.
func (f *Finding) Heading() string { return f.Title + f.inTests() }

func (f *Finding) inTests() string {
	if len(f.Tests) == 0 || len(f.Tests) == 1 && strings.HasPrefix(f.Title, f.Tests[0]+" ") {
		return ""
	}
	text := display.Clean(strings.Join(f.Tests[:min(len(f.Tests), maxTests)], ", "))
	if len(f.Tests) > maxTests {
		text += " and " + display.Count(len(f.Tests)-maxTests, "more test")
	}
	return ", in " + text
}

func (p Party) name() string { return display.Times(p.Func, max(p.Count, 1)) }

// Position returns Pos as a report spells it.
func (p Party) Position() string { return cmp.Or(p.shortPos, display.Clean(p.Pos)) }
