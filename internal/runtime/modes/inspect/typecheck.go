package inspect

import (
	"cmp"
	"reflect"
	"slices"
	"time"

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
	isEquality := n.Is("==") || n.Is("!=")
	if isEquality {
		x, _ := args[0].(operand)
		y, _ := args[1].(operand)
		switch {
		case x.Kind() == reflect.Interface || y.Kind() == reflect.Interface || x.Kind() == y.Kind() && (x.Kind() == reflect.Pointer || x.Kind() == reflect.Chan):
			return nil // operand.Equal decides
		case args[0] == nil || args[1] == nil:
			return cmp.Or(e.checkNil(n.Args[0], n.Args[1], args[0]), e.checkNil(n.Args[1], n.Args[0], args[1]))
		case x.hasNoContent() || y.hasNoContent():
			return eval.Errorf(eval.Invalid, "%s cannot be compared with %s", describe(args[0]), describe(args[1]))
		}
	}
	var first reflect.Type
	for _, arg := range sharedOperands(n, args) {
		switch t := typeOf(arg); {
		case t == timeType && !isEquality: // its text would sort 5.5s before 5s
			return eval.Errorf(eval.Invalid, "cannot apply %s to a time.Time", n.Text)
		case first == nil:
			first = t
		case t != nil && !t.AssignableTo(first) && (t.Kind() == first.Kind() || t.Kind() == reflect.Struct || first.Kind() == reflect.Struct):
			return eval.Errorf(eval.Invalid, "mismatched types %s and %s", TypeName(first), TypeName(t))
		}
	}
	return nil
}

var timeType = reflect.TypeFor[time.Time]()

// hasNoContent reports whether x is a function or a nil pointer, in which an operator cannot look for a value.
func (x operand) hasNoContent() bool {
	return x.Kind() == reflect.Func || x.Kind() == reflect.Pointer && x.IsNil()
}

// checkNil refuses n == nil, where other is that nil and v is the value of n, unless n can be nil. Beside
// Go's references, the forms can be that give nil for what is not there, such as p?.n and first(list).
func (e *evaluation) checkNil(n, other *eval.Node, v any) error {
	x, _ := v.(operand)
	_, isList := v.([]any)
	switch {
	case other.Form != eval.Name || other.Text != "nil":
	case v == nil, isList, isNillable(x.Kind()):
	case n.Form > eval.Assert, n.Form == eval.Name && e.hasLet: // the forms that Go lacks
	case n.Form == eval.Call && slices.Contains([]string{"first", "last", "get", "min", "max"}, n.Text):
	default:
		return eval.Errorf(eval.Invalid, "%s cannot be nil", describe(v))
	}
	return nil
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
