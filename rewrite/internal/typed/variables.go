package typed

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// IsLocal reports whether object is a variable, or a field, other than one at package level.
func IsLocal(object types.Object) bool {
	_, isVariable := object.(*types.Var)
	return isVariable && object.Parent() != object.Pkg().Scope()
}

// IsCoverCounter reports whether go's cover tool has declared v.
func IsCoverCounter(v *types.Var) bool { return strings.HasPrefix(v.Name(), "goCover_") }

// Local returns the local variable that name declares or uses, or nil.
func (p *Package) Local(name *ast.Ident) *types.Var {
	if v, ok := p.Info.ObjectOf(name).(*types.Var); ok && !v.IsField() && v.Pkg() == p.Types && IsLocal(v) {
		return v
	}
	return nil
}

// Storage returns the variable, declared earlier, whose own memory expr is or lies in. It may be nil.
func (p *Package) Storage(expr ast.Expr) *types.Var {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.Ident:
		v, _ := p.Info.Uses[expr].(*types.Var)
		return v
	case *ast.SelectorExpr:
		if field := p.Info.Selections[expr]; field != nil && !field.Indirect() {
			return p.Storage(expr.X)
		}
	case *ast.IndexExpr:
		if p.mayBeArray(expr.X) {
			return p.Storage(expr.X)
		}
	}
	return nil
}

func (p *Package) mayBeArray(expr ast.Expr) bool {
	return len(TermsOf[*types.Array](p.TypeOf(expr))) > 0
}

// takesAddress reports whether x.Method passes a pointer into x itself.
func takesAddress(method *types.Selection) bool {
	receiver, t := method.Obj().(*types.Func).Signature().Recv(), FieldType(method.Recv(), EmbeddedPath(method))
	if receiver == nil || t == nil {
		return false
	}
	_, wantsPointer := Dereference(receiver.Type())
	_, isPointer := Dereference(t)
	return wantsPointer && !isPointer
}

// ResultNames returns the names of the results, if they have any.
func ResultNames(signature *ast.FuncType) []*ast.Ident {
	var names []*ast.Ident
	if signature.Results != nil {
		for _, result := range signature.Results.List {
			names = append(names, result.Names...)
		}
	}
	return names
}

// Assigned returns the operands that node itself assigns to. Some may be nil.
func Assigned(node ast.Node) []ast.Expr {
	switch node := node.(type) {
	case *ast.AssignStmt:
		return node.Lhs
	case *ast.IncDecStmt:
		return []ast.Expr{node.X}
	case *ast.RangeStmt:
		return []ast.Expr{node.Key, node.Value}
	}
	return nil
}

// Addressed returns the operand whose address node itself takes, or nil: x in &x, in x[:] of an array, and in x.PointerMethod.
func (p *Package) Addressed(node ast.Node) ast.Expr {
	switch node := node.(type) {
	case *ast.UnaryExpr:
		if node.Op == token.AND {
			return node.X
		}
	case *ast.SliceExpr:
		if p.mayBeArray(node.X) {
			return node.X
		}
	case *ast.SelectorExpr:
		if method := p.MethodValue(node); method != nil && takesAddress(method) {
			return node.X
		}
	}
	return nil
}
