package snapshotreport

import "github.com/ddgen/ddgen/internal/analysis/snapshots"

// Value returns one of the program's values on one line, cut short unless the page shows all.
func (p *Page) Value(v *snapshots.Value) string { return p.short(v) }

// ValueJSON returns one of the program's values, which may be nil, as a snapshot gives it.
func ValueJSON(v *snapshots.Value) []byte {
	var j jsonLine
	j.value(v)
	return j.text
}
