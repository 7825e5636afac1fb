package inspect

import (
	"reflect"

	"github.com/ddgen/ddgen/internal/base/eval"
)

// Package eval knows a value only by its kind. This file adds what Go makes of the program's named types, and of nil.

// sharedOperands returns those of an operation that Go requires to have one type, which is that of any result but a bool.
func sharedOperands(n *eval.Node, args []any) []any {
	switch {
	case n.Is("<<"), n.Is(">>"):
		return args[:1]
	case n.Form == eval.Unary, n.Form == eval.Binary && (eval.IsArithmetic(n.Text) || eval.IsComparison(n.Text)),
		n.Form == eval.Call && (n.Text == "min" || n.Text == "max" || n.Text == "abs"):
		return args
	}
	return nil
}

// typeOf returns the type of the value behind any pointers and interfaces, or nil if it has none.
func typeOf(v any) reflect.Type {
	switch v := v.(type) {
	case operand:
		if x, err := v.resolved(); err == nil && x.IsValid() {
			return x.Type()
		}
	case eval.Int, eval.Float:
		return eval.NumberType(v)
	}
	return nil
}

// checkTypes refuses the operands that Go would, and that package eval would take.
func (e *evaluation) checkTypes(n *eval.Node, args []any) error {
	if n.Is("==") || n.Is("!=") {
		for i, arg := range args {
			x, _ := arg.(operand)
			if x.Kind() == reflect.Interface || x.Kind() == reflect.Chan {
				return nil // operand.Equal decides
			} else if other := n.Args[1-i]; other.Form == eval.Name && other.Text == "nil" && !e.canBeNil(n.Args[i], arg) {
				return eval.Errorf(eval.Invalid, "%s cannot be nil", describe(arg))
			}
		}
	}
	var first reflect.Type
	for _, arg := range sharedOperands(n, args) {
		switch t := typeOf(arg); {
		case first == nil:
			first = t
		case t != nil && t.Kind() == first.Kind() && !t.AssignableTo(first):
			return eval.Errorf(eval.Invalid, "mismatched types %s and %s", TypeName(first), TypeName(t))
		}
	}
	return nil
}

// canBeNil reports whether n, whose value is v, may be compared with nil. Beside Go's references,
// that is so of the forms which give nil for what is not there, such as p?.n and first(list).
func (e *evaluation) canBeNil(n *eval.Node, v any) bool {
	x, _ := v.(operand)
	if _, isList := v.([]any); isList || v == nil || isNillable(x.Kind()) {
		return true
	}
	switch n.Form {
	case eval.Name:
		return e.hasLet
	case eval.Call:
		return n.Text == "first" || n.Text == "last" || n.Text == "get" || n.Text == "min" || n.Text == "max"
	}
	return n.Form > eval.Assert // the forms that Go lacks
}

// retype gives the result of arithmetic the type of its operands. So twice a time.Duration is one, and prints as one.
func (e *evaluation) retype(n *eval.Node, args []any, result any) any {
	if _, isTruth := result.(bool); isTruth {
		return result
	}
	if t := namedType(sharedOperands(n, args)); t != nil {
		if v, ok := e.goValue(result, nil); ok && v.Kind() == t.Kind() {
			return e.temporary(v.Convert(t))
		}
	}
	return result
}

// namedType returns the first type among operands, or among their elements, that package eval would lose, or nil.
func namedType(operands []any) reflect.Type {
	for _, v := range operands {
		t := typeOf(v)
		if list, ok := v.([]any); ok {
			t = namedType(list)
		} else if t != nil && (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) {
			t = t.Elem()
		}
		if t != nil && (t.PkgPath() != "" || t.Kind() == reflect.String) { // to eval, a string is untyped
			return t
		}
	}
	return nil
}
