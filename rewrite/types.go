package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// element returns the element type of t if t is a channel type, or a type
// parameter that only channels of one element type satisfy. Otherwise it returns nil.
func element(t types.Type) types.Type {
	for _, candidate := range termsOf[*types.Chan](t) {
		for _, direction := range []types.ChanDir{types.SendOnly, types.RecvOnly} {
			if types.ConvertibleTo(t, types.NewChan(direction, candidate.Elem())) {
				return candidate.Elem()
			}
		}
	}
	return nil
}

// mapOf returns the underlying type of t if t is a map type, or a type parameter
// that only maps of one such type satisfy. Otherwise it returns nil.
func mapOf(t types.Type) *types.Map {
	for _, candidate := range termsOf[*types.Map](t) {
		if types.ConvertibleTo(t, candidate) {
			return candidate
		}
	}
	return nil
}

// termsOf returns the types of one kind that t is, or that its constraint mentions.
func termsOf[Kind types.Type](t types.Type) []Kind {
	var terms []Kind
	switch t := t.Underlying().(type) {
	case Kind:
		terms = append(terms, t)
	case *types.Interface:
		for embedded := range t.EmbeddedTypes() {
			terms = append(terms, termsOf[Kind](embedded)...)
		}
	case *types.Union:
		for term := range t.Terms() {
			terms = append(terms, termsOf[Kind](term.Type())...)
		}
	}
	return terms
}

// typeOf is like [types.Info.TypeOf], but gives the invalid type in place of nil.
func (s *source) typeOf(expr ast.Expr) types.Type {
	if t := s.info.TypeOf(expr); t != nil {
		return t
	}
	return types.Typ[types.Invalid]
}

// unknown reports whether expr has no type, which happens only around cgo.
func (s *source) unknown(expr ast.Expr) bool {
	return s.typeOf(expr).Underlying() == types.Typ[types.Invalid]
}

// nameIn returns the identifier that expr ends in: f in f, p.f, x.f and (f[T]).
func nameIn(expr ast.Expr) *ast.Ident {
	switch expr := uninstantiated(expr).(type) {
	case *ast.Ident:
		return expr
	case *ast.SelectorExpr:
		return expr.Sel
	}
	return nil
}

// uninstantiated strips parentheses and what may be type arguments from expr.
func uninstantiated(expr ast.Expr) ast.Expr {
	switch indexed := ast.Unparen(expr).(type) {
	case *ast.IndexExpr:
		expr = indexed.X
	case *ast.IndexListExpr:
		expr = indexed.X
	}
	return ast.Unparen(expr)
}

// builtin returns the name of the built-in function that call calls, or "".
func (s *source) builtin(call *ast.CallExpr) string {
	if builtin, ok := s.info.Uses[nameIn(call.Fun)].(*types.Builtin); ok {
		return builtin.Name()
	}
	return ""
}

// generic reports whether expr names a generic function or method.
func (s *source) generic(expr ast.Expr) bool {
	function, ok := s.info.Uses[nameIn(expr)].(*types.Func)
	return ok && function.Origin().Signature().TypeParams().Len() > 0
}

func (s *source) isNil(expr ast.Expr) bool {
	name, _ := ast.Unparen(expr).(*ast.Ident)
	_, ok := s.info.Uses[name].(*types.Nil)
	return ok
}

func (s *source) constant(expr ast.Expr) bool {
	return s.info.Types[expr].Value != nil
}

// untyped reports whether expr takes its type from its context. The type
// checker records only the type that it took.
func (s *source) untyped(expr ast.Expr) bool {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.BasicLit:
		return true
	case *ast.Ident, *ast.SelectorExpr:
		if constant, ok := s.info.Uses[nameIn(expr)].(*types.Const); ok {
			basic, ok := constant.Type().(*types.Basic)
			return ok && basic.Info()&types.IsUntyped != 0
		}
		return s.isNil(expr)
	case *ast.UnaryExpr:
		return expr.Op != token.ARROW && expr.Op != token.AND && s.untyped(expr.X)
	case *ast.BinaryExpr:
		switch expr.Op {
		case token.EQL, token.NEQ, token.LSS, token.LEQ, token.GTR, token.GEQ:
			return true
		case token.SHL, token.SHR:
			return s.untyped(expr.X)
		}
		return s.untyped(expr.X) && s.untyped(expr.Y)
	case *ast.CallExpr:
		switch s.builtin(expr) {
		case "min", "max", "real", "imag", "complex":
			return s.constant(expr) && !slices.ContainsFunc(expr.Args, func(arg ast.Expr) bool { return !s.untyped(arg) })
		}
	}
	return false
}

// hasEffects reports whether evaluating expr calls a function or receives.
func (s *source) hasEffects(expr ast.Expr) bool {
	found := false
	ast.Inspect(expr, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit:
			return false
		case *ast.CallExpr:
			if s.constant(node) {
				return false
			}
			found = found || !s.info.Types[node.Fun].IsType()
		case *ast.UnaryExpr:
			found = found || node.Op == token.ARROW
		}
		return !found
	})
	return found
}

// unevaluated reports whether expr, a child of parent, matters only for its
// type. A call in its place could stop a constant from being one.
func (s *source) unevaluated(expr ast.Expr, parent ast.Node) bool {
	if s.constant(expr) {
		return true
	}
	switch parent := parent.(type) {
	case *ast.CallExpr:
		name := s.builtin(parent)
		return name == "Sizeof" || name == "Alignof" || name == "Offsetof"
	case *ast.RangeStmt:
		if expr != parent.X || parent.Value != nil {
			return false
		}
		ranged := s.typeOf(expr).Underlying()
		if pointer, ok := ranged.(*types.Pointer); ok {
			ranged = pointer.Elem().Underlying()
		}
		_, isArray := ranged.(*types.Array)
		return isArray && !s.hasEffects(expr)
	}
	return false
}

func isBlank(expr ast.Expr) bool {
	name, ok := ast.Unparen(expr).(*ast.Ident)
	return ok && name.Name == "_"
}
