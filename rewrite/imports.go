package rewrite

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"github.com/ddgen/ddgen/internal/gotext"
	"github.com/ddgen/ddgen/rewrite/internal/library"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// keepImports returns a declaration such as
//
//	var _ = time.Date
//
// for each import whose every use the edits have removed.
func (e *editor) keepImports() []byte {
	removed := map[ast.Node]bool{}
	for _, site := range e.file.sites {
		removed[site.Node] = removed[site.Node] || site.Kind == Function && site.route != library.ThroughWrapper
	}
	used, dotUsed := map[types.Object]bool{}, map[*types.Package]bool{}
	ast.Inspect(e.file.Syntax, func(node ast.Node) bool {
		if removed[node] {
			return false
		}
		switch node := node.(type) {
		case *ast.SelectorExpr:
			qualifier, _ := node.X.(*ast.Ident)
			if name, ok := e.Info.Uses[qualifier].(*types.PkgName); ok {
				used[name] = true
				return false
			}
		case *ast.Ident:
			if object := e.Info.Uses[node]; object != nil && object.Pkg() != nil && object.Parent() == object.Pkg().Scope() {
				dotUsed[object.Pkg()] = true
			}
		}
		return true
	})

	var text []byte
	for _, spec := range e.file.Syntax.Imports {
		name, mention := e.Info.PkgNameOf(spec), library.Mentions[gotext.ImportPath(spec)]
		switch {
		case name == nil || mention == "" || name.Name() == "_" || used[name]:
		case name.Name() != ".":
			text = fmt.Appendf(text, "\nvar _ = %s.%s // keeps the import in use\n", name.Name(), mention)
		case !dotUsed[name.Imported()]:
			text = fmt.Appendf(text, "\nvar _ = %s // keeps the import in use\n", mention)
		}
	}
	return text
}

// blankImporters returns the files that have no sites and get a blank import of rt.
//
// Importing rt delays a package's initialisation until rt's. Packages keep their
// order only if all of them import it. The choice rests on the files that are in
// every build, so that it is the same on every platform, with tests or without.
func (s *source) blankImporters(runtime string) map[*file]bool {
	hasRuntime := func(f *file) bool { return len(f.sites) > 0 || s.importsRuntime(f, runtime) }
	chosen := map[*file]bool{}
	for _, tests := range []bool{false, true} {
		files := slices.DeleteFunc(slices.Clone(s.files), func(f *file) bool { return f.IsTest() != tests })
		always := slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return !f.AlwaysBuilt })
		if len(always) == 0 {
			for _, f := range files {
				chosen[f] = !hasRuntime(f)
			}
			continue
		}
		if !slices.ContainsFunc(always, hasRuntime) {
			chosen[always[max(0, slices.IndexFunc(always, func(f *file) bool { return !f.ignored }))]] = true
		}
		break
	}
	return chosen
}

// importsRuntime reports whether f imports rt, from path or from another copy.
func (s *source) importsRuntime(f *file, path string) bool {
	return slices.ContainsFunc(f.Syntax.Imports, func(spec *ast.ImportSpec) bool {
		name := s.Info.PkgNameOf(spec)
		return gotext.ImportPath(spec) == path || name != nil && typed.IsRuntime(name.Imported())
	})
}
