package rewrite

import (
	"go/ast"
	"go/token"

	"github.com/dave/dst"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// rangeOverChannel turns
//
//	for v := range c { body }
//
// into a loop around one receive:
//
//	for channel := c; ; {
//		v, open := ddgen.RecvOK(site, channel)
//		if !open {
//			break
//		}
//		body
//	}
//
// v is declared inside the loop only from Go 1.22 on. Before that the loop starts
//
//	for channel, v := ddgen.Range(c); ; {
//
// and, as in "for v = range c", v is assigned once the receive has succeeded.
func (e *editor) rangeOverChannel(site *Site) dst.Node {
	original := site.Node.(*ast.RangeStmt)
	old := e.current[original].(*dst.RangeStmt)
	channel, open := e.temporary("channel"), e.temporary("open")
	loop := inPlaceOf(&dst.ForStmt{Init: define(old.X, channel), Body: old.Body}, old)
	e.places[loop] = original.For
	commentAbove(loop, commentsOf(old))
	old.X.Decorations().Before = dst.None

	receive := define(e.record("RecvOK", site, original.Range, dst.NewIdent(channel)), "_", open)
	start := []dst.Stmt{receive, &dst.IfStmt{
		Cond: &dst.UnaryExpr{Op: token.NOT, X: dst.NewIdent(open)},
		Body: &dst.BlockStmt{List: lines(&dst.BranchStmt{Tok: token.BREAK})},
	}}
	body := old.Body.List
	key, _ := original.Key.(*ast.Ident) // a name if the loop declares it
	if original.Tok == token.DEFINE {
		e.unpin(old.Key)
	}
	switch {
	case original.Key == nil:
	case typed.IsBlank(original.Key):
		commentAbove(loop, commentsOf(old.Key))
	case original.Tok == token.DEFINE && !e.file.Before("go1.22"):
		receive.Lhs[0] = old.Key
		if e.Info.Scopes[original.Body].Lookup(key.Name) != nil {
			body = lines(&dst.BlockStmt{List: body}) // the body declares the name again
		}
	default:
		if original.Tok == token.DEFINE {
			loop.Init = define(call(e.rt("Range"), old.X), channel, key.Name)
		}
		value := e.temporary("received")
		receive.Lhs[0] = dst.NewIdent(value)
		store := assign(old.Key, dst.NewIdent(value))
		e.places[store] = original.Key.Pos()
		start = append(start, store)
	}
	loop.Body.List = append(lines(start...), body...)
	return loop
}

func (f *finder) findRange(loop *ast.RangeStmt) {
	switch {
	case f.Unknown(loop.X):
		if loop.Value == nil {
			f.skip(loop.Pos(), Range, unknownType)
		}
	case typed.Element(f.TypeOf(loop.X)) != nil:
		f.add(&Site{Kind: Range, Node: loop, Name: describe(loop.X)})
	case typed.MapOf(f.TypeOf(loop.X)) != nil:
		f.findMapRange(loop)
	}
}
