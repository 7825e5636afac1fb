// Package liveness tells which local variables generated code may name at a point of a function.
//
// Naming a variable must change nothing for the program: it must add no data race, move nothing
// to the heap, and keep no memory alive that the collector could otherwise free. [Analyze] finds
// what may write each variable and which closures capture it. [Variables.Flow] finds where each is live,
// as the compiler sees it, down to the words that it splits a small struct into.
package liveness

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// Variables is what one walk over a top-level declaration learns of its variables.
type Variables struct {
	*typed.Package
	JumpsBack bool // a goto makes a loop, so positions do not tell what runs first

	file       *typed.File
	usages     map[*types.Var]*Usage
	functions  map[ast.Node]*Closure // by *ast.FuncDecl or *ast.FuncLit
	references map[*types.Var][]Reference
}

// A Usage says what may write a local variable.
type Usage struct {
	Addressed bool
	Assigned  token.Pos // the end of the last assignment after its declaration
	Captured  token.Pos // from where on code may run after a literal has captured it

	conditional bool // some of that is in code that the compiler may drop
	generated   bool // an earlier rewriting declared it
	constant    bool // it is declared with a constant, or with no value
	computed    bool // it is later assigned something other than a constant
}

// Shared reports whether another goroutine may write the variable, through its address or through a literal.
// If every assignment is over by the time that it is captured, it is safe to read, and the compiler gives the literal a copy.
func (u *Usage) Shared() bool { return u.Addressed || u.Captured.IsValid() && u.Assigned > u.Captured }

// Fixed reports whether the variable keeps the value that it is declared with.
func (u *Usage) Fixed() bool { return !u.Addressed && !u.Assigned.IsValid() }

// A Closure is code that the compiler makes a function of: a declared
// function, a literal, or the body of a range over a function.
type Closure struct {
	Node     ast.Node // its own variables are declared within this
	Scope    *types.Scope
	Captured []*types.Var // in the order of their first use

	// These are nil for the body of a loop.
	Signature *ast.FuncType
	Body      *ast.BlockStmt

	outer    *Closure
	captures map[*types.Var]bool // the set of Captured
}

// A Context is what surrounds a node.
type Context struct {
	Scope    *types.Scope
	Closure  *Closure
	Function *Closure // the closure, or the nearest around it that is not a loop's body

	backEdge    *backEdge
	conditional bool // a constant decides whether the node is compiled
}

// A backEdge is a statement in which control may pass from here to an earlier position.
type backEdge struct {
	outer *backEdge
	start token.Pos
	// shares is where the declarations end of the variables that all iterations of a loop share.
	shares token.Pos
}

// Analyze walks root, which is the body of the function parent or the value of a package's variable.
// It calls visit, unless that is nil, for each node within a function. The usages are complete only once it returns.
func Analyze(pkg *typed.Package, file *typed.File, root, parent ast.Node, visit func(node ast.Node, stack []ast.Node, around Context)) *Variables {
	vs := &Variables{Package: pkg, file: file, usages: map[*types.Var]*Usage{}, functions: map[ast.Node]*Closure{}, references: map[*types.Var][]Reference{}}
	contexts := []Context{{}} // inside each node of the stack
	if function, ok := parent.(*ast.FuncDecl); ok {
		contexts[0] = vs.enterFunction(Context{}, function, function.Type, function.Body)
	}
	vs.Walk(root, parent, func(node ast.Node, stack []ast.Node) bool {
		around := vs.contextOf(node, stack, contexts[len(stack)-1])
		contexts = append(contexts[:len(stack)], around)
		if around.Function == nil {
			return true
		}
		if visit != nil {
			visit(node, stack, around)
		}
		vs.note(node, around)
		for _, name := range vs.TemporariesOf(node) {
			vs.Usage(vs.Local(name)).generated = true
		}
		return true
	})
	return vs
}

// Function returns the closure of an *ast.FuncDecl or an *ast.FuncLit.
func (vs *Variables) Function(node ast.Node) *Closure { return vs.functions[node] }

func (vs *Variables) enterFunction(around Context, node ast.Node, signature *ast.FuncType, body *ast.BlockStmt) Context {
	around.Scope = vs.Info.Scopes[signature]
	around.Closure = &Closure{outer: around.Closure, Node: node, Scope: around.Scope, Signature: signature, Body: body, captures: map[*types.Var]bool{}}
	around.Function, vs.functions[node] = around.Closure, around.Closure
	return around
}

// contextOf returns the context inside node, given the one inside its parent.
func (vs *Variables) contextOf(node ast.Node, stack []ast.Node, around Context) Context {
	if scope := vs.Info.Scopes[node]; scope != nil {
		around.Scope = scope
	}
	switch parent := stack[len(stack)-1].(type) {
	case *ast.RangeStmt:
		if node == parent.Body && vs.RangesOverFunction(parent) {
			around.Closure = &Closure{outer: around.Closure, Node: parent, Scope: vs.Info.Scopes[parent], captures: map[*types.Var]bool{}}
		}
	case *ast.CommClause:
		if node == parent.Comm { // all operands are evaluated before any case assigns
			around.backEdge = &backEdge{outer: around.backEdge, start: stack[len(stack)-2].Pos()}
		}
	case *ast.CaseClause:
		if node.Pos() < parent.Colon { // the default may stand above
			around.backEdge = &backEdge{outer: around.backEdge, start: stack[len(stack)-2].Pos()}
		}
	}
	loop := func(body *ast.BlockStmt) {
		around.backEdge = &backEdge{outer: around.backEdge, start: node.Pos()}
		if vs.file.Before("go1.22") {
			around.backEdge.shares = body.Pos()
		}
	}
	switch node := node.(type) {
	case *ast.FuncLit:
		around = vs.enterFunction(around, node, node.Type, node.Body)
	case *ast.ForStmt:
		loop(node.Body)
	case *ast.RangeStmt:
		loop(node.Body)
	case *ast.IfStmt:
		around.conditional = around.conditional || vs.folds(node.Cond)
	case *ast.SwitchStmt:
		around.conditional = around.conditional || node.Tag != nil && vs.Constant(node.Tag)
	}
	return around
}

// folds reports whether a constant may decide a condition. Its value does not
// count, since it may differ from one build to the next.
func (vs *Variables) folds(condition ast.Expr) bool {
	if both, ok := ast.Unparen(condition).(*ast.BinaryExpr); ok && (both.Op == token.LAND || both.Op == token.LOR) {
		return vs.folds(both.X) || vs.folds(both.Y)
	}
	return vs.Constant(condition)
}

// Usage returns the usage of a local variable. That of nil means nothing.
func (vs *Variables) Usage(v *types.Var) *Usage {
	if vs.usages[v] == nil {
		vs.usages[v] = &Usage{}
	}
	return vs.usages[v]
}

// note records what node itself does to variables.
func (vs *Variables) note(node ast.Node, around Context) {
	touch := func(v *types.Var) *Usage {
		u := vs.Usage(v)
		u.conditional = u.conditional || around.conditional
		return u
	}
	assignConstant := func(v *types.Var) { touch(v).Assigned = max(touch(v).Assigned, node.End()) }
	assign := func(v *types.Var) {
		assignConstant(v)
		touch(v).computed = true
	}
	if operand := vs.Addressed(node); operand != nil {
		touch(vs.Storage(operand)).Addressed = true
	}
	switch node := node.(type) {
	case *ast.Ident:
		vs.mention(node, around)
	case *ast.AssignStmt:
		isPlain := len(node.Lhs) == len(node.Rhs) && (node.Tok == token.ASSIGN || node.Tok == token.DEFINE)
		for i, target := range node.Lhs {
			if !isPlain || !vs.Constant(node.Rhs[i]) {
				assign(vs.Storage(target))
			} else if name, ok := target.(*ast.Ident); ok && vs.Info.Defs[name] != nil {
				vs.Usage(vs.Local(name)).constant = true
			} else {
				assignConstant(vs.Storage(target))
			}
		}
	case *ast.ValueSpec:
		for i, name := range node.Names {
			vs.Usage(vs.Local(name)).constant = len(node.Values) == 0 || len(node.Values) == len(node.Names) && vs.Constant(node.Values[i])
		}
	case *ast.IncDecStmt:
		assign(vs.Storage(node.X))
	case *ast.RangeStmt:
		for _, target := range []ast.Expr{node.Key, node.Value} {
			if name, ok := target.(*ast.Ident); ok && node.Tok == token.DEFINE && vs.file.Before("go1.22") {
				assign(vs.Local(name))
			}
			assign(vs.Storage(target))
		}
	case *ast.ReturnStmt:
		if len(node.Results) > 0 {
			for _, name := range typed.ResultNames(around.Function.Signature) {
				assign(vs.Local(name))
			}
		}
	case *ast.BranchStmt:
		if label := vs.Info.Uses[node.Label]; node.Tok == token.GOTO && (label == nil || label.Pos() < node.Pos()) {
			vs.JumpsBack = true
		}
	}
}

// mention notes that the closures between name and the declaration of its variable capture that variable.
func (vs *Variables) mention(name *ast.Ident, around Context) {
	v := vs.Local(name)
	if v == nil || vs.Info.Uses[name] != v {
		return
	}
	if u := vs.Usage(v); v.Pos() < around.Function.Node.Pos() && !u.Captured.IsValid() {
		u.Captured, u.conditional = name.Pos(), u.conditional || around.conditional
		for d := around.backEdge; d != nil && v.Pos() < max(d.start, d.shares); d = d.outer {
			u.Captured = d.start
		}
	}
	for c := around.Closure; !around.conditional && c != nil && v.Pos() < c.Node.Pos() && !c.captures[v]; c = c.outer {
		c.captures[v], c.Captured = true, append(c.Captured, v)
	}
}

// A Passing is the way in which generated code may give a local variable to the runtime.
type Passing int

// The ways of passing.
const (
	LeftOut Passing = iota
	Copied
	CopiedIfLive // naming it later would keep what it points to; see references.go
	AddressIfLive
)

// Passing returns how v may be passed.
func (vs *Variables) Passing(v *types.Var) Passing {
	u, c := vs.Usage(v), vs.ContentOf(v.Type())
	switch {
	case u.generated || c.Invalid:
		return LeftOut
	case u.Shared():
		if u.Captured.IsValid() && u.conditional {
			return LeftOut // the compiler may capture it by value, which its address would prevent
		}
		return AddressIfLive
	case u.Captured.IsValid() && u.Assigned.IsValid() && vs.JumpsBack:
		return LeftOut // positions do not tell which comes first
	case !c.Copyable():
		return LeftOut
	case c.Pointer, c.Text && (!u.constant || u.computed):
		return CopiedIfLive
	}
	return Copied
}
