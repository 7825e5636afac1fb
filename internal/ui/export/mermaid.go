package export

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Unless it is configured otherwise, Mermaid refuses a diagram of more than
// 50,000 characters, and a flowchart of more than 500 edges. These leave room for a last step.
const (
	mermaidBytes = 46_000
	mermaidEdges = 480
)

// A mermaid is the text of a diagram. It stops short of Mermaid's limits, unless the user has set their own.
type mermaid struct {
	bytes.Buffer
	unbounded bool
	edges     int
	cut       bool // something was left out
}

// Mermaid writes the events as a sequence diagram, and any other graph as a flowchart.
func (s *subset) Mermaid(w io.Writer, graph Graph) error {
	m := &mermaid{unbounded: s.limited}
	var err error
	if graph == Events {
		err = s.drawSequence(m)
	} else {
		err = s.drawFlowchart(m, graph)
	}
	if err != nil {
		return err
	}
	if m.cut {
		s.warn("the diagram stops where Mermaid would refuse more; choose a part with filters, or ask for more with --limit")
	}
	_, err = m.WriteTo(w)
	return err
}

func (m *mermaid) line(format string, args ...any) { fmt.Fprintf(m, "  "+format+"\n", args...) }

// fits reports whether there is room for more, with so many bytes of a margin to spend.
func (m *mermaid) fits(margin int) bool {
	m.cut = m.cut || !m.unbounded && (m.Len() >= mermaidBytes+margin || m.edges >= mermaidEdges)
	return !m.cut
}

func (m *mermaid) full() bool { return !m.fits(0) }

const cutNote = "the rest is left out"

// mermaidWords mean something to Mermaid even within a label. It uses the last to mark entity codes.
var mermaidWords = []string{"style", "classDef", "direction ", "wrap:", "www.", "ﬂ"}

// mermaidText writes as entity codes all that Mermaid, or the Markdown and HTML within it, could take for more than text.
func mermaidText(text string) string {
	var escaped strings.Builder
	for i, r := range text {
		inWord := i > 0 && i+1 < len(text) && text[i-1] != ' ' && text[i+1] != ' '
		switch {
		case slices.ContainsFunc(mermaidWords, func(word string) bool { return strings.HasPrefix(text[i:], word) }):
		case unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ,()/@=×→", r),
			(r == '.' || r == '-') && inWord,
			r == ':' && i+1 < len(text) && strings.IndexByte(" 0123456789", text[i+1]) >= 0:
			escaped.WriteRune(r)
			continue
		}
		escaped.WriteString("#" + strconv.Itoa(int(r)) + ";")
	}
	return escaped.String()
}

func mermaidLines(lines []string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = mermaidText(line)
	}
	return strings.Join(escaped, "<br>")
}

func (s *subset) drawFlowchart(m *mermaid, graph Graph) error {
	direction := "TD"
	if graph == Flow {
		direction = "LR"
	}
	fmt.Fprintln(m, "flowchart", direction)
	m.line("classDef odd fill:#fde7e4,stroke:#c0392b")
	err := s.draw(graph, m)
	if m.cut {
		m.box(box{id: "cut", lines: []string{cutNote}, odd: true})
	}
	return err
}

func (m *mermaid) box(b box) {
	class := ""
	if b.odd {
		class = ":::odd"
	}
	m.line(`%s("%s")%s`, b.id, cmp.Or(mermaidLines(b.lines), " "), class)
}

var mermaidArrows = [...]string{plain: "-->", bold: "==>", dashed: "-.->", spine: "-->"}

func (m *mermaid) arrow(a arrow) {
	if !m.fits(lastStep) {
		return
	}
	label := ""
	m.edges++
	if a.label != "" {
		label = `|"` + mermaidText(a.label) + `"|`
	}
	m.line("%s %s%s %s", a.from, mermaidArrows[a.style], label, a.to)
}

// lastStep is the bytes beyond mermaidBytes that the arrows of one box or event may take.
const lastStep = 2000
