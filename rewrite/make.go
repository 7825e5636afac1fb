package rewrite

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/dave/dst"
)

// wrapValue turns an expression such as
//
//	make(chan T, n)
//
// into
//
//	ddgen.Made(site, make(chan T, n))
func (e *editor) wrapValue(site *Site) dst.Node {
	value := e.expr(site.Node.(ast.Expr))
	return succeed(e.record(site.standIn, site, site.pos, value), value)
}

func (f *finder) findMake(call *ast.CallExpr, stack []ast.Node) {
	if f.unknown(call.Args[0]) {
		if _, ok := ast.Unparen(call.Args[0]).(*ast.ChanType); !ok {
			return // C has no channel types
		}
	} else if element(f.typeOf(call.Args[0])) == nil {
		return
	}
	f.add(&Site{Kind: Make, Node: call, Name: f.destination(call, stack), standIn: "Made"})
}

// destination names the variable or field that receives the value of expr, if any does.
func (f *finder) destination(expr ast.Expr, stack []ast.Node) string {
	parent, child, stack := outside(expr, stack)
	var target ast.Expr
	switch parent := parent.(type) {
	case *ast.AssignStmt:
		if i := slices.Index(parent.Rhs, child.(ast.Expr)); i >= 0 {
			target = parent.Lhs[i]
		}
	case *ast.ValueSpec:
		if i := slices.Index(parent.Values, child.(ast.Expr)); i >= 0 {
			target = parent.Names[i]
		}
	case *ast.KeyValueExpr:
		if f.structOf(stack[len(stack)-1].(*ast.CompositeLit)) != nil {
			target = parent.Key
		}
	case *ast.CompositeLit:
		if fields := f.structOf(parent); fields != nil {
			target = ast.NewIdent(fields.Field(slices.Index(parent.Elts, child.(ast.Expr))).Name())
		}
	}
	if target == nil || isBlank(target) {
		return ""
	}
	return describe(target)
}

// structOf returns the type of literal if it is a struct.
func (f *finder) structOf(literal *ast.CompositeLit) *types.Struct {
	t, _ := dereference(f.typeOf(literal))
	fields, _ := t.Underlying().(*types.Struct)
	return fields
}
