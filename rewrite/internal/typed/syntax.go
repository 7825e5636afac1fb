package typed

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// TypeOf is like [types.Info.TypeOf], but gives the invalid type in place of nil.
func (p *Package) TypeOf(expr ast.Expr) types.Type {
	if t := p.Info.TypeOf(expr); t != nil {
		return t
	}
	return types.Typ[types.Invalid]
}

// Unknown reports whether expr has no type, which happens only around cgo.
func (p *Package) Unknown(expr ast.Expr) bool {
	return p.TypeOf(expr).Underlying() == types.Typ[types.Invalid]
}

// NameIn returns the identifier that expr ends in: f in f, p.f, x.f and (f[T]).
func NameIn(expr ast.Expr) *ast.Ident {
	switch expr := Uninstantiated(expr).(type) {
	case *ast.Ident:
		return expr
	case *ast.SelectorExpr:
		return expr.Sel
	}
	return nil
}

// Uninstantiated strips parentheses and what may be type arguments from expr.
func Uninstantiated(expr ast.Expr) ast.Expr {
	switch indexed := ast.Unparen(expr).(type) {
	case *ast.IndexExpr:
		expr = indexed.X
	case *ast.IndexListExpr:
		expr = indexed.X
	}
	return ast.Unparen(expr)
}

// Builtin returns the name of the built-in function that call calls, or "".
func (p *Package) Builtin(call *ast.CallExpr) string {
	if builtin, ok := p.Info.Uses[NameIn(call.Fun)].(*types.Builtin); ok {
		return builtin.Name()
	}
	return ""
}

// Generic reports whether expr names a generic function or method.
func (p *Package) Generic(expr ast.Expr) bool {
	function, ok := p.Info.Uses[NameIn(expr)].(*types.Func)
	return ok && function.Origin().Signature().TypeParams().Len() > 0
}

func (p *Package) IsNil(expr ast.Expr) bool {
	name, _ := ast.Unparen(expr).(*ast.Ident)
	_, ok := p.Info.Uses[name].(*types.Nil)
	return ok
}

func (p *Package) Constant(expr ast.Expr) bool {
	return p.Info.Types[expr].Value != nil
}

// Untyped reports whether expr takes its type from its context. The type
// checker records only the type that it took.
func (p *Package) Untyped(expr ast.Expr) bool {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.BasicLit:
		return true
	case *ast.Ident, *ast.SelectorExpr:
		if constant, ok := p.Info.Uses[NameIn(expr)].(*types.Const); ok {
			basic, ok := constant.Type().(*types.Basic)
			return ok && basic.Info()&types.IsUntyped != 0
		}
		return p.IsNil(expr)
	case *ast.UnaryExpr:
		return expr.Op != token.ARROW && expr.Op != token.AND && p.Untyped(expr.X)
	case *ast.BinaryExpr:
		switch expr.Op {
		case token.EQL, token.NEQ, token.LSS, token.LEQ, token.GTR, token.GEQ:
			return true
		case token.SHL, token.SHR:
			return p.Untyped(expr.X)
		}
		return p.Untyped(expr.X) && p.Untyped(expr.Y)
	case *ast.CallExpr:
		switch p.Builtin(expr) {
		case "min", "max", "real", "imag", "complex":
			return p.Constant(expr) && !slices.ContainsFunc(expr.Args, func(arg ast.Expr) bool { return !p.Untyped(arg) })
		}
	}
	return false
}

// HasEffects reports whether evaluating expr calls a function or receives.
func (p *Package) HasEffects(expr ast.Expr) bool {
	found := false
	ast.Inspect(expr, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit:
			return false
		case *ast.CallExpr:
			if p.Constant(node) {
				return false
			}
			found = found || !p.Info.Types[node.Fun].IsType()
		case *ast.UnaryExpr:
			found = found || node.Op == token.ARROW
		}
		return !found
	})
	return found
}

// unevaluated reports whether expr, a child of parent, matters only for its
// type. A call in its place could stop a constant from being one.
func (p *Package) unevaluated(expr ast.Expr, parent ast.Node) bool {
	if p.Constant(expr) {
		return true
	}
	switch parent := parent.(type) {
	case *ast.CallExpr:
		name := p.Builtin(parent)
		return name == "Sizeof" || name == "Alignof" || name == "Offsetof"
	case *ast.RangeStmt:
		if expr != parent.X || parent.Value != nil {
			return false
		}
		ranged, _ := Dereference(p.TypeOf(expr))
		_, isArray := ranged.Underlying().(*types.Array)
		return isArray && !p.HasEffects(expr)
	}
	return false
}

func IsBlank(expr ast.Expr) bool {
	name, ok := ast.Unparen(expr).(*ast.Ident)
	return ok && name.Name == "_"
}

// RunsCode reports whether evaluating any of exprs calls a function that is not
// built in, or receives, and so may change a variable.
func (p *Package) RunsCode(exprs ...ast.Expr) (found bool) {
	for _, expr := range exprs {
		ast.Inspect(expr, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncLit:
				return false
			case *ast.CallExpr:
				found = found || !p.Info.Types[node.Fun].IsType() && (p.Builtin(node) == "" || p.Builtin(node) == "copy")
			case *ast.UnaryExpr:
				found = found || node.Op == token.ARROW
			}
			return !found
		})
	}
	return found
}

// MethodValue returns the selection if expr is x.Method, perhaps instantiated.
func (p *Package) MethodValue(expr ast.Expr) *types.Selection {
	selector, _ := Uninstantiated(expr).(*ast.SelectorExpr)
	if selection := p.Info.Selections[selector]; selection != nil && selection.Kind() == types.MethodVal {
		return selection
	}
	return nil
}

// Converted returns x if expr is a conversion T(x).
func (p *Package) Converted(expr ast.Expr) ast.Expr {
	if call, ok := ast.Unparen(expr).(*ast.CallExpr); ok && p.Info.Types[call.Fun].IsType() {
		return call.Args[0]
	}
	return nil
}

// RangesOverFunction reports whether node is a loop whose body the compiler makes a function of.
func (p *Package) RangesOverFunction(node ast.Node) bool {
	loop, ok := node.(*ast.RangeStmt)
	return ok && len(TermsOf[*types.Signature](p.TypeOf(loop.X))) > 0
}

// Operation returns the send statement or the receive expression of a select's case.
// It also returns the channel and, of a send, the value.
func Operation(clause *ast.CommClause) (operation ast.Node, channel, value ast.Expr) {
	if send, ok := clause.Comm.(*ast.SendStmt); ok {
		return send, send.Chan, send.Value
	}
	receive := ast.Unparen(Received(clause)).(*ast.UnaryExpr)
	return receive, receive.X, nil
}

// Received returns the receive expression of a select's case, with its parentheses.
func Received(clause *ast.CommClause) ast.Expr {
	if assignment, ok := clause.Comm.(*ast.AssignStmt); ok {
		return assignment.Rhs[0]
	}
	return clause.Comm.(*ast.ExprStmt).X
}

// StatementsOf returns the statements of a block or a clause, and whether node is one.
func StatementsOf(node, parent ast.Node) ([]ast.Stmt, bool) {
	switch node := node.(type) {
	case *ast.BlockStmt:
		switch parent.(type) {
		case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt: // its list is of clauses
			return node.List, false
		}
		return node.List, true
	case *ast.CaseClause:
		return node.Body, true
	case *ast.CommClause:
		return node.Body, true
	}
	return nil, false
}
