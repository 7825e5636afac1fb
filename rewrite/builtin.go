package rewrite

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/dave/dst"

	"github.com/ddgen/ddgen/rewrite/internal/confine"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// replaceBuiltin turns
//
//	close(c)
//	len(c)
//
// into
//
//	ddgen.Close(site, c)
//	ddgen.Len(site, c)
//
// It edits the call in place, so that it can stay the operand of defer or go.
func (e *editor) replaceBuiltin(site *Site) dst.Node {
	called := e.current[site.Node].(*dst.CallExpr)
	comments := commentsWithin(called.Fun)
	called.Fun = e.rt(site.standIn)
	called.Args = []dst.Expr{e.siteArgument(site), commentBefore(called.Args[0], comments)}
	return called
}

// wrapValue turns an expression such as
//
//	make(chan T, n)
//
// into
//
//	ddgen.Made(site, make(chan T, n))
func (e *editor) wrapValue(site *Site) dst.Node {
	value := e.expr(site.Node.(ast.Expr))
	return inPlaceOf(e.record(site.standIn, site, site.pos, value), value)
}

func (f *finder) findMake(call *ast.CallExpr, stack []ast.Node) {
	// C has no channel types, so the syntax tells where cgo has left the type unknown.
	_, spelledOut := ast.Unparen(call.Args[0]).(*ast.ChanType)
	if spelledOut || typed.Element(f.TypeOf(call.Args[0])) != nil {
		f.add(&Site{Kind: Make, Node: call, Name: f.destination(call, stack), standIn: "Made"})
	}
}

// destination names the variable or field that receives the value of expr, if any does.
func (f *finder) destination(expr ast.Expr, stack []ast.Node) string {
	parent, child, stack := enclosing(expr, stack)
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
	if target == nil || typed.IsBlank(target) {
		return ""
	}
	return describe(target)
}

// structOf returns the type of literal if it is a struct.
func (f *finder) structOf(literal *ast.CompositeLit) *types.Struct {
	t, _ := typed.Dereference(f.TypeOf(literal))
	fields, _ := t.Underlying().(*types.Struct)
	return fields
}

// confine turns
//
//	ddgen.Made(site, make(chan T))
//
// into
//
//	ddgen.MadeConfined(site, make(chan T))
//
// where every operation that the channel can come to is recorded.
func (s *source) confine() {
	recorded := map[ast.Node]bool{}
	var makes []*Site
	for _, f := range s.files {
		for _, site := range f.sites {
			switch site.Kind {
			case Make:
				makes = append(makes, site)
			case Send, Receive, Range, Close:
				recorded[site.Node] = true
			case SendCase, ReceiveCase:
				operation, _, _ := typed.Operation(site.Node.(*ast.CommClause))
				recorded[operation] = true
			}
		}
	}
	proof := confine.Prove(s.Package, recorded)
	for _, site := range makes {
		if proof.Confined(site.Node.(*ast.CallExpr)) {
			site.standIn = "MadeConfined"
		}
	}
}
