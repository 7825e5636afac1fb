package patch

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/gotext"
)

// ByPackage returns the patches with those of each package joined.
func ByPackage(patches []*Patch) (joined []*Patch) {
	for _, each := range patches {
		if i := slices.IndexFunc(joined, func(p *Patch) bool { return p.Package == each.Package }); i >= 0 {
			joined[i] = join(joined[i], each)
		} else {
			joined = append(joined, each)
		}
	}
	return joined
}

// join returns one patch that does the work of two of the same package. What the user loses without it is what they do without the first.
func join(first, second *Patch) *Patch {
	return &Patch{Package: first.Package, Without: first.Without, Apply: func(sources Sources, system string) (Sources, error) {
		return inTurn(sources,
			func(s Sources) (Sources, error) { return first.Apply(s, system) },
			func(s Sources) (Sources, error) { return second.Apply(s, system) },
		)
	}}
}

// inTurn gives each step the sources as the earlier ones have left them, and returns all files that have changed.
func inTurn(sources Sources, steps ...func(Sources) (Sources, error)) (Sources, error) {
	all, changed := maps.Clone(sources), Sources{}
	for _, step := range steps {
		more, err := step(all)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, more)
		maps.Copy(changed, more)
	}
	return changed, nil
}

// A renaming has the calls of one function go to another, in the files whose base names begin so.
type renaming struct{ files, old, new string }

// renameCalls returns the files that the renamings change. Each must find a call.
func renameCalls(sources Sources, renamings []renaming) (Sources, error) {
	changed := Sources{}
	for _, r := range renamings {
		found := false
		for path, source := range sources {
			if changed[path] != nil {
				source = changed[path]
			}
			if !strings.HasPrefix(filepath.Base(path), r.files) || !bytes.Contains(source, []byte(r.old+"(")) {
				continue
			}
			edits, err := r.edits(path, source)
			if err != nil {
				return nil, err
			}
			if len(edits) > 0 {
				changed[path], found = gotext.Apply(source, edits...), true
			}
		}
		if !found {
			return nil, fmt.Errorf("it has no call of %s", r.old)
		}
	}
	return changed, nil
}

func (r renaming) edits(path string, source []byte) (edits []gotext.Edit, err error) {
	file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	for node := range ast.Preorder(file) {
		if call, ok := node.(*ast.CallExpr); ok {
			if name, ok := call.Fun.(*ast.Ident); ok && name.Name == r.old {
				edits = append(edits, gotext.Edit{Start: gotext.Offset(file, name.Pos()), End: gotext.Offset(file, name.End()), Text: r.new})
			}
		}
	}
	return edits, nil
}
