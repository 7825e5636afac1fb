package rewrite

import (
	"go/ast"
	"go/types"
	"strings"

	"github.com/dave/dst"

	"github.com/ddgen/ddgen/rewrite/internal/library"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// routeFunction turns
//
//	os.Exit
//	time.Sleep
//	maps.Keys(m)
//	maps.Keys[M]
//
// into
//
//	ddgen.Exit(site, os.Exit)
//	ddgen.Time(site).Sleep
//	ddgen.MapKeys(site, m)
//	ddgen.Bind(site, ddgen.MapKeys[M])
//
// wherever they stand: in a call, after go or defer, or as a value.
func (e *editor) routeFunction(site *Site) dst.Node {
	function := e.expr(site.Node.(ast.Expr))
	switch site.route {
	case library.ThroughPackage:
		standIn := e.record(site.standIn, site, site.pos)
		if selector, ok := function.(*dst.SelectorExpr); ok {
			selector.X = inPlaceOf(standIn, selector.X)
			return nil
		}
		return inPlaceOf(&dst.SelectorExpr{X: standIn, Sel: function.(*dst.Ident)}, function)
	case library.ThroughFunction:
		if selector, ok := function.(*dst.SelectorExpr); ok {
			selector.X.(*dst.Ident).Name, selector.Sel.Name = e.runtime, site.standIn
			return nil
		}
		return inPlaceOf(e.rt(site.standIn), function)
	}
	return e.wrapValue(site)
}

// passSite finishes routeFunction's work on the call or the value around a function of rt. It turns
//
//	ddgen.MapKeys(m)
//	ddgen.MapKeys[M]
//
// into
//
//	ddgen.MapKeys(site, m)
//	ddgen.Bind(site, ddgen.MapKeys[M])
func (e *editor) passSite(site *Site) dst.Node {
	use := e.expr(site.outer.(ast.Expr))
	if called, ok := use.(*dst.CallExpr); ok {
		called.Args = append([]dst.Expr{e.siteArgument(site)}, called.Args...)
		return nil
	}
	return inPlaceOf(e.record("Bind", site, site.pos, instantiate(use, site.typeArguments)), use)
}

// findFunction handles name if it is an identifier, perhaps qualified, of a recorded function.
func (f *finder) findFunction(name ast.Expr, stack []ast.Node) {
	row, ok := library.FunctionOf(f.Package, f.Info.Uses[typed.NameIn(name)])
	if !ok || strings.HasPrefix(types.ExprString(name), "_cover_atomic_.") { // a counter that go's cover tool has added
		return
	}
	site := &Site{Kind: Function, Node: name, Name: describe(name), standIn: row.StandIn, route: row.Route}
	value, stack := withTypeArguments(name, stack)
	called, above := callOf(value, stack)
	switch {
	case called == nil:
	case row.Naming == library.AfterOperand:
		site.Name = describe(f.addressedOperand(called.Args[0]))
	case row.Naming == library.AfterDestination:
		site.Name = f.destination(called, above)
	case row.Naming == library.AfterStarted:
		site.Name = f.startedName(called.Args[len(called.Args)-1])
	}

	switch {
	case row.Route != library.ThroughFunction:
	case called != nil && !f.spreadsResults(called):
		site.outer = called
	case f.Info.Uses[typed.NameIn(name)].(*types.Func).Signature().Params().Len() > 1:
		f.skip(name.Pos(), Function, "it is a value, or takes its arguments from one call; call it with each argument written out")
		return
	default:
		// Bind cuts a generic function off from the context that gives it its type arguments.
		site.outer = value
		if f.Generic(name) && !f.inferMissing(site, f.Info.Instances[typed.NameIn(name)].TypeArgs) {
			f.skip(name.Pos(), Function, "this file has no name for one of its type arguments; call it from a function literal")
			return
		}
	}
	f.add(site)
}

// spreadsResults reports whether the arguments of called are the results of one call.
func (s *source) spreadsResults(called *ast.CallExpr) bool {
	_, isTuple := s.TypeOf(called.Args[0]).(*types.Tuple)
	return isTuple
}

// inferMissing writes out the type arguments that a generic function of rt needs as a value, and reports whether it could.
func (f *finder) inferMissing(site *Site, arguments *types.TypeList) bool {
	given, needed := 0, 1 // the first determines the others, with two exceptions
	switch indexed := site.outer.(type) {
	case *ast.IndexExpr:
		given = 1
	case *ast.IndexListExpr:
		given = len(indexed.Indices)
	}
	if site.standIn == "OnceValues" || site.standIn == "MapCollect" {
		needed = 2
	}
	for i := given; i < needed; i++ {
		argument := f.typeExpr(arguments.At(i), site.Node.Pos())
		if argument == nil {
			return false
		}
		site.typeArguments = append(site.typeArguments, argument)
	}
	return true
}

// withTypeArguments returns the name of a function together with its type arguments, if it has any, and the ancestors of that.
func withTypeArguments(name ast.Expr, stack []ast.Node) (ast.Expr, []ast.Node) {
	parent, _, rest := enclosing(name, stack)
	if instance, ok := parent.(ast.Expr); ok && typed.Uninstantiated(instance) == name {
		return instance, rest
	}
	return name, stack
}

// callOf returns the call whose function is expr, if there is one, and that call's ancestors.
func callOf(expr ast.Expr, stack []ast.Node) (*ast.CallExpr, []ast.Node) {
	parent, child, above := enclosing(expr, stack)
	if called, ok := parent.(*ast.CallExpr); ok && called.Fun == child {
		return called, above
	}
	return nil, nil
}

// addressedOperand returns x if expr is &x under any conversions, and otherwise expr.
func (s *source) addressedOperand(expr ast.Expr) ast.Expr {
	if address, ok := s.addressIn(expr).(*ast.UnaryExpr); ok {
		return address.X
	}
	return expr
}
