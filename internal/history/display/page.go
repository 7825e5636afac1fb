package display

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/ddgen/ddgen/internal/history"
)

// A Page prints a report about a run. All text that is given to it must be clean.
// Its writer keeps the first error, which Flush returns.
type Page struct {
	*bufio.Writer
	Names *Names
	All   bool // shorten no list
}

// NewPage returns a page that prints to w.
func NewPage(w io.Writer, run *history.Run, all bool) *Page {
	return &Page{bufio.NewWriterSize(w, 64<<10), NewNames(run), all}
}

// Printf adds text to the page.
func (p *Page) Printf(format string, args ...any) { fmt.Fprintf(p.Writer, format, args...) }

// Shown returns how many of count items a list shows that has room for limit, where 0 is no limit.
// It never leaves out just one, since the line that counted it would save nothing.
func (p *Page) Shown(count, limit int) int {
	if p.All || limit == 0 || count <= limit+1 {
		return count
	}
	return limit
}

// More prints the line that ends a list which has left out some items, if it has.
func (p *Page) More(indent string, left int) {
	if left > 0 {
		p.Printf("%sand %s more; --all lists them\n", indent, Number(left))
	}
}

// Rows calls print for the first items, and counts the rest.
func Rows[T any](p *Page, indent string, items []T, limit int, print func(T)) {
	shown := p.Shown(len(items), limit)
	for _, item := range items[:shown] {
		print(item)
	}
	p.More(indent, len(items)-shown)
}

// Some joins the texts of the first items with commas, and counts the rest.
func Some[T any](p *Page, items []T, limit int, text func(T) string) string {
	var texts []string
	for _, item := range items[:p.Shown(len(items), limit)] {
		texts = append(texts, text(item))
	}
	if left := len(items) - len(texts); left > 0 {
		return strings.Join(texts, ", ") + " and " + Number(left) + " more"
	}
	return strings.Join(texts, ", ")
}

// Table is [Rows] in columns, with a dash in each empty cell. An empty line and
// the heading come first, if there is one. It prints nothing if there are no items.
func Table[T any](p *Page, heading []string, items []T, limit int, row func(T) []string) {
	table, shown := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0), p.Shown(len(items), limit)
	if heading != nil && shown > 0 {
		fmt.Fprintf(table, "\n%s\n", strings.Join(heading, "\t"))
	}
	for _, item := range items[:shown] {
		cells := row(item)
		for i, cell := range cells {
			cells[i] = cmp.Or(cell, "-")
		}
		fmt.Fprintf(table, "  %s\n", strings.Join(cells, "\t"))
	}
	_ = table.Flush() // the page keeps the error
	p.More("  ", len(items)-shown)
}

// Fold gathers the items that have the same key, in the order of each key's first, so that a report can show them as one.
func Fold[T any, K comparable](items []T, keyOf func(T) K) (groups [][]T) {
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
