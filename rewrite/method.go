package rewrite

import (
	"go/ast"
	"go/types"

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
		return e.record(site.wrapper, site, original.Pos(), e.reach(operand, site.receiver))
	}
	if e.info.Selections[original].Kind() == types.MethodVal {
		operand := selector.X
		selector.X = succeed(wrap(operand), operand)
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

func (f *finder) findMethod(selector *ast.SelectorExpr) {
	selection := f.info.Selections[selector]
	if selection == nil || selection.Kind() == types.FieldVal {
		return
	}
	row, ok := methodWrapper(selection.Obj().(*types.Func))
	if !ok {
		return
	}
	r := f.findReceiver(selection, row.pointer)
	r.alias = row.alias
	r.addressable = selection.Kind() == types.MethodExpr || f.info.Types[selector.X].Addressable()
	if r.hidden && r.alias == "" {
		f.leave(selector.Sel.Pos(), Method, "it is promoted through a field that this package cannot name")
		return
	}
	f.add(&Site{Kind: Method, Node: selector, Name: describe(selector.X), pos: selector.Sel.Pos(), wrapper: row.wrapper, receiver: r})
}
