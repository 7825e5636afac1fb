package rewrite

import (
	"go/ast"
	"go/types"

	"github.com/dave/dst"
)

// send turns
//
//	c <- v
//
// into
//
//	ddgen.Send(site, c, v)
//
// or, when v is only assignable to the element type and would mislead type
// inference, into
//
//	ddgen.To(site, c).Send(v)
func (e *editor) send(site *Site) dst.Node {
	original := site.Node.(*ast.SendStmt)
	old := e.current[original]
	statement := succeed(&dst.ExprStmt{}, old)
	channel, value := e.expr(original.Chan), commentBefore(e.expr(original.Value), commentsOf(old))
	if e.infersElement(original) {
		statement.X = e.record("Send", site, original.Arrow, channel, value)
	} else {
		statement.X = call(member(e.record("To", site, original.Pos(), channel), "Send"), value)
		e.places[statement.X] = original.Arrow
	}
	return statement
}

// infersElement reports whether the two operands of send, as arguments of types
// chan<- T and T, make T the channel's element type.
func (s *source) infersElement(send *ast.SendStmt) bool {
	if s.untyped(send.Value) {
		return true
	}
	elementType := element(s.typeOf(send.Chan))
	return elementType != nil && !s.unknown(send.Value) && !s.generic(send.Value) &&
		types.Identical(elementType, s.typeOf(send.Value))
}
