package rewrite

import (
	"go/ast"
	"go/token"

	"github.com/dave/dst"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// rangeOverMap turns
//
//	for k, v := range m { body }
//
// into
//
//	for entry := ddgen.RangeMap(site, m); entry.Next(); {
//		k, v := entry.Take()
//		body
//	}
//
// k and v are declared inside the loop only from Go 1.22 on. Before that the loop starts
//
//	for entry, k, v := ddgen.WithVariables(ddgen.RangeMap(site, m)); entry.Next(); {
//
// and assigns them, as "for k, v = range m" does.
func (e *editor) rangeOverMap(site *Site) dst.Node {
	original := site.Node.(*ast.RangeStmt)
	old := e.current[original].(*dst.RangeStmt)
	entry := e.temporary("entry")
	part := func(name string) dst.Expr { return member(dst.NewIdent(entry), name) }

	old.X.Decorations().Before = dst.None
	iterator := e.record(site.standIn, site, original.Range, old.X)
	next := call(part("Next"))
	loop := inPlaceOf(&dst.ForStmt{Init: define(iterator, entry), Cond: next, Body: old.Body}, old)
	e.places[loop], e.places[next] = original.For, original.For
	commentAbove(loop, commentsOf(old))

	store := &dst.AssignStmt{Lhs: []dst.Expr{dst.NewIdent("_"), dst.NewIdent("_")}, Tok: original.Tok, Rhs: []dst.Expr{call(part("Take"))}}
	declared, redeclared := []string{entry, "_", "_"}, false
	for i, target := range []ast.Expr{original.Key, original.Value} {
		if target == nil {
			continue
		}
		edited := e.expr(target)
		if typed.IsBlank(target) || original.Tok == token.DEFINE {
			commentAbove(loop, commentsOf(edited))
			e.unpin(undecorated(edited))
		}
		if typed.IsBlank(target) {
			continue
		}
		if original.Tok == token.DEFINE {
			declared[i+1] = target.(*ast.Ident).Name
			redeclared = redeclared || e.Info.Scopes[original.Body].Lookup(declared[i+1]) != nil
		}
		store.Lhs[i] = edited
	}
	e.places[store] = original.Key.Pos()

	body := old.Body.List
	switch {
	case original.Tok == token.DEFINE && e.file.Before("go1.22"):
		loop.Init, store.Tok = define(call(e.rt("WithVariables"), iterator), declared...), token.ASSIGN
	case redeclared:
		body = lines(&dst.BlockStmt{List: body})
	}
	loop.Body.List = append(lines(store), body...)
	return loop
}

// findMapRange handles a loop that can tell in which order it gets the entries.
func (f *finder) findMapRange(loop *ast.RangeStmt) {
	site := &Site{Kind: MapRange, Node: loop, Name: describe(loop.X)}
	switch {
	case loop.Value != nil && !typed.IsBlank(loop.Value):
		site.standIn = "RangeMap"
	case loop.Key != nil && !typed.IsBlank(loop.Key):
		site.standIn = "RangeKeys"
	default:
		return
	}
	f.add(site)
}
