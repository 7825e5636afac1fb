package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/base/site"
)

// This file recognises the rewriter's own output, so that nothing is
// instrumented twice.

const versionGuard = "Version1"

// isRuntime reports whether pkg is rt, or a copy of it at another path.
func isRuntime(pkg *types.Package) bool {
	return pkg != nil && (pkg.Path() == defaultRuntime ||
		pkg.Name() == "rt" && pkg.Scope().Lookup(versionGuard) != nil && pkg.Scope().Lookup("Debugger") != nil)
}

// runtimeCall returns the name of the function of rt that node calls, or "".
func (s *source) runtimeCall(node ast.Node) string {
	if call, ok := node.(*ast.CallExpr); ok {
		if function, ok := s.info.Uses[nameIn(call.Fun)].(*types.Func); ok && isRuntime(function.Pkg()) {
			return function.Name()
		}
	}
	return ""
}

// generatedSelect reports whether node is the function that holds the blocking
// part of a rewritten select.
func (s *source) generatedSelect(node, parent ast.Node) bool {
	_, ok := node.(*ast.FuncLit)
	return ok && s.runtimeCall(parent) == "Select"
}

// alreadyWrapped reports whether node is an operation that stays in the output
// and has its wrapper.
func (f *finder) alreadyWrapped(node, parent ast.Node) bool {
	switch node := node.(type) {
	case *ast.GoStmt:
		return f.runtimeCall(node.Call.Fun) == "Go"
	case *ast.CallExpr:
		return f.runtimeCall(parent) == "Made"
	case *ast.Ident, *ast.SelectorExpr:
		caller := f.runtimeCall(parent)
		name := nameIn(node.(ast.Expr))
		row, recorded := f.recordedFunction(f.info.Uses[name])
		if caller == "Unbound" || caller == "Consumer" || recorded && row.route == throughWrapper && caller == row.standIn {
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
	if len(first.Values) != 1 || !isBlank(first.Names[0]) {
		return false
	}
	guard, ok := first.Values[0].(*ast.SelectorExpr)
	return ok && guard.Sel.Name == versionGuard
}

// usedOrdinals returns, for each function of f, the first ordinal that no
// earlier rewriting gave out.
func (s *source) usedOrdinals(f *file) map[string]int {
	next := map[string]int{}
	for _, declaration := range f.syntax.Decls {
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

// temporariesOf returns the variables that an earlier rewriting declared in
// statement, and that are in scope in the user's code.
func (s *source) temporariesOf(statement ast.Node) []*ast.Ident {
	var init ast.Stmt
	var names []ast.Expr
	count := 1
	switch statement := statement.(type) {
	case *ast.SwitchStmt:
		if called := s.runtimeCall(statement.Tag); called == "Select" || called == "Poll" {
			init, count = statement.Init, len(statement.Body.List)
		}
	case *ast.ForStmt:
		if listed("RangeMap RangeKeys WithVariables", s.assignedCall(statement.Init)) {
			init = statement.Init
		} else if body := statement.Body.List; statement.Init != nil && statement.Cond == nil && len(body) > 1 && s.assignedCall(body[0]) == "RecvOK" {
			init, names = statement.Init, body[0].(*ast.AssignStmt).Lhs
			if key := nameIn(names[0]); key == nil || strings.TrimRight(key.Name, "_") != "received" {
				names = names[1:]
			}
		}
	}
	if definition, ok := init.(*ast.AssignStmt); ok {
		names = slices.Concat(names, definition.Lhs[:min(count, len(definition.Lhs))])
	}
	var temporaries []*ast.Ident
	for _, name := range names {
		temporaries = append(temporaries, nameIn(name))
	}
	return temporaries
}

// assignedCall returns the name of the function of rt whose results statement assigns, or "".
func (s *source) assignedCall(statement ast.Stmt) string {
	if assignment, ok := statement.(*ast.AssignStmt); ok {
		return s.runtimeCall(assignment.Rhs[0])
	}
	return ""
}
