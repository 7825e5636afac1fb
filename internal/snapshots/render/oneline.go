package render

import (
	"github.com/ddgen/ddgen/internal/display"
	"github.com/ddgen/ddgen/internal/snapshots"
)

// Line returns a value on one line, in full.
func Line(names *display.Names, v *snapshots.Value) string { return (&Page{names: names}).value(v) }
