package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"github.com/dave/dst"
)

// wrapReceiver turns
//
//	v.Send
//	reflect.Value.Send
//
// into
//
//	ddgen.Reflected(site, v).Send
//	ddgen.Unbound(reflect.Value.Send, func(receiver reflect.Value) interface{} { return ddgen.Reflected(site, receiver).Send })
//
// wherever they stand: in a call, after go or defer, or as a value. The second
// form names no type but the one that the user wrote, since the types of the
// parameters and results may have no names in this file.
func (e *editor) wrapReceiver(site *Site) dst.Node {
	original := site.Node.(*ast.SelectorExpr)
	selector := e.current[original].(*dst.SelectorExpr)
	wrap := func(operand dst.Expr) dst.Expr {
		standIn := e.standInFor(operand, site)
		if site.started != nil {
			return call(member(standIn, "Starting"), dst.NewIdent(e.constants[site.started]))
		}
		return standIn
	}
	if e.info.Selections[original].Kind() == types.MethodVal {
		operand := selector.X
		selector.X = succeed(wrap(operand), operand)
		if site.asFunc {
			selector.Sel.Name += "Func"
			return succeed(call(selector), selector)
		}
		return selector
	}

	name := e.temporary("receiver")
	receiverType := undecorated(dst.Clone(e.expr(ast.Unparen(original.X))).(dst.Expr))
	anything := &dst.InterfaceType{Methods: &dst.FieldList{Opening: true, Closing: true}}
	bind := &dst.FuncLit{
		Type: &dst.FuncType{Func: true, Params: field(name, receiverType), Results: field("", anything)},
		Body: &dst.BlockStmt{List: []dst.Stmt{
			&dst.ReturnStmt{Results: []dst.Expr{member(wrap(dst.NewIdent(name)), original.Sel.Name)}},
		}},
	}
	return succeed(call(e.rt("Unbound"), selector, bind), selector)
}

// standInFor returns the stand-in for the receiver that operand leads to, such as
//
//	ddgen.Mutex(site, &x.inner.Mutex)
//	ddgen.Embedded(site, ddgen.Mutex, &x, 0, 2)
func (e *editor) standInFor(operand dst.Expr, site *Site) dst.Expr {
	r, pos := site.receiver, site.Node.Pos()
	if !r.hidden {
		return e.record(site.standIn, site, pos, reach(operand, r))
	}
	if r.addressable && !r.outerPointer {
		operand = &dst.UnaryExpr{Op: token.AND, X: operand}
	}
	arguments := []dst.Expr{instantiate(e.rt(site.standIn), site.spelled), operand}
	for _, index := range r.indexes {
		arguments = append(arguments, number(index))
	}
	return e.record("Embedded", site, pos, arguments...)
}

func (f *finder) findMethod(selector *ast.SelectorExpr, stack []ast.Node) {
	selection := f.info.Selections[selector]
	if selection == nil || selection.Kind() == types.FieldVal {
		return
	}
	row, ok := f.recordedMethod(selection.Obj())
	r := f.findReceiver(selection, row.pointer)
	if operand := selection.Recv(); selection.Kind() == types.MethodVal && isTestContext(operand, selector.Sel.Name) {
		row.standIn, r = "TestContext", &receiver{isPointer: true, wantPointer: true, declaring: operand}
	} else if !ok {
		if row.standIn = lockStandIn(r.declaring, selector.Sel.Name); f.mayReadInput(selector, r.declaring) {
			row.standIn = "Stdin"
		} else if row.standIn == "" {
			return
		}
	}
	r.addressable = selection.Kind() == types.MethodExpr || f.info.Types[selector.X].Addressable()
	site := &Site{Kind: Method, Node: selector, Name: describe(selector.X), pos: selector.Sel.Pos(), standIn: row.standIn, receiver: r}
	if argument := typeArgument(row, r.declaring); r.hidden && argument != nil {
		if site.spelled = []dst.Expr{f.spell(argument, selector.Pos())}; site.spelled[0] == nil {
			f.leave(site.pos, Method, "it is promoted through an unexported field, and this file has no name for its type argument; wrap the call in a method beside the field")
			return
		}
	}

	called, above := callOf(selector, stack)
	if strings.HasSuffix(row.standIn, "Locker") && strings.HasSuffix(selector.Sel.Name, "Unlock") {
		// The program's own method may recover, which works only if defer calls it directly.
		site.asFunc = called == nil || isDeferred(called, above)
	}
	var started string
	if called != nil && len(called.Args) > 0 {
		started = f.startedName(called.Args[len(called.Args)-1])
		if selection.Kind() == types.MethodVal {
			f.planArgumentsFirst(site, called, above)
		}
	}
	if started != "" && row.standIn == "Testing" && selector.Sel.Name == "Run" {
		site.Name = started
	}
	if f.add(site) && started != "" && row.standIn == "WaitGroup" && selector.Sel.Name == "Go" {
		site.started = &Site{Kind: Started, Node: called, Name: started, pos: site.pos}
		f.add(site.started)
	}
}

func isDeferred(called *ast.CallExpr, stack []ast.Node) bool {
	statement, ok := stack[len(stack)-1].(*ast.DeferStmt)
	return ok && statement.Call == called
}

// typeArgument returns what a generic stand-in is instantiated with for a receiver of type t, or nil.
func typeArgument(row recordedType, t types.Type) types.Type {
	t, _ = dereference(t)
	switch row.standIn {
	case "AtomicPointer":
		return types.Unalias(t).(*types.Named).TypeArgs().At(0)
	case "Testing":
		return types.NewPointer(t)
	}
	return nil
}

// lockStandIn returns the stand-in for a method of t, if t is an interface or a
// type parameter and the method may turn out to be a mutex's.
func lockStandIn(t types.Type, method string) string {
	if !types.IsInterface(t) {
		return ""
	}
	has := func(name string, results ...*types.Var) bool {
		found, _, _ := types.LookupFieldOrMethod(t, false, nil, name)
		return found != nil && types.Identical(found.Type(), types.NewSignatureType(nil, nil, nil, nil, types.NewTuple(results...), false))
	}
	succeeded := types.NewParam(token.NoPos, nil, "", types.Typ[types.Bool])
	for _, side := range []struct{ standIn, lock, unlock string }{{"Locker", "Lock", "Unlock"}, {"ReadLocker", "RLock", "RUnlock"}} {
		if (method == side.lock || method == side.unlock || method == "Try"+side.lock && has(method, succeeded)) && has(side.lock) && has(side.unlock) {
			return side.standIn
		}
	}
	return ""
}

// isTestContext reports whether a selector is the Context of a *testing.T. It
// has no row in the tables, because an unexported type declares it for B and F too.
func isTestContext(operand types.Type, method string) bool {
	return method == "Context" && types.TypeString(types.Unalias(operand), nil) == "*testing.T"
}
