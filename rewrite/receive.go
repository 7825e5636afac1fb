package rewrite

import (
	"go/ast"
	"go/types"

	"github.com/dave/dst"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// receive turns
//
//	<-c
//	v, ok = <-c
//
// into
//
//	ddgen.Recv(site, c)
//	v, ok = ddgen.RecvOK(site, c)
//
// The ok of a receive is untyped and a function's result is not. If ok has a
// named type, the results pass through a map index, whose ok is untyped too:
//
//	v, ok = ddgen.CommaOK(ddgen.RecvOK(site, c))[0]
func (e *editor) receive(site *Site) dst.Node {
	original := site.Node.(*ast.UnaryExpr)
	old := e.current[original]
	channel := e.expr(original.X)
	var result dst.Expr = e.record(site.standIn, site, site.pos, channel)
	if site.indexed {
		result = &dst.IndexExpr{X: call(e.rt("CommaOK"), result), Index: number(0)}
	}
	inPlaceOf(result, old)
	commentBefore(channel, commentsOf(old))
	return result
}

func (f *finder) findReceive(receive *ast.UnaryExpr, stack []ast.Node) {
	site := &Site{Kind: Receive, Node: receive, Name: describe(receive.X), standIn: "Recv"}
	switch parent, child, above := enclosing(receive, stack); parent := parent.(type) {
	case *ast.AssignStmt:
		if len(parent.Lhs) == 2 && len(parent.Rhs) == 1 && parent.Rhs[0] == child {
			site.standIn, site.indexed = "RecvOK", !f.takesBool(parent.Lhs[1])
		}
	case *ast.ValueSpec:
		if len(parent.Names) == 2 && len(parent.Values) == 1 {
			// The compiler crashes if a package-level declaration converts the results of a generic call.
			converts := len(above) == 0 && parent.Type != nil
			site.standIn, site.indexed = "RecvOK", converts || !f.takesBool(parent.Names[1])
		}
	}
	f.add(site)
}

// takesBool reports whether a value of type bool can be assigned to target.
func (s *source) takesBool(target ast.Expr) bool {
	if s.Unknown(target) {
		return typed.IsBlank(target) // _ has a type only in a declaration
	}
	return types.AssignableTo(types.Typ[types.Bool], s.TypeOf(target))
}
