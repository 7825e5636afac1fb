package generate

import (
	"io"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/ddgen/ddgen/internal/build/generate/tree"
	"github.com/ddgen/ddgen/internal/build/twin"
)

// Stale returns a line for each file and each copy of the runtime that a plan of twins would change.
func (p *Plan) Stale(t *tree.Tree) (lines []string) {
	for _, change := range p.Sources {
		state := "is stale"
		switch {
		case change.Old == nil:
			state = "is missing"
		case change.New == nil:
			state = "is no longer needed"
		case twin.Is(change.Path, change.Old):
		case twin.Marked(change.New):
			state = "lacks the constraint !" + twin.Tag
		default:
			state = "no longer needs the constraint !" + twin.Tag
		}
		lines = append(lines, t.Show(change.Path)+" "+state)
	}
	for _, dir := range p.Copies {
		lines = append(lines, t.Show(dir)+", the copy of the runtime, is stale")
	}
	return lines
}

// WriteDiff prints the changes of the user's files as a patch.
func (p *Plan) WriteDiff(w io.Writer, t *tree.Tree) error {
	for _, change := range p.Sources {
		name := filepath.ToSlash(t.Show(change.Path))
		if strings.Contains(name, " ") {
			name += "\t" // shows patch where the name ends
		}
		before := "a/" + name
		if change.Old == nil {
			before = "/dev/null"
		}
		if _, err := io.WriteString(w, udiff.Unified(before, "b/"+name, string(change.Old), string(change.New))); err != nil {
			return err
		}
	}
	return nil
}
