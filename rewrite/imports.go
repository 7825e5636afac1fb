package rewrite

import (
	"fmt"
	"go/ast"
	"go/types"
)

// keepImports returns a declaration such as
//
//	var _ = time.Date
//
// for each import whose every use the edits have removed.
func (e *editor) keepImports() []byte {
	removed := map[ast.Node]bool{}
	for _, site := range e.file.sites {
		removed[site.Node] = removed[site.Node] || site.Kind == Function && site.route != throughWrapper
	}
	used, dotUsed := map[types.Object]bool{}, map[*types.Package]bool{}
	ast.Inspect(e.file.syntax, func(node ast.Node) bool {
		if removed[node] {
			return false
		}
		switch node := node.(type) {
		case *ast.SelectorExpr:
			qualifier, _ := node.X.(*ast.Ident)
			if name, ok := e.info.Uses[qualifier].(*types.PkgName); ok {
				used[name] = true
				return false
			}
		case *ast.Ident:
			if object := e.info.Uses[node]; object != nil && object.Pkg() != nil && object.Parent() == object.Pkg().Scope() {
				dotUsed[object.Pkg()] = true
			}
		}
		return true
	})

	var text []byte
	for _, spec := range e.file.syntax.Imports {
		name, mention := e.info.PkgNameOf(spec), mentions[importPath(spec)]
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
