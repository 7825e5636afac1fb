package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/ddgen/ddgen/rewrite/internal/library"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// findConsumer handles a library function that reads an io.Reader, which may be the standard input.
//
//	io.ReadAll(r)
//	io.ReadAll
//
// become
//
//	io.ReadAll(ddgen.Stdin(site, r))
//	ddgen.Consumer(site, io.ReadAll)
//
// The second form also serves calls whose reader cannot be wrapped where it
// stands: it is one of several results, or in a slice, or a later argument could change it.
func (f *finder) findConsumer(function ast.Expr, stack []ast.Node) {
	if !library.IsConsumer(f.Package, f.Info.Uses[typed.NameIn(function)]) {
		return
	}
	whole := &Site{Kind: Input, Node: function, Name: describe(function), standIn: "Consumer"}
	called, _ := callOf(function, stack)
	if called == nil {
		f.add(whole)
		return
	}
	signature := f.TypeOf(function).(*types.Signature)
	var sites []*Site
	for i, argument := range called.Args {
		_, isTuple := f.TypeOf(argument).(*types.Tuple)
		isReader := typed.TypeName(typed.ParameterFor(signature, i)) == typed.Name{Path: "io", Name: "Reader"}
		isSpread := called.Ellipsis.IsValid() && i == len(called.Args)-1
		wanted := isReader && f.mayBeFile(argument) && f.RuntimeCall(argument) != "Stdin"
		if isTuple || isReader && isSpread || wanted && f.RunsCode(called.Args[i+1:]...) && !f.isStable(argument) {
			f.add(whole)
			return
		}
		if wanted {
			sites = append(sites, &Site{Kind: Input, Node: argument, Name: describe(argument), standIn: "Stdin"})
		}
	}
	for _, site := range sites {
		f.add(site)
	}
}

// mayReadInput reports whether selector is the Read of an io.Reader, where t, which declares it, is an interface or a type parameter.
func (s *source) mayReadInput(selector *ast.SelectorExpr, t types.Type) bool {
	if selector.Sel.Name != "Read" || !types.IsInterface(t) || s.RuntimeCall(selector.X) != "" {
		return false
	}
	return types.Identical(s.Info.Selections[selector].Obj().Type(), readSignature.Type)
}

var readSignature, _ = types.Eval(token.NewFileSet(), nil, token.NoPos, "func([]byte) (int, error)")

// mayBeFile reports whether the value of expr may be an *os.File.
func (s *source) mayBeFile(expr ast.Expr) bool {
	t, isPointer := typed.Dereference(s.TypeOf(expr))
	if isPointer {
		return typed.TypeName(t) == typed.Name{Path: "os", Name: "File"}
	}
	return types.IsInterface(t) && !s.IsNil(expr)
}
