package rewrite

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// confine turns
//
//	ddgen.Made(site, make(chan T))
//
// into
//
//	ddgen.MadeConfined(site, make(chan T))
//
// where every operation that the channel can come to is recorded. Nobody need
// then wait on the channel itself, which is most of what a wait costs.
//
// A wrong yes would hang the program, so the proof allows only what it knows.
// The places that hold channels fall into classes: two are in one class if a
// value is copied between them. A class is exposed by any other use of a member.
func (s *source) confine() {
	if slices.Contains(s.pkg.Imports(), types.Unsafe) || slices.ContainsFunc(s.pkg.Imports(), isC) {
		return
	}
	c := confinement{source: s, leaders: map[holder]holder{}, recorded: map[ast.Node]bool{}, bodies: map[types.Object]bool{}}
	c.reflects = slices.ContainsFunc(s.pkg.Imports(), func(pkg *types.Package) bool { return pkg.Path() == "reflect" })
	for _, f := range s.files {
		c.list(f)
	}
	for _, f := range s.files {
		ast.PreorderStack(f.syntax, nil, func(node ast.Node, stack []ast.Node) bool {
			c.visit(node, stack)
			return true
		})
	}
	for _, f := range s.files {
		for _, site := range f.sites {
			if site.Kind == Make && c.holderOf(site.Node.(ast.Expr)) != nil && c.leader(site.Node) != c.leader(exposed{}) {
				site.standIn = "MadeConfined"
			}
		}
	}
}

func isC(pkg *types.Package) bool { return pkg.Path() == "C" || pkg.Path() == "runtime/cgo" }

// A holder is a place for a channel or an array of them: a *types.Var, a
// fieldName, the ast.Node of a make or of an array literal, or exposed.
type holder any

// A fieldName stands for all unexported fields of that name, since structs convert to each other.
type fieldName string

// exposed stands for every place that is not followed.
type exposed struct{}

type confinement struct {
	*source
	leaders  map[holder]holder // a union-find forest
	recorded map[ast.Node]bool
	bodies   map[types.Object]bool // the functions that are declared with one
	reflects bool                  // reflect.NewAt can read any field
}

func (c *confinement) list(f *file) {
	for _, site := range f.sites {
		if slices.Contains([]Kind{Send, Receive, Range, Close}, site.Kind) {
			c.recorded[site.Node] = true
		}
		for _, clause := range site.cases {
			c.recorded[operationOf(clause.Node.(*ast.CommClause))] = true
		}
	}
	for _, declaration := range f.syntax.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && function.Body != nil {
			c.bodies[c.info.Defs[function.Name]] = true
		}
	}
}

// operationOf returns the send or the receive of a select's case.
func operationOf(clause *ast.CommClause) ast.Node {
	switch comm := clause.Comm.(type) {
	case *ast.ExprStmt:
		return ast.Unparen(comm.X)
	case *ast.AssignStmt:
		return ast.Unparen(comm.Rhs[0])
	}
	return clause.Comm
}

func (c *confinement) leader(h holder) holder {
	root := h
	for c.leaders[root] != nil {
		root = c.leaders[root]
	}
	for h != root {
		h, c.leaders[h] = c.leaders[h], root
	}
	return root
}

// join puts two holders in one class. nil is exposed.
func (c *confinement) join(a, b holder) {
	if b == nil {
		b = exposed{}
	}
	a, b = c.leader(a), c.leader(b)
	if a != b {
		c.leaders[a] = b
	}
}

// closed reports whether no other package can name what this one declares. In any other, only local variables are followed.
func (c *confinement) closed() bool { return c.pkg.Name() == "main" }

// innermost returns the element type of an array of any depth, or else t.
func innermost(t types.Type) types.Type {
	for t != nil {
		array, ok := t.Underlying().(*types.Array)
		if !ok {
			break
		}
		t = array.Elem()
	}
	return t
}

func holdsChannels(t types.Type) bool {
	t = innermost(t)
	if t == nil {
		return false
	}
	_, ok := t.Underlying().(*types.Chan)
	return ok
}

// variable returns the holder that v is, or nil if it is not followed.
func (c *confinement) variable(v *types.Var) holder {
	v = v.Origin()
	switch {
	case v.Pkg() != c.pkg || !holdsChannels(v.Type()) || v.Embedded():
		return nil
	case !v.IsField() && v.Parent() != c.pkg.Scope():
		return v
	case !c.closed() || v.Exported():
		return nil
	case v.IsField() && c.reflects:
		return nil
	case v.IsField():
		return fieldName(v.Name())
	}
	return v
}

// holderOf returns the holder that expr reads or assigns, or nil if it is not followed.
func (c *confinement) holderOf(expr ast.Expr) holder {
	if !holdsChannels(c.info.TypeOf(expr)) {
		return nil
	}
	switch expr := expr.(type) {
	case *ast.Ident:
		if v, ok := c.info.ObjectOf(expr).(*types.Var); ok {
			return c.variable(v)
		}
	case *ast.SelectorExpr:
		if v, ok := c.info.Uses[expr.Sel].(*types.Var); ok {
			return c.variable(v)
		}
	case *ast.ParenExpr:
		return c.holderOf(expr.X)
	case *ast.IndexExpr:
		return c.holderOf(expr.X)
	case *ast.CompositeLit:
		return expr
	case *ast.CallExpr:
		if c.builtin(expr) == "make" {
			return expr
		} else if c.info.Types[expr.Fun].IsType() {
			return c.holderOf(expr.Args[0])
		} else if callee := c.callee(expr); callee != nil {
			return c.variable(callee.Results().At(0))
		}
	}
	return nil
}

// callee returns the signature, as declared, of the function that is certain to be called, if its body is in this package.
func (c *confinement) callee(call *ast.CallExpr) *types.Signature {
	switch function := ast.Unparen(call.Fun).(type) {
	case *ast.FuncLit:
		return c.info.TypeOf(function).(*types.Signature)
	case *ast.SelectorExpr:
		if selection := c.info.Selections[function]; selection == nil || selection.Kind() != types.MethodVal {
			return nil
		}
	}
	if function := typeutil.StaticCallee(c.info, call); function != nil && c.bodies[function.Origin()] {
		return function.Origin().Signature()
	}
	return nil
}
