package rewrite

import (
	"go/ast"
	"go/types"

	"github.com/dave/dst"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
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
//
// That reads c before it calls anything in v, and the compiler does so after. The
// language allows both, but where a block may stand the compiler's order is kept:
//
//	{
//		channel, value := c, f()
//		ddgen.To(site, channel).Send(value)
//	}
func (e *editor) send(site *Site) dst.Node {
	original := site.Node.(*ast.SendStmt)
	old := e.current[original]
	statement := inPlaceOf(&dst.ExprStmt{}, old)
	channel, value := e.expr(original.Chan), commentBefore(e.expr(original.Value), commentsOf(old))
	if e.infersElement(original) {
		statement.X = e.record("Send", site, original.Arrow, channel, value)
		return statement
	}
	var result dst.Stmt = statement
	if site.inBlock && e.HasEffects(original.Value) {
		channelName, valueName := e.temporary("channel"), e.temporary("value")
		operands := define(channel, channelName, valueName)
		operands.Rhs = append(operands.Rhs, value)
		channel, value = dst.NewIdent(channelName), dst.NewIdent(valueName)
		block := inPlaceOf(&dst.BlockStmt{}, statement)
		block.List, result = lines(operands, statement), block
	}
	statement.X = call(member(e.record("To", site, original.Pos(), channel), "Send"), value)
	e.places[statement.X] = original.Arrow
	return result
}

// holdsStatements reports whether a block may take the place of a statement whose parent is node.
func holdsStatements(node ast.Node) bool {
	switch node.(type) {
	case *ast.BlockStmt, *ast.CaseClause, *ast.CommClause, *ast.LabeledStmt:
		return true
	}
	return false
}

// infersElement reports whether the two operands of send, as arguments of types
// chan<- T and T, make T the channel's element type.
func (s *source) infersElement(send *ast.SendStmt) bool {
	if s.Untyped(send.Value) {
		return true
	}
	elementType := typed.Element(s.TypeOf(send.Chan))
	return elementType != nil && !s.Unknown(send.Value) && !s.Generic(send.Value) &&
		types.Identical(elementType, s.TypeOf(send.Value))
}
