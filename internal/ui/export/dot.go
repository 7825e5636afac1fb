package export

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/ddgen/ddgen/internal/history/display"
)

// slowBoxes is about where Graphviz's dot stops being quick.
const slowBoxes = 5000

// A dot writes Graphviz's language.
type dot struct {
	out    *bufio.Writer
	boxes  int
	failed bool
}

// DOT writes a graph for Graphviz.
func (s *subset) DOT(w io.Writer, graph Graph) error {
	d := &dot{out: bufio.NewWriterSize(w, 64<<10)}
	fmt.Fprintf(d.out, "digraph %s {\n", graph)
	fmt.Fprintln(d.out, `  node [shape=box, style="rounded,filled", fillcolor="#f4f6fa", color="#8a93a5", fontname="Helvetica", fontsize=10];`)
	fmt.Fprintln(d.out, `  edge [fontname="Helvetica", fontsize=9, arrowsize=0.7];`)
	if graph == Flow {
		fmt.Fprintln(d.out, `  rankdir=LR;`)
	}
	err := s.draw(graph, d)
	fmt.Fprintln(d.out, "}")
	if d.boxes > slowBoxes && !s.limited {
		s.warn("the graph has " + display.Count(d.boxes, "node") + ", which Graphviz lays out slowly; a filter, --graph flow or --graph shapes gives fewer")
	}
	return cmp.Or(err, d.out.Flush())
}

// dotEscapes keeps text from ending its string, and from being read as one of a label's escapes or entities.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `&`, `&amp;`)

// maxDOTLine keeps a label within the 16 KiB that some releases of Graphviz read of a string.
const maxDOTLine = 400

func dotLabel(lines ...string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = dotEscapes.Replace(display.Clip(line, maxDOTLine))
	}
	return `label="` + strings.Join(escaped, `\n`) + `"`
}

func (d *dot) box(b box) {
	attributes := dotLabel(b.lines...)
	if b.column != "" {
		attributes += ", group=" + b.column
	}
	if b.odd {
		attributes += `, fillcolor="#fde7e4", color="#c0392b"`
	}
	_, err := fmt.Fprintf(d.out, "  %s [%s];\n", b.id, attributes)
	d.boxes, d.failed = d.boxes+1, err != nil
}

var dotStyles = [...]string{
	plain:  `color="#4a5263"`,
	bold:   `color="#1f6feb", penwidth=1.6`,
	dashed: `color="#8a93a5", style=dashed`,
	spine:  `color="#8a93a5", weight=20`,
}

func (d *dot) arrow(a arrow) {
	attributes := dotStyles[a.style]
	if a.label != "" {
		attributes += ", " + dotLabel(a.label)
	}
	fmt.Fprintf(d.out, "  %s -> %s [%s];\n", a.from, a.to, attributes)
}

func (d *dot) full() bool { return d.failed }
