package rewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"github.com/dave/dst"
	"github.com/dave/dst/dstutil"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// goStatement turns
//
//	go f()
//	go f(x, 1)
//
// into
//
//	go ddgen.Go(site, f)()
//	{
//		f0, a0 := f, x
//		ddgen.CheckFunc(f0)
//		go ddgen.Go(site, func() { f0(a0, 1) })()
//	}
//
// The function value and the arguments are still evaluated by the caller.
// Constants and declared functions stay in the call, which gives them their
// types. The block keeps the new variables out of the way of a goto.
func (e *editor) goStatement(site *Site) dst.Node {
	original := site.Node.(*ast.GoStmt)
	statement := e.current[original].(*dst.GoStmt)
	started := statement.Call
	start := func(function dst.Expr) {
		statement.Call = call(e.record("Go", site, site.pos, function))
	}
	if site.hoisting.direct {
		start(started.Fun)
		commentAbove(statement, commentsOf(started))
		return statement
	}

	preparation := e.evaluateOperands(original, site.hoisting, started)
	// What is left of the call goes on one line, and its comments above.
	comments := commentsWithin(started)
	e.unpin(started)
	start(funcLit(&dst.FieldList{}, nil, &dst.ExprStmt{X: undecorated(started)}))
	if len(preparation) == 0 {
		commentAbove(statement, comments)
		return statement
	}
	block := inPlaceOf(&dst.BlockStmt{}, statement)
	block.List = lines(append(preparation, statement)...)
	commentAbove(block, comments)
	return block
}

// evaluateOperands takes the hoisted operands out of the call, and returns
// the statements that evaluate them.
func (e *editor) evaluateOperands(original *ast.GoStmt, h *hoisting, started *dst.CallExpr) []dst.Stmt {
	var statements, checks []dst.Stmt
	var together *dst.AssignStmt // one assignment keeps the compiler's order of evaluation
	evaluate := func(value dst.Expr, names ...string) {
		value.Decorations().After = dst.None
		next := define(value, names...)
		if together == nil || len(names) > 1 {
			value.Decorations().Before = dst.None
			together = next
			statements = append(statements, next)
			return
		}
		together.Lhs, together.Rhs = append(together.Lhs, next.Lhs...), append(together.Rhs, value)
	}

	if h.receiver != nil {
		selector := e.current[typed.Uninstantiated(original.Call.Fun)].(*dst.SelectorExpr)
		name := e.temporary("r0")
		evaluate(selectReceiver(selector.X, h.receiver), name)
		selector.X = dst.NewIdent(name)
	} else if h.functionValue {
		name := e.temporary("f0")
		evaluate(started.Fun, name)
		started.Fun = dst.NewIdent(name)
		if h.mayBeNil {
			check := call(e.rt("CheckFunc"), dst.NewIdent(name))
			e.places[check] = original.Go
			checks = append(checks, &dst.ExprStmt{X: check})
		}
	}

	for i, operand := range h.operands {
		value := e.expr(operand.expr)
		if tuple, ok := e.TypeOf(operand.expr).(*types.Tuple); ok {
			var names []string
			started.Args = started.Args[:len(started.Args)-1]
			for i := range tuple.Len() {
				names = append(names, e.temporary(fmt.Sprint("a", i)))
				started.Args = append(started.Args, dst.NewIdent(names[i]))
			}
			evaluate(value, names...)
			continue
		}
		name := e.temporary(fmt.Sprint("a", i))
		var use dst.Expr = dst.NewIdent(name)
		evaluated := value
		switch operand.form {
		case asUntypedBool:
			use = e.untypedBool(use)
		case asConverted:
			evaluated = inPlaceOf(call(dst.NewIdent(e.TypeOf(operand.expr).Underlying().String()), value), value)
		case asAddress:
			use = addressOf(&dst.StarExpr{X: use})
		case asShiftCount:
			check := assign(dst.NewIdent("_"), &dst.BinaryExpr{X: number(0), Op: token.SHL, Y: dst.NewIdent(name)})
			e.places[check] = operand.expr.Pos() // a negative count panics in the caller
			checks = append([]dst.Stmt{check}, checks...)
		}
		dstutil.Apply(started, func(cursor *dstutil.Cursor) bool {
			if cursor.Node() == value {
				cursor.Replace(use)
			}
			return cursor.Node() != value
		}, nil)
		evaluate(evaluated, name)
	}
	return append(statements, checks...)
}

func (f *finder) findGo(statement *ast.GoStmt) {
	h, obstacle := f.planHoisting(statement.Call)
	if obstacle != "" {
		f.skip(statement.Pos(), Go+" statement", obstacle)
		return
	}
	f.add(&Site{Kind: Go, Node: statement, Name: f.startedName(statement.Call.Fun), hoisting: h})
}

// startedName names the function that a go statement starts.
func (f *finder) startedName(function ast.Expr) string {
	if literal, ok := ast.Unparen(function).(*ast.FuncLit); ok {
		return f.literals[literal]
	}
	declared, ok := f.Info.Uses[typed.NameIn(function)].(*types.Func)
	if !ok || f.FromC(function) {
		return describe(function)
	}
	if receiver := declared.Signature().Recv(); receiver != nil {
		t, _ := typed.Dereference(receiver.Type())
		if named, ok := types.Unalias(t).(*types.Named); ok {
			return named.Obj().Name() + "." + declared.Name()
		}
	}
	return describe(typed.Uninstantiated(function))
}

// nameLiterals numbers the function literals under root as the compiler does:
// main.func1, and main.func1.1 inside that.
func nameLiterals(root ast.Node, prefix string, names map[*ast.FuncLit]string) {
	count := 0
	ast.Inspect(root, func(node ast.Node) bool {
		literal, ok := node.(*ast.FuncLit)
		if ok {
			count++
			names[literal] = fmt.Sprint(prefix, count)
			nameLiterals(literal.Body, names[literal]+".", names)
		}
		return !ok
	})
}
