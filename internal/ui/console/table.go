package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/ddgen/ddgen/internal/history/display"
)

// The rows of a table that nobody asked for, and of one that was asked for with no filter.
const fewRows, manyRows = 12, 200

// table prints rows in columns. If limit is not 0, a last line counts those beyond it.
func (c *Console) table(rows [][]string, limit int) {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	shown := min(len(rows), cmp.Or(limit, len(rows)))
	for _, row := range rows[:shown] {
		fmt.Fprintln(columns, strings.Join(mapped(row, display.Clean), "\t"))
	}
	columns.Flush()
	for line := range strings.Lines(text.String()) {
		c.say("%s", strings.TrimRight(line, " \n"))
	}
	c.sayOmitted(len(rows) - shown)
}

func (c *Console) sayOmitted(count int) {
	if count > 0 {
		c.say("  and %s more", display.Number(count))
	}
}

// matching returns the rows that the argument [TEXT | all] keeps, and how many of them to show.
func matching(rows [][]string, text string) (kept [][]string, limit int) {
	if text == "all" {
		return rows, 0
	}
	return slices.DeleteFunc(rows, func(row []string) bool { return !strings.Contains(strings.Join(row, " "), text) }), manyRows
}

// list prints the matching rows, or none if there are none, and counts those that the process has omitted.
func (c *Console) list(rows [][]string, omitted int, text, none string) {
	rows, limit := matching(rows, text)
	if len(rows) == 0 {
		c.sayLines(none)
	}
	c.table(rows, limit)
	c.sayOmitted(omitted)
}
