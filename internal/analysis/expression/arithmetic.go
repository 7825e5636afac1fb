package expression

import (
	"cmp"
	"go/constant"
	"math"
	"reflect"
)

func isComparison(operator string) bool {
	return operator == "==" || operator == "!=" || isOrdering(operator)
}

// onNumbers applies one of Go's binary operators, or min or max.
func onNumbers(operator string, a, b any) (any, error) {
	if operator == "<<" || operator == ">>" {
		return shift(operator, a, b)
	}
	kind, typing, err := commonKind(a, b)
	if err != nil {
		return nil, err
	}
	left, leftIsConstant := a.(Constant)
	right, rightIsConstant := b.(Constant)
	switch {
	case leftIsConstant && rightIsConstant:
		return onConstants(operator, left, right, kind)
	case rightIsConstant && (operator == "/" || operator == "%") && !isFloat(kind) && constant.Sign(right.Value) == 0:
		return nil, invalid("division by zero")
	case typing == untyped && !isComparison(operator):
		return later(kind, func(operands []any) (any, error) { return onNumbers(operator, operands[0], operands[1]) }, a, b), nil
	}
	x, errX := as(kind, a)
	y, errY := as(kind, b)
	if err := cmp.Or(errX, errY); err != nil {
		return nil, err
	}
	var result any
	if isFloat(kind) {
		result, err = onFloats(operator, x.(Float), y.(Float))
	} else {
		result, err = onInts(operator, x.(Int), y.(Int))
	}
	if typing == unstated {
		result = unstate(result)
	}
	return result, err
}

func onInts(operator string, a, b Int) (any, error) {
	if b.bits == 0 && (operator == "/" || operator == "%") {
		return nil, faultf(Panic, "division by zero")
	} else if isSigned(a.kind) {
		return onBits(operator, a.kind, int64(a.bits), int64(b.bits)), nil
	}
	return onBits(operator, a.kind, a.bits, b.bits), nil
}

func onBits[T int64 | uint64](operator string, kind reflect.Kind, a, b T) any {
	switch operator {
	case "%":
		a %= b
	case "&":
		a &= b
	case "|":
		a |= b
	case "^":
		a ^= b
	case "&^":
		a &^= b
	default:
		if isComparison(operator) {
			return compare(operator, a, b)
		}
		a, _ = compute(operator, a, b)
	}
	return wrap(kind, uint64(a))
}

// onFloats may work on two float32s as float64s: those have so many more digits that rounding twice does no harm.
func onFloats(operator string, a, b Float) (any, error) {
	if isComparison(operator) {
		return compare(operator, a.value, b.value), nil
	}
	result, ok := compute(operator, a.value, b.value)
	if !ok {
		return nil, inapplicable(operator, a, b)
	}
	return round(a.kind, result), nil
}

func compute[T int64 | uint64 | float64](operator string, a, b T) (result T, ok bool) {
	switch operator {
	case "+":
		return a + b, true
	case "-":
		return a - b, true
	case "*":
		return a * b, true
	case "/":
		return a / b, true
	case "min":
		return min(a, b), true
	case "max":
		return max(a, b), true
	}
	return 0, false
}

func compare[T cmp.Ordered](operator string, a, b T) bool {
	switch operator {
	case "==":
		return a == b
	case "!=":
		return a != b
	case "<":
		return a < b
	case "<=":
		return a <= b
	case ">":
		return a > b
	}
	return a >= b
}

func shift(operator string, a, b any) (any, error) {
	count, err := shiftCount(b)
	if err != nil {
		return nil, err
	}
	kind, typing := kindOf(a)
	c, isConstant := a.(Constant)
	_, byConstant := b.(Constant)
	switch {
	case isFloat(kind) && typing != untyped, isConstant && constant.ToInt(c.Value).Kind() != constant.Int:
		return nil, inapplicable(operator, a, b)
	case isConstant && byConstant:
		return c.shift(operator, count)
	case typing == untyped:
		return later(kind, func(operands []any) (any, error) { return shift(operator, operands[0], b) }, a), nil
	}
	fitted, _ := as(kind, a) // it has that type
	i := fitted.(Int)
	switch {
	case operator == "<<":
		i = wrap(kind, i.bits<<count)
	case isSigned(kind):
		i.bits = uint64(int64(i.bits) >> count)
	default:
		i.bits >>= count
	}
	if typing == unstated {
		return unstate(i), nil
	}
	return i, nil
}

func shiftCount(v any) (uint64, error) {
	kind, typing := kindOf(v)
	if typing == untyped {
		kind = reflect.Uint
	} else if isFloat(kind) {
		return 0, invalid("cannot shift by a %v", kind)
	}
	count, err := as(kind, v)
	if err != nil {
		return 0, err
	} else if count.(Int).isNegative() {
		return 0, faultf(Panic, "negative shift amount")
	}
	return count.(Int).bits, nil
}

// onNumber applies +, - or ^.
func onNumber(operator string, v any) (any, error) {
	switch v := v.(type) {
	case Constant:
		return v.unary(operator)
	case *shifted:
		return later(v.kind, func(operands []any) (any, error) { return onNumber(operator, operands[0]) }, v), nil
	case int, float64:
		kind, _ := kindOf(v)
		fitted, _ := as(kind, v) // it has that type
		result, err := onNumber(operator, fitted)
		return unstate(result), err
	}
	i, isInt := v.(Int)
	switch {
	case operator == "+":
		return v, nil
	case isInt && operator == "-":
		return wrap(i.kind, -i.bits), nil
	case isInt:
		return wrap(i.kind, ^i.bits), nil
	case operator == "-":
		f := v.(Float)
		return Float{f.kind, -f.value}, nil
	}
	return nil, inapplicable(operator, v)
}

// Sum adds up numbers of any types. The total has no stated type, and so does not wrap around.
func Sum(numbers []any) (any, error) {
	whole, fraction, fractional := 0, 0.0, false
	beyond := constant.MakeInt64(0) // what did not fit into whole
	for _, v := range numbers {
		v = Settle(Plain(v))
		addend, fits := Whole(v)
		if next := whole + addend; fits && next > whole == (addend > 0) {
			whole = next
		} else if fits {
			beyond = constant.BinaryOp(beyond, tokens["+"], constant.MakeInt64(int64(addend)))
		} else if large, ok := v.(Int); ok {
			beyond = constant.BinaryOp(beyond, tokens["+"], constant.MakeUint64(large.bits))
		} else if f, ok := float(v); ok {
			fraction, fractional = fraction+f, true
		} else {
			return nil, inapplicable("sum", v)
		}
	}
	var total any = whole
	if constant.Sign(beyond) != 0 {
		total = keepWhole(Constant{Value: constant.BinaryOp(beyond, tokens["+"], constant.MakeInt64(int64(whole))), Kind: reflect.Int})
	}
	if fractional {
		f, _ := float(total) // it is a number
		return f + fraction, nil
	}
	return total, nil
}

func power(a, b any) (any, error) {
	base, isBase := float(a)
	exponent, isExponent := float(b)
	if !isBase || !isExponent {
		return nil, inapplicable("**", a, b)
	}
	return math.Pow(base, exponent), nil
}
