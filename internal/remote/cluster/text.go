package cluster

import (
	"cmp"
	"strings"

	"github.com/ddgen/ddgen/internal/history/display"
)

// Processes returns the cells of a table, with a row for each process that is present.
func (g *Group) Processes() (rows [][]string) {
	const maxCommand = 60
	for _, m := range g.present() {
		rows = append(rows, []string{m.name, describe("", m.Hello.PID, m.agent), display.Clip(strings.Join(m.Hello.Args, " "), maxCommand)})
	}
	return rows
}

// Connections returns the cells of a table, with a row for each direction of each open connection, and
// how many sockets were too many to list. Rows with bytes in flight come first. No request may be under way.
func (g *Group) Connections() (rows [][]string, omitted int, err error) {
	flows, omitted, err := g.flows()
	for _, f := range flows {
		rows = append(rows, f.cells())
	}
	return rows, omitted, err
}

// ConnectionHeading goes above the rows of [Group.Connections].
var ConnectionHeading = []string{"from", "to", "connection", "written", "read", "in flight"}

func (f flow) cells() []string {
	const other = "(other)"
	from, to, written, read, inFlight := other, other, "-", "-", ""
	var source, destination string
	if f.from != nil {
		from, written, source, destination = f.from.owner.name, display.Number(f.from.Written), f.from.Local, f.from.Remote
	}
	if f.to != nil {
		to, read, source, destination = f.to.owner.name, display.Number(f.to.Read), f.to.Remote, f.to.Local
		inFlight = display.Bytes([]byte(f.to.Next), f.inFlight())
	}
	switch {
	case f.to == nil:
		inFlight = "unknown"
	case f.from == nil || f.unsure:
		inFlight = "at least " + inFlight
	}
	if f.unsure {
		inFlight += " (unsure)"
	}
	return []string{from, to, display.Clean(cmp.Or(source, "@") + " → " + cmp.Or(destination, "@")), written, read, inFlight}
}
