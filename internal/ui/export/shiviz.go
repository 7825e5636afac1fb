package export

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/ddgen/ddgen/internal/history"
)

// shivizHeading is the expression that parses an event, and an empty line for the delimiter of executions.
const shivizHeading = `(?<host>\S*) (?<clock>{.*})\n(?<event>.*)` + "\n\n"

// ShiViz writes a log that ShiViz can open, with a host for each goroutine.
// ShiViz wants a host's own count to rise by one at each event, so the clocks count only those that are kept.
func (s *subset) ShiViz(w io.Writer) error {
	out, walk := bufio.NewWriterSize(w, 64<<10), s.run.Walk(history.Options{})
	walk.Restrict(s.selection.Keeps)
	hosts := make([]string, len(s.run.Goroutines))
	fmt.Fprint(out, shivizHeading)
	for e, err := range s.selection.Events(walk) {
		if err != nil {
			return err
		}
		if hosts[e.Goroutine.Index] == "" {
			hosts[e.Goroutine.Index] = s.host(e.Goroutine)
		}
		fmt.Fprint(out, hosts[e.Goroutine.Index])
		opening := " {"
		for index, count := range e.KeptVector().All() {
			fmt.Fprintf(out, `%s"%s":%d`, opening, hosts[index], count)
			opening = ", "
		}
		if _, err := fmt.Fprintf(out, "}\n%s [%s]\n", s.sentence(e), s.id(e.Ref)); err != nil {
			return err
		}
	}
	return out.Flush()
}

// host returns a name with no space and nothing that JSON must escape. Its id makes it unique.
func (s *subset) host(g *history.Goroutine) string {
	function := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '"' || r == '\\' {
			return '_'
		}
		return r
	}, s.names.Function(g))
	// ShiViz keys plain objects by host, so no name may be one of JavaScript's own, such as "constructor".
	if id := s.names.ID(g.Process, g.ID()); id != function || g.Origin != history.Main {
		return function + "(" + id + ")"
	}
	return function
}
