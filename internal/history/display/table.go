package display

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
)

// Table prints an empty line, a heading, and under it a row for each item, with a
// dash in each empty cell. It prints nothing if there are no items. If limit is
// not 0, a last line counts the items beyond it. The cells must be clean.
func Table[T any](w io.Writer, heading []string, items []T, limit int, row func(T) []string) {
	if len(items) == 0 {
		return
	}
	shown := items
	if limit > 0 && len(items) > limit+1 {
		shown = items[:limit]
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\n", strings.Join(heading, "\t"))
	for _, item := range shown {
		cells := row(item)
		for i, cell := range cells {
			cells[i] = cmp.Or(cell, "-")
		}
		fmt.Fprintf(table, "  %s\n", strings.Join(cells, "\t"))
	}
	_ = table.Flush() // like the other writes, it is for w to keep the error
	if len(shown) < len(items) {
		fmt.Fprintf(w, "  and %s more; --all lists them\n", Number(len(items)-len(shown)))
	}
}

// Times writes a name that stands for count things, as in "worker ×8".
func Times[N int | uint64](name string, count N) string {
	if count == 1 {
		return name
	}
	return name + " ×" + Number(count)
}

// Duration writes d to three digits.
func Duration(d time.Duration) string {
	unit := time.Duration(1)
	for d/unit >= 1000 && unit < time.Second {
		unit *= 10
	}
	return d.Round(unit).String()
}
