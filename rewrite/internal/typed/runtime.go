package typed

import (
	"go/ast"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/runtimepath"
)

// This file recognises ddgen's runtime, and the calls of it that an earlier rewriting has left.

const (
	// DefaultRuntime is the import path of ddgen's own package rt.
	DefaultRuntime = runtimepath.Module + "/rt"
	// VersionGuard is the constant of rt that generated code mentions, so that it compiles with no other version.
	VersionGuard = "Version1"
)

// IsRuntime reports whether pkg is rt, or a copy of it at another path.
func IsRuntime(pkg *types.Package) bool {
	return pkg != nil && (pkg.Path() == DefaultRuntime ||
		pkg.Name() == "rt" && pkg.Scope().Lookup(VersionGuard) != nil && pkg.Scope().Lookup("Debugger") != nil)
}

// PartOfRuntime reports whether a package is one of those that make up the
// runtime, or the external test of one.
func PartOfRuntime(importPath, runtime string) bool {
	for _, rt := range [...]string{runtime, DefaultRuntime} {
		root, entry := path.Split(rt)
		rest, beneath := strings.CutPrefix(strings.TrimSuffix(importPath, "_test"), root)
		holds := func(folder string) bool { return rest == folder || strings.HasPrefix(rest, folder+"/") }
		if beneath && (holds(entry) || slices.ContainsFunc(runtimepath.Folders, holds)) {
			return true
		}
	}
	return false
}

// InRuntime reports whether pkg is a copy of rt, or any package of ddgen's own runtime.
func InRuntime(pkg *types.Package) bool {
	return IsRuntime(pkg) || PartOfRuntime(pkg.Path(), DefaultRuntime)
}

// RuntimeCall returns the name of the function of rt that node calls, or "".
func (p *Package) RuntimeCall(node ast.Node) string {
	if call, ok := node.(*ast.CallExpr); ok {
		if function, ok := p.Info.Uses[NameIn(call.Fun)].(*types.Func); ok && IsRuntime(function.Pkg()) {
			return function.Name()
		}
	}
	return ""
}

// GeneratedSelect reports whether node is the function that holds the blocking
// part of a rewritten select.
func (p *Package) GeneratedSelect(node, parent ast.Node) bool {
	_, ok := node.(*ast.FuncLit)
	return ok && p.RuntimeCall(parent) == "Select"
}

// TemporariesOf returns the variables that an earlier rewriting declared in
// statement, and that are in scope in the user's code.
func (p *Package) TemporariesOf(statement ast.Node) []*ast.Ident {
	var init ast.Stmt
	var names []ast.Expr
	count := 1
	switch statement := statement.(type) {
	case *ast.SwitchStmt:
		if called := p.RuntimeCall(statement.Tag); called == "Select" || called == "Poll" {
			init, count = statement.Init, len(statement.Body.List)
		}
	case *ast.ForStmt:
		if Listed("RangeMap RangeKeys WithVariables", p.assignedCall(statement.Init)) {
			init = statement.Init
		} else if body := statement.Body.List; statement.Init != nil && statement.Cond == nil && len(body) > 1 && p.assignedCall(body[0]) == "RecvOK" {
			init, names = statement.Init, body[0].(*ast.AssignStmt).Lhs
			if key := NameIn(names[0]); key == nil || strings.TrimRight(key.Name, "_") != "received" {
				names = names[1:]
			}
		}
	}
	if definition, ok := init.(*ast.AssignStmt); ok {
		names = slices.Concat(names, definition.Lhs[:min(count, len(definition.Lhs))])
	}
	var temporaries []*ast.Ident
	for _, name := range names {
		temporaries = append(temporaries, NameIn(name))
	}
	return temporaries
}

// CallStatement returns the name of the function of rt whose call is the whole of statement, or "".
func (p *Package) CallStatement(statement ast.Stmt) string {
	if called, ok := statement.(*ast.ExprStmt); ok {
		return p.RuntimeCall(called.X)
	}
	return ""
}

// assignedCall returns the name of the function of rt whose results statement assigns, or "".
func (p *Package) assignedCall(statement ast.Stmt) string {
	if assignment, ok := statement.(*ast.AssignStmt); ok {
		return p.RuntimeCall(assignment.Rhs[0])
	}
	return ""
}
