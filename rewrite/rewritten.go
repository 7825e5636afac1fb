package rewrite

import (
	"go/ast"
	"go/token"
	"strconv"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/rewrite/internal/library"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// This file recognises the rewriter's own output, so that nothing is
// instrumented twice.

// alreadyWrapped reports whether node is an operation that stays in the output
// and has its wrapper.
func (f *finder) alreadyWrapped(node, parent ast.Node) bool {
	switch node := node.(type) {
	case *ast.GoStmt:
		return f.RuntimeCall(node.Call.Fun) == "Go"
	case *ast.CallExpr:
		return f.RuntimeCall(parent) == "Made"
	case *ast.Ident, *ast.SelectorExpr:
		caller := f.RuntimeCall(parent)
		name := typed.NameIn(node.(ast.Expr))
		row, recorded := library.FunctionOf(f.Package, f.Info.Uses[name])
		if caller == "Unbound" || caller == "Consumer" || recorded && row.Route == library.ThroughWrapper && caller == row.StandIn {
			f.handled[name] = true
			return true
		}
	}
	return false
}

// isSiteTable reports whether declaration is a block of site constants.
func isSiteTable(declaration ast.Decl) bool {
	block, ok := declaration.(*ast.GenDecl)
	if !ok || block.Tok != token.CONST || len(block.Specs) == 0 {
		return false
	}
	first := block.Specs[0].(*ast.ValueSpec)
	if len(first.Values) != 1 || !typed.IsBlank(first.Names[0]) {
		return false
	}
	guard, ok := first.Values[0].(*ast.SelectorExpr)
	return ok && guard.Sel.Name == typed.VersionGuard
}

// usedOrdinals returns, for each function of f, the first ordinal that no
// earlier rewriting gave out.
func usedOrdinals(f *file) map[string]int {
	next := map[string]int{}
	for _, declaration := range f.Syntax.Decls {
		if !isSiteTable(declaration) {
			continue
		}
		for node := range ast.Preorder(declaration) {
			if literal, ok := node.(*ast.BasicLit); ok {
				text, _ := strconv.Unquote(literal.Value)
				if old, ok := site.Text(text).Decode(); ok {
					next[old.Function] = max(next[old.Function], old.Ordinal+1)
				}
			}
		}
	}
	return next
}
