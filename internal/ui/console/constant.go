package console

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"math/big"
	"reflect"
	"strconv"

	"github.com/ddgen/ddgen/internal/analysis/expression"
	"github.com/ddgen/ddgen/internal/base/protocol"
)

// Go's untyped constants are exact. A program links no package that could work them out, so the console does.

// fold returns the value of an untyped constant expression, or nil if node is none.
func fold(node ast.Expr) (any, error) {
	switch node := ast.Unparen(node).(type) {
	case *ast.BasicLit:
		return expression.ParseLiteral(node.Value, node.Kind)
	case *ast.SelectorExpr:
		if library, ok := node.X.(*ast.Ident); ok {
			if c, ok := expression.LibraryConstant(library.Name + "." + node.Sel.Name); ok && !c.Typed {
				return c, nil
			}
		}
	case *ast.UnaryExpr:
		if node.Op == token.ADD || node.Op == token.SUB || node.Op == token.XOR {
			return foldWith(func(args []any) (any, error) { return expression.ApplyUnary(node.Op.String(), args[0]) }, node.X)
		}
	case *ast.BinaryExpr:
		if node.Op != token.LAND && node.Op != token.LOR {
			return foldWith(func(args []any) (any, error) { return expression.ApplyBinary(node.Op.String(), args[0], args[1]) }, node.X, node.Y)
		}
	case *ast.CallExpr:
		if name := typeText(node.Fun); (name == "min" || name == "max") && len(node.Args) > 0 {
			return foldWith(func(args []any) (any, error) { return expression.ApplyFunction(name, args) }, node.Args...)
		}
	}
	return nil, nil
}

func foldWith(apply func([]any) (any, error), operands ...ast.Expr) (any, error) {
	args := make([]any, len(operands))
	for i, operand := range operands {
		value, err := fold(operand)
		if value == nil || err != nil {
			return nil, err
		}
		args[i] = value
	}
	return apply(args)
}

// literalOf returns what [fold] has made as an expression for a process.
func literalOf(value any) protocol.Expr {
	switch value := value.(type) {
	case bool:
		return protocol.Expr{Form: protocol.Name, Text: strconv.FormatBool(value)}
	case string:
		return protocol.Expr{Form: protocol.String, Text: value}
	}
	c := value.(expression.Constant)
	form := cmp.Or(map[reflect.Kind]protocol.Form{reflect.Int: protocol.Integer, reflect.Int32: protocol.Rune}[c.Kind], protocol.Float)
	if whole := constant.ToInt(c.Value); whole.Kind() == constant.Int {
		return protocol.Expr{Form: form, Text: whole.ExactString()}
	} else if fraction, ok := constant.Val(c.Value).(*big.Rat); ok {
		const bits, digits = 256, 60 // far more than it takes to round as Go does
		return protocol.Expr{Form: form, Text: new(big.Float).SetPrec(bits).SetRat(fraction).Text('e', digits)}
	}
	return protocol.Expr{Form: form, Text: c.Value.String()} // it is beyond the range of a float64
}
