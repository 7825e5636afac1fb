package rewrite

import (
	"go/ast"
	"strings"

	"github.com/dave/dst"

	"github.com/ddgen/ddgen/rewrite/internal/library"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// A method of an interface or a type parameter may turn out to be a recorded one. So
//
//	clock.timer.Stop()
//
// becomes
//
//	ddgen.ViaTimerStop(site, clock.timer).Stop()
//
// if its name and signature are a recorded method's, and the runtime finds out whose it is.

// bindDeferred turns
//
//	defer Closer.Close(c)
//
// into
//
//	defer ddgen.ViaClose(site, (Closer)(c)).Close()
//
// since the program's own method may recover, which works only if defer calls it directly.
func (e *editor) bindDeferred(site *Site) dst.Node {
	called := e.current[site.outer].(*dst.CallExpr)
	selector := e.current[site.Node].(*dst.SelectorExpr)
	receiver := call(&dst.ParenExpr{X: selector.X}, called.Args[0])
	selector.X, called.Args = e.standInFor(receiver, site), called.Args[1:]
	return nil
}

// mayRecover reports whether a method of that name is likely to call recover: one of this package does, or it is Close.
// The only recorded Close is a reflect.Value's, while any package's may be meant to be deferred.
func (s *source) mayRecover(method string) bool {
	for _, file := range s.files {
		for _, declaration := range file.Syntax.Decls {
			function, ok := declaration.(*ast.FuncDecl)
			if !ok || function.Recv == nil || function.Name.Name != method {
				continue
			}
			for node := range ast.Preorder(function) {
				if called, ok := node.(*ast.CallExpr); ok && s.Builtin(called) == "recover" {
					return true
				}
			}
		}
	}
	return method == "Close"
}

// isIndirectStandIn reports whether an earlier rewriting has made expr the stand-in for an interface.
func (s *source) isIndirectStandIn(expr ast.Expr) bool {
	called := s.RuntimeCall(expr)
	if called == "Embedded" {
		called = typed.NameIn(expr.(*ast.CallExpr).Args[1]).Name
	}
	return strings.HasPrefix(called, library.IndirectPrefix)
}

// showsVariables reports whether the call of a method of an interface is likely enough to be an operation
// that it should pass the variables in scope.
func (site *Site) showsVariables() bool {
	method, isIndirect := strings.CutPrefix(site.standIn, library.IndirectPrefix)
	return strings.HasSuffix(site.standIn, "Locker") || isIndirect && !typed.Listed("Close Next Seq Seq2 MapKeys SetMapIndex Context ContextDone ContextErr", method)
}
