package snapshotreport

import (
	"github.com/ddgen/ddgen/internal/analysis/snapshots"
	"github.com/ddgen/ddgen/internal/history/display"
)

// Line returns a value on one line, in full.
func Line(names *display.Names, v *snapshots.Value) string { return (&Page{names: names}).value(v) }
