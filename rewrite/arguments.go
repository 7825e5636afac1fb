package rewrite

import (
	"fmt"
	"go/ast"
	"go/types"

	"github.com/dave/dst"
)

// argumentsFirst turns a call whose arguments could change its receiver,
//
//	x.timer.Reset(x.next())
//
// into one that reads the receiver after them, as the compiler does. As a statement it becomes
//
//	{
//		a0 := x.next()
//		ddgen.Timer(site, x.timer).Reset(a0)
//	}
//
// and where no block may stand,
//
//	func(a0 time.Duration) bool { return ddgen.Timer(site, x.timer).Reset(a0) }(x.next())
func (e *editor) argumentsFirst(site *Site) dst.Node {
	if e.MethodValue(site.Node.(ast.Expr)) == nil {
		return e.bindDeferred(site)
	}
	if original, ok := site.outer.(*ast.ExprStmt); ok {
		statement := e.current[original].(*dst.ExprStmt)
		called := e.expr(ast.Unparen(original.X)).(*dst.CallExpr)
		block := inPlaceOf(&dst.BlockStmt{}, statement)
		block.List = lines(append(e.evaluateOperands(nil, site.hoisting, called), statement)...)
		return block
	}

	called := e.current[site.outer].(*dst.CallExpr)
	inner := call(called.Fun)
	e.places[inner] = site.outer.(*ast.CallExpr).Lparen
	for i, parameter := range site.signature.Params.List {
		name := e.temporary(fmt.Sprint("a", i))
		parameter.Names, inner.Args = []*dst.Ident{dst.NewIdent(name)}, append(inner.Args, dst.NewIdent(name))
	}
	var body dst.Stmt = &dst.ExprStmt{X: inner}
	if site.signature.Results != nil {
		body = returning(inner)
	}
	called.Fun = &dst.FuncLit{Type: site.signature, Body: &dst.BlockStmt{List: []dst.Stmt{body}}}
	return nil
}

func (f *finder) planArgumentsFirst(site *Site, called *ast.CallExpr, stack []ast.Node) {
	x, r := site.Node.(*ast.SelectorExpr).X, site.receiver
	if !f.RunsCode(called.Args...) || f.RunsCode(x) ||
		r.wantPointer && !r.isPointer && f.isStableField(x, r.indexes) || len(r.indexes) == 0 && f.isStable(x) {
		return
	}
	switch parent, _, above := enclosing(called, stack); parent.(type) {
	case *ast.GoStmt, *ast.DeferStmt:
		return // a function literal would read the receiver later still
	case *ast.ExprStmt:
		h, planned := &hoisting{}, holdsStatements(above[len(above)-1])
		for _, argument := range called.Args {
			planned = planned && f.planArgument(h, argument, false) == ""
		}
		if planned {
			site.outer, site.hoisting = parent, h
			return
		}
	}
	if site.runsSubtest() {
		return // the literal would not be a test helper
	}
	signature := f.TypeOf(called.Fun).(*types.Signature)
	nameless := types.NewSignatureType(nil, nil, nil, unnamed(signature.Params()), unnamed(signature.Results()), false)
	if spelled, ok := f.typeExpr(nameless, called.Pos()).(*dst.FuncType); ok {
		site.outer, site.signature = called, spelled
	}
}

func unnamed(tuple *types.Tuple) *types.Tuple {
	var variables []*types.Var
	for variable := range tuple.Variables() {
		variables = append(variables, types.NewParam(variable.Pos(), nil, "", variable.Type()))
	}
	return types.NewTuple(variables...)
}
