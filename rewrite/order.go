package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// The compiler makes the calls of a statement first, and reads its variables
// afterwards. An operand that moves into a call of rt is read in that call's
// turn instead. This file tells where a program could notice.

// runsCode reports whether evaluating any of exprs calls a function that is not
// built in, or receives, and so may change a variable.
func (s *source) runsCode(exprs ...ast.Expr) bool {
	return slices.ContainsFunc(exprs, func(expr ast.Expr) bool {
		found := false
		ast.Inspect(expr, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncLit:
				return false
			case *ast.CallExpr:
				found = found || !s.info.Types[node.Fun].IsType() && (s.builtin(node) == "" || s.builtin(node) == "copy")
			case *ast.UnaryExpr:
				found = found || node.Op == token.ARROW
			}
			return !found
		})
		return found
	})
}

// settled reports whether expr has the same value before and after the calls that follow it.
func (f *finder) settled(expr ast.Expr) bool {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.Ident:
		return isLocal(f.info.Uses[expr]) && !f.changing()[f.info.Uses[expr]]
	case *ast.SelectorExpr:
		selection := f.info.Selections[expr]
		return selection != nil && !selection.Indirect() && f.settled(expr.X)
	case *ast.CallExpr:
		return f.converted(expr) == nil || f.settled(f.converted(expr))
	case *ast.UnaryExpr:
		return expr.Op == token.ARROW || expr.Op == token.AND && f.settledAddress(expr.X)
	}
	return false
}

// settledAddress is settled for &expr.
func (f *finder) settledAddress(expr ast.Expr) bool {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.Ident, *ast.CompositeLit:
		return true
	case *ast.SelectorExpr:
		selection := f.info.Selections[expr]
		return selection == nil || f.settledField(expr.X, selection.Index())
	}
	return false
}

// settledField is settled for the address of the field of x to which path leads.
func (f *finder) settledField(x ast.Expr, path []int) bool {
	t, throughPointer := dereference(f.typeOf(x))
	for _, index := range path {
		fields, ok := t.Underlying().(*types.Struct)
		if !ok {
			return false // an embedded pointer
		}
		t = fields.Field(index).Type()
	}
	if throughPointer {
		return f.settled(x)
	}
	return f.settledAddress(x)
}

// changing returns the variables that the declaration being searched assigns to or takes the address of.
func (f *finder) changing() map[types.Object]bool {
	if f.changed != nil {
		return f.changed
	}
	f.changed = map[types.Object]bool{}
	mark := func(exprs ...ast.Expr) {
		for _, expr := range exprs {
			f.changed[f.info.Uses[f.holder(expr)]] = true
		}
	}
	for node := range ast.Preorder(f.root) {
		switch node := node.(type) {
		case *ast.AssignStmt:
			mark(node.Lhs...)
		case *ast.IncDecStmt:
			mark(node.X)
		case *ast.RangeStmt:
			mark(node.Key, node.Value)
		case *ast.SliceExpr:
			mark(node.X)
		case *ast.UnaryExpr:
			if node.Op == token.AND {
				mark(node.X)
			}
		case *ast.SelectorExpr:
			if f.methodValue(node) != nil && !f.refers(node.X) {
				mark(node.X)
			}
		}
	}
	return f.changed
}

// holder returns the variable that expr is or lies in, or nil.
func (s *source) holder(expr ast.Expr) *ast.Ident {
	var outer ast.Expr
	switch expr := ast.Unparen(expr).(type) {
	case *ast.Ident:
		return expr
	case *ast.SelectorExpr:
		outer = expr.X
	case *ast.IndexExpr:
		outer = expr.X
	}
	if outer == nil || s.refers(outer) {
		return nil
	}
	return s.holder(outer)
}

// refers reports whether the fields, elements and methods of expr belong to some other variable.
func (s *source) refers(expr ast.Expr) bool {
	t := s.typeOf(expr)
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Map, *types.Slice:
		return true
	case *types.Interface:
		_, isParameter := types.Unalias(t).(*types.TypeParam)
		return !isParameter
	}
	return false
}

// copiedInTurn reports whether the compiler reads the key of an insertion before the calls
// that follow it. A map takes a pointer or a channel by value, and any other key by
// its address, or that of a copy if it has none.
func (s *source) copiedInTurn(m *types.Map, key ast.Expr) bool {
	switch m.Key().Underlying().(type) {
	case *types.Pointer, *types.Chan, *types.Basic:
		return false
	case *types.Interface:
		if !types.Identical(s.typeOf(key), m.Key()) {
			return true
		}
	}
	return !s.info.Types[key].Addressable()
}

func isLocal(object types.Object) bool {
	_, isVariable := object.(*types.Var)
	return isVariable && object.Parent() != object.Pkg().Scope()
}
