// Package confine proves that a channel never reaches uninstrumented code.
//
// Nobody need then wait on the channel itself, which is most of what a recorded wait costs.
// A wrong yes would hang the program, so the proof allows only the uses that it knows.
//
// It is a unification-based alias analysis, after Steensgaard. The places that hold channels fall into
// classes: two are in one class if a value is copied between them. Any other use of a place, but for
// a recorded operation, joins its class with that of exposed places. Start at [Prove].
package confine

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// A Proof knows which channels of a package are confined. A nil one knows of none.
type Proof struct {
	*typed.Package
	recorded map[ast.Node]bool
	parents  map[place]place       // a union-find forest
	bodies   map[types.Object]bool // the functions that are declared with one
	reflects bool                  // the package imports reflect, whose NewAt can read any field
}

// Prove follows the channels of pkg, all of whose files it must have. recorded holds the operations that will go
// through the runtime: send statements, receive expressions, range statements and calls of close.
func Prove(pkg *typed.Package, recorded map[ast.Node]bool) *Proof {
	p := &Proof{Package: pkg, recorded: recorded, parents: map[place]place{}, bodies: map[types.Object]bool{}}
	if p.imports("unsafe C runtime/cgo") { // any memory can be read, and the types may be incomplete
		return nil
	}
	p.reflects = p.imports("reflect")
	for _, f := range p.Files {
		for _, declaration := range f.Syntax.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok && function.Body != nil {
				p.bodies[p.Info.Defs[function.Name]] = true
			}
		}
	}
	for _, f := range p.Files {
		ast.PreorderStack(f.Syntax, nil, func(node ast.Node, stack []ast.Node) bool {
			p.visit(node, stack)
			return true
		})
	}
	return p
}

// Confined reports whether only recorded operations can reach the channel that a call of make returns.
func (p *Proof) Confined(call *ast.CallExpr) bool {
	return p != nil && p.placeOf(call) != nil && p.find(call) != p.find(exposed{})
}

func (p *Proof) imports(paths string) bool {
	return slices.ContainsFunc(p.Types.Imports(), func(pkg *types.Package) bool { return typed.Listed(paths, pkg.Path()) })
}

// A place holds a channel or an array of them: a *types.Var, a
// fieldName, the ast.Node of a make or of an array literal, or exposed.
type place any

// A fieldName stands for all unexported fields of that name, since structs convert to each other.
type fieldName string

// exposed stands for every place that is not followed.
type exposed struct{}

// find returns the place that stands for the class of member.
func (p *Proof) find(member place) place {
	root := member
	for p.parents[root] != nil {
		root = p.parents[root]
	}
	for member != root {
		member, p.parents[member] = p.parents[member], root
	}
	return root
}

// join puts two places in one class. nil is exposed.
func (p *Proof) join(a, b place) {
	if b == nil {
		b = exposed{}
	}
	a, b = p.find(a), p.find(b)
	if a != b {
		p.parents[a] = b
	}
}

// closed reports whether no other package can name what this one declares. If one can, only local variables are followed.
func (p *Proof) closed() bool { return p.Types.Name() == "main" }

// innermost returns the element type of an array of any depth, or else t.
func innermost(t types.Type) types.Type {
	if array, ok := t.Underlying().(*types.Array); ok {
		return innermost(array.Elem())
	}
	return t
}

func holdsChannels(t types.Type) bool {
	_, ok := innermost(t).Underlying().(*types.Chan)
	return ok
}

// variable returns the place that v is, or nil if it is not followed.
func (p *Proof) variable(v *types.Var) place {
	v = v.Origin()
	switch {
	case v.Pkg() != p.Types || !holdsChannels(v.Type()) || v.Embedded():
		return nil
	case !v.IsField() && v.Parent() != p.Types.Scope():
		return v
	case !p.closed(), v.Exported(), v.IsField() && p.reflects:
		return nil
	case v.IsField():
		return fieldName(v.Name())
	}
	return v
}

// placeOf returns the place that expr reads or assigns, or nil if it is not followed.
func (p *Proof) placeOf(expr ast.Expr) place {
	if !holdsChannels(p.TypeOf(expr)) {
		return nil
	}
	switch expr := expr.(type) {
	case *ast.Ident, *ast.SelectorExpr:
		if v, ok := p.Info.ObjectOf(typed.NameIn(expr)).(*types.Var); ok {
			return p.variable(v)
		}
	case *ast.ParenExpr:
		return p.placeOf(expr.X)
	case *ast.IndexExpr:
		return p.placeOf(expr.X)
	case *ast.CompositeLit:
		return expr
	case *ast.CallExpr:
		if p.Builtin(expr) == "make" {
			return expr
		} else if p.Info.Types[expr.Fun].IsType() {
			return p.placeOf(expr.Args[0])
		} else if callee := p.callee(expr); callee != nil {
			return p.variable(callee.Results().At(0))
		}
	}
	return nil
}

// callee returns the signature, as declared, of the function that is certain to be called, if its body is in this package.
func (p *Proof) callee(call *ast.CallExpr) *types.Signature {
	switch function := ast.Unparen(call.Fun).(type) {
	case *ast.FuncLit:
		return p.Info.TypeOf(function).(*types.Signature)
	case *ast.SelectorExpr:
		if selection := p.Info.Selections[function]; selection == nil || selection.Kind() != types.MethodVal {
			return nil
		}
	}
	if function := typeutil.StaticCallee(p.Info, call); function != nil && p.bodies[function.Origin()] {
		return function.Origin().Signature()
	}
	return nil
}
