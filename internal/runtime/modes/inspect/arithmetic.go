package inspect

import (
	"cmp"
	"reflect"
	"strconv"
)

func isNumber(v reflect.Value) bool {
	return v.IsValid() && (v.CanInt() || v.CanUint() || v.CanFloat())
}

func isInteger(v reflect.Value) bool { return isNumber(v) && !v.CanFloat() }

func isShift(operator string) bool { return operator == "<<" || operator == ">>" }

func isComparison(operator string) bool {
	switch operator {
	case "==", "!=", "<", "<=", ">", ">=":
		return true
	}
	return false
}

// exactly reads the digits of a constant as a number of type t.
func exactly(digits string, t reflect.Type) (reflect.Value, bool) {
	v := reflect.New(t).Elem()
	switch {
	case v.CanInt():
		signed, err := strconv.ParseInt(digits, 10, t.Bits())
		v.SetInt(signed)
		return v, err == nil
	case v.CanUint():
		unsigned, err := strconv.ParseUint(digits, 10, t.Bits())
		v.SetUint(unsigned)
		return v, err == nil
	}
	float, err := strconv.ParseFloat(digits, t.Bits())
	v.SetFloat(float)
	return v, err == nil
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
	case x.digits != "" && isNumber(zero):
		return exactly(x.digits, t)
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
	a, b = left.Value, right.Value
	switch {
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

// beside gives a constant its default type if the other operand is an interface.
func beside(x, other operand) operand {
	if x.untyped && other.Kind() == reflect.Interface {
		x.Value, _ = fit(x, other.Type()) // if the interface has methods, the two are merely unequal
		x.untyped = false
	}
	return x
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
	left, right = beside(left, right), beside(right, left)
	a, b, ok := alike(left, right)
	switch {
	case !ok && (left.Kind() == reflect.Interface || right.Kind() == reflect.Interface):
		return !a.IsValid() && !b.IsValid()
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

// shift gives a constant on the left the type that is wanted, which may be nil, or else its default one.
func shift(operator string, left, count operand, wanted reflect.Type) operand {
	x, by, ok := dynamic(left).Value, dynamic(count).Value, true
	if left.untyped {
		if wanted == nil || !isNumber(reflect.Zero(wanted)) {
			wanted = anyType
		}
		x, ok = fit(left, wanted)
	}
	if count.untyped && ok {
		by, ok = fit(count, reflect.TypeFor[uint]())
	}
	if !ok || !isInteger(x) || !isInteger(by) {
		fail("%s does not apply to %s and %s", operator, describe(left), describe(count))
	} else if negative(by) {
		fail("negative shift amount")
	}
	bits, places := x.Convert(reflect.TypeFor[uint64]()).Uint(), by.Convert(reflect.TypeFor[uint64]()).Uint()
	switch {
	case operator == "<<":
		bits <<= places
	case x.CanInt():
		bits = uint64(x.Int() >> places)
	default:
		bits >>= places
	}
	return operand{Value: reflect.ValueOf(bits).Convert(x.Type())}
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
	case "min":
		return min(a, b)
	case "max":
		return max(a, b)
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
