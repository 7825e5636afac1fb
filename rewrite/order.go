package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// The compiler makes the calls of a statement first, and reads its variables afterwards. So in m[k] = f(),
// it reads k after f has run. An operand that moves into a call of rt is read with that call, and so
// earlier. This file tells where a program could notice.

// isStable reports whether expr has the same value before and after the calls that follow it.
func (f *finder) isStable(expr ast.Expr) bool {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.Ident:
		return typed.IsLocal(f.Info.Uses[expr]) && !f.modifiedVariables()[f.Info.Uses[expr]]
	case *ast.SelectorExpr:
		selection := f.Info.Selections[expr]
		return selection != nil && !selection.Indirect() && f.isStable(expr.X)
	case *ast.CallExpr:
		return f.Converted(expr) == nil || f.isStable(f.Converted(expr))
	case *ast.UnaryExpr:
		return expr.Op == token.ARROW || expr.Op == token.AND && f.isStableAddress(expr.X)
	}
	return false
}

// isStableAddress is isStable for &expr.
func (f *finder) isStableAddress(expr ast.Expr) bool {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.Ident, *ast.CompositeLit:
		return true
	case *ast.SelectorExpr:
		selection := f.Info.Selections[expr]
		return selection == nil || f.isStableField(expr.X, selection.Index())
	}
	return false
}

// isStableField is isStable for the address of the field of x to which path leads.
func (f *finder) isStableField(x ast.Expr, path []int) bool {
	t, throughPointer := typed.Dereference(f.TypeOf(x))
	if typed.FieldType(t, path) == nil {
		return false
	}
	if throughPointer {
		return f.isStable(x)
	}
	return f.isStableAddress(x)
}

// modifiedVariables returns the variables that the declaration being searched assigns to or takes the address of.
func (f *finder) modifiedVariables() map[types.Object]bool {
	if f.modified != nil {
		return f.modified
	}
	f.modified = map[types.Object]bool{}
	mark := func(exprs ...ast.Expr) {
		for _, expr := range exprs {
			f.modified[f.Info.Uses[f.rootVariable(expr)]] = true
		}
	}
	for node := range ast.Preorder(f.root) {
		mark(typed.Assigned(node)...)
		switch node := node.(type) {
		case *ast.SliceExpr:
			mark(node.X)
		case *ast.UnaryExpr:
			if node.Op == token.AND {
				mark(node.X)
			}
		case *ast.SelectorExpr:
			if f.MethodValue(node) != nil && !f.refers(node.X) {
				mark(node.X)
			}
		}
	}
	return f.modified
}

// rootVariable returns the variable that expr is or lies in, or nil.
func (s *source) rootVariable(expr ast.Expr) *ast.Ident {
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
	return s.rootVariable(outer)
}

// refers reports whether the fields, elements and methods of expr belong to some other variable.
func (s *source) refers(expr ast.Expr) bool {
	t := s.TypeOf(expr)
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Map, *types.Slice:
		return true
	case *types.Interface:
		_, isParameter := types.Unalias(t).(*types.TypeParam)
		return !isParameter
	}
	return false
}

// readsKeyFirst reports whether the compiler reads the key of an insertion before the calls
// that follow it. A map takes a pointer or a channel by value, and any other key by
// its address, or that of a copy if it has none.
func (s *source) readsKeyFirst(m *types.Map, key ast.Expr) bool {
	switch m.Key().Underlying().(type) {
	case *types.Pointer, *types.Chan, *types.Basic:
		return false
	case *types.Interface:
		if !types.Identical(s.TypeOf(key), m.Key()) {
			return true
		}
	}
	return !s.Info.Types[key].Addressable()
}
