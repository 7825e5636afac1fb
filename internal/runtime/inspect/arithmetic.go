package inspect

import (
	"cmp"
	"math"
	"reflect"
)

func isNumber(v reflect.Value) bool {
	return v.IsValid() && (v.CanInt() || v.CanUint() || v.CanFloat())
}

// fit gives an untyped operand the type t, if that can represent it.
func fit(x operand, t reflect.Type) (reflect.Value, bool) {
	zero := reflect.Zero(t)
	switch kind := t.Kind(); {
	case !x.IsValid():
		return zero, isNillable(kind)
	case kind == reflect.Interface && x.Kind() == reflect.Int64:
		return x.Convert(reflect.TypeFor[int]()), t.NumMethod() == 0
	case kind == reflect.Interface:
		return x.Value, t.NumMethod() == 0
	case isNumber(x.Value) && zero.CanFloat():
		v := x.Convert(t)
		return v, !math.IsInf(v.Float(), 0)
	case isNumber(x.Value) && zero.CanComplex():
		return reflect.ValueOf(complex(x.Convert(reflect.TypeFor[float64]()).Float(), 0)).Convert(t), true
	case isNumber(x.Value) && isNumber(zero):
		v := x.Convert(t)
		return v, v.Convert(x.Type()).Equal(x.Value) && negative(v) == negative(x.Value)
	case x.Kind() == kind:
		return x.Convert(t), true
	}
	return zero, false
}

func negative(v reflect.Value) bool {
	return v.CanInt() && v.Int() < 0 || v.CanFloat() && v.Float() < 0
}

func isNillable(kind reflect.Kind) bool {
	switch kind {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Chan, reflect.Func, reflect.Interface, reflect.UnsafePointer:
		return true
	}
	return false
}

// alike gives two operands one type, as Go does for an operator.
func alike(left, right operand) (a, b reflect.Value, ok bool) {
	left, right = dynamic(left), dynamic(right)
	switch a, b = left.Value, right.Value; {
	case !a.IsValid() || !b.IsValid():
		return a, b, false
	case left.untyped && (!right.untyped || b.CanFloat() || b.CanUint()):
		a, ok = fit(left, b.Type())
	case right.untyped:
		b, ok = fit(right, a.Type())
	default:
		ok = a.Type() == b.Type() || a.Kind() == reflect.Chan && b.Kind() == reflect.Chan
	}
	return a, b, ok
}

func equal(left, right operand) bool {
	if !left.IsValid() {
		left, right = right, left
	}
	if !right.IsValid() {
		if left.IsValid() && !isNillable(left.Kind()) {
			fail("%s cannot be nil", describe(left))
		}
		return !left.IsValid() || left.IsNil()
	}
	a, b, ok := alike(left, right)
	switch {
	case !ok && (left.Kind() == reflect.Interface || right.Kind() == reflect.Interface):
		return false
	case !ok || !a.Comparable():
		fail("%s cannot be compared with %s", describe(left), describe(right))
	case a.Kind() == reflect.Chan:
		return a.UnsafePointer() == b.UnsafePointer()
	}
	return a.Equal(b)
}

// arithmetic applies an operator that orders or computes.
func arithmetic(operator string, left, right operand) operand {
	a, b, ok := alike(left, right)
	var result any
	switch {
	case !ok && (left.Kind() == reflect.Interface || right.Kind() == reflect.Interface):
		fail("%s does not apply to %s and %s: %w", operator, describe(dynamic(left)), describe(dynamic(right)), ErrOtherType)
	case !ok:
	case a.CanInt():
		result = onIntegers(operator, a.Int(), b.Int())
	case a.CanUint():
		result = onIntegers(operator, a.Uint(), b.Uint())
	case a.CanFloat():
		result = onNumbers(operator, a.Float(), b.Float())
	case a.Kind() == reflect.String:
		result = onOrdered(operator, a.String(), b.String())
	}
	if result == nil {
		fail("%s does not apply to %s and %s", operator, describe(left), describe(right))
	} else if truth, ok := result.(bool); ok {
		return constant(truth)
	}
	return operand{Value: reflect.ValueOf(result).Convert(a.Type()), untyped: left.untyped && right.untyped}
}

// The functions below return nil for an operator that does not apply.

func onIntegers[T int64 | uint64](operator string, a, b T) any {
	if b == 0 && (operator == "/" || operator == "%") {
		fail("division by zero")
	}
	switch operator {
	case "%":
		return a % b
	case "&":
		return a & b
	case "|":
		return a | b
	case "^":
		return a ^ b
	case "&^":
		return a &^ b
	case "<<":
		return a << b
	case ">>":
		return a >> b
	}
	return onNumbers(operator, a, b)
}

func onNumbers[T int64 | uint64 | float64](operator string, a, b T) any {
	switch operator {
	case "-":
		return a - b
	case "*":
		return a * b
	case "/":
		return a / b
	}
	return onOrdered(operator, a, b)
}

func onOrdered[T cmp.Ordered](operator string, a, b T) any {
	switch operator {
	case "+":
		return a + b
	case "<":
		return a < b
	case "<=":
		return a <= b
	case ">":
		return a > b
	case ">=":
		return a >= b
	}
	return nil
}
