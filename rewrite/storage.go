package rewrite

import (
	"go/ast"
	"go/types"
)

// local returns the local variable that name declares or uses, or nil.
func (s *source) local(name *ast.Ident) *types.Var {
	if v, ok := s.info.ObjectOf(name).(*types.Var); ok && !v.IsField() && v.Pkg() == s.pkg && isLocal(v) {
		return v
	}
	return nil
}

// storage returns the variable, declared earlier, whose own memory expr is or lies in. It may be nil.
func (s *source) storage(expr ast.Expr) *types.Var {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.Ident:
		v, _ := s.info.Uses[expr].(*types.Var)
		return v
	case *ast.SelectorExpr:
		if field := s.info.Selections[expr]; field != nil && !field.Indirect() {
			return s.storage(expr.X)
		}
	case *ast.IndexExpr:
		if s.mayBeArray(expr.X) {
			return s.storage(expr.X)
		}
	}
	return nil
}

func (s *source) mayBeArray(expr ast.Expr) bool {
	return len(termsOf[*types.Array](s.typeOf(expr))) > 0
}

// takesAddress reports whether x.Method passes a pointer into x itself.
func takesAddress(method *types.Selection) bool {
	receiver := method.Obj().(*types.Func).Signature().Recv()
	if receiver == nil {
		return false
	}
	_, wantsPointer := dereference(receiver.Type())
	t, path := method.Recv(), method.Index()
	for _, index := range path[:len(path)-1] {
		fields, ok := t.Underlying().(*types.Struct)
		if !ok {
			return false // it lies behind a pointer
		}
		t = fields.Field(index).Type()
	}
	_, isPointer := dereference(t)
	return wantsPointer && !isPointer
}

func resultNames(signature *ast.FuncType) []*ast.Ident {
	var names []*ast.Ident
	if signature.Results != nil {
		for _, result := range signature.Results.List {
			names = append(names, result.Names...)
		}
	}
	return names
}
