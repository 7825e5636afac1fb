package confine

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// This file says where each use of a channel takes it.

func (p *Proof) visit(node ast.Node, stack []ast.Node) {
	switch node := node.(type) {
	case *ast.FuncDecl:
		function, ok := p.Info.Defs[node.Name].(*types.Func)
		if ok && (!p.closed() || function.Exported() || node.Recv != nil || function.Signature().Results().Len() > 1) {
			p.exposeResults(function.Signature())
		}
	case *ast.FuncLit:
		p.exposeResults(p.Info.TypeOf(node).(*types.Signature))
	case *ast.Ident:
		if function, ok := p.Info.Uses[node].(*types.Func); ok && !namesCallee(node, stack) {
			p.exposeResults(function.Origin().Signature())
		}
	case *ast.SelectorExpr: // a field of a generic type is not followed, and a conversion can fill it from one that is
		if field, ok := p.Info.Uses[node.Sel].(*types.Var); ok && field.IsField() && isGeneric(field.Origin().Type()) {
			p.join(fieldName(field.Name()), nil)
		}
	}
	if expr, ok := node.(ast.Expr); ok {
		if h := p.placeOf(expr); h != nil {
			p.join(h, p.destinationOf(expr, h, stack))
		}
	}
}

func (p *Proof) exposeResults(signature *types.Signature) {
	for result := range signature.Results().Variables() {
		p.join(result, nil)
	}
}

func isGeneric(t types.Type) bool {
	_, ok := types.Unalias(innermost(t)).(*types.TypeParam)
	return ok
}

func namesCallee(name *ast.Ident, stack []ast.Node) bool {
	call, ok := stack[len(stack)-1].(*ast.CallExpr)
	return ok && call.Fun == name
}

// destinationOf returns the place to which expr's value is copied. That is own,
// the place of expr, if it goes nowhere, and nil if it goes out of sight.
func (p *Proof) destinationOf(expr ast.Expr, own place, stack []ast.Node) place {
	stays := false
	switch parent := stack[len(stack)-1].(type) {
	case *ast.Field, *ast.ParenExpr, *ast.ExprStmt, *ast.GoStmt, *ast.DeferStmt, *ast.BinaryExpr:
		stays = true
	case *ast.SelectorExpr:
		stays = expr == parent.Sel
	case *ast.IndexExpr:
		stays = expr == parent.X
	case *ast.SendStmt:
		stays = expr == parent.Chan && p.recorded[parent]
	case *ast.UnaryExpr:
		stays = parent.Op == token.ARROW && p.recorded[parent]
	case *ast.RangeStmt:
		_, array := p.Info.TypeOf(expr).Underlying().(*types.Array)
		if expr == parent.X && array && parent.Value != nil {
			return p.target(parent.Value, own)
		}
		stays = expr != parent.X || array || p.recorded[parent]
	case *ast.AssignStmt:
		i := slices.Index(parent.Rhs, expr)
		stays = i < 0
		if !stays && len(parent.Lhs) == len(parent.Rhs) {
			return p.target(parent.Lhs[i], own)
		}
	case *ast.ValueSpec:
		i := slices.Index(parent.Values, expr)
		stays = i < 0
		if !stays && len(parent.Names) == len(parent.Values) {
			return p.target(parent.Names[i], own)
		}
	case *ast.KeyValueExpr:
		return p.elementOf(stack[len(stack)-2].(*ast.CompositeLit), parent, expr, own)
	case *ast.CompositeLit:
		return p.elementOf(parent, nil, expr, own)
	case *ast.CallExpr:
		return p.parameterOf(parent, expr, own)
	case *ast.ReturnStmt:
		return p.resultOf(stack)
	}
	if stays {
		return own
	}
	return nil
}

func (p *Proof) target(expr ast.Expr, own place) place {
	if typed.IsBlank(expr) {
		return own
	}
	return p.placeOf(expr)
}

// elementOf returns the place that expr fills in a literal. pair is nil if it has no key.
func (p *Proof) elementOf(literal *ast.CompositeLit, pair *ast.KeyValueExpr, expr ast.Expr, own place) place {
	t, _ := typed.Dereference(p.Info.TypeOf(literal))
	fields, isStruct := t.Underlying().(*types.Struct)
	switch {
	case !isStruct:
		return p.placeOf(literal)
	case pair == nil:
		return p.variable(fields.Field(slices.Index(literal.Elts, expr)))
	case expr == pair.Key:
		return own
	}
	return p.placeOf(pair.Key)
}

func (p *Proof) parameterOf(call *ast.CallExpr, argument ast.Expr, own place) place {
	switch name := p.Builtin(call); {
	case name == "len", name == "cap", name == "close" && p.recorded[call]:
		return own
	case p.Info.Types[call.Fun].IsType():
		return p.placeOf(call)
	}
	i, callee := slices.Index(call.Args, argument), p.callee(call)
	if callee == nil || i < 0 || i >= callee.Params().Len() {
		return nil
	}
	return p.variable(callee.Params().At(i))
}

// resultOf returns the one result of the function around a return statement.
func (p *Proof) resultOf(stack []ast.Node) place {
	if slices.ContainsFunc(stack, func(node ast.Node) bool { _, ok := node.(*ast.FuncLit); return ok }) {
		return nil
	}
	function, ok := p.Info.Defs[stack[1].(*ast.FuncDecl).Name].(*types.Func)
	if !ok || function.Signature().Results().Len() != 1 {
		return nil
	}
	return p.variable(function.Signature().Results().At(0))
}
