package eval

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"reflect"
)

// IsOrdering reports whether an operator is <, <=, > or >=.
func IsOrdering(operator string) bool {
	return operator == "<" || operator == "<=" || operator == ">" || operator == ">="
}

// IsComparison reports whether an operator is an ordering, == or !=.
func IsComparison(operator string) bool {
	return operator == "==" || operator == "!=" || IsOrdering(operator)
}

// onNumbers applies one of Go's binary operators, or min or max.
func onNumbers(operator string, a, b any) (any, error) {
	if operator == "<<" || operator == ">>" {
		return shift(operator, a, b)
	}
	if x, ok := a.(Int); ok { // the usual case, without the cost of converting
		if y, ok := b.(Int); ok && y.kind == x.kind {
			return onInts(operator, x, y)
		} else if c, ok := b.(Constant); ok && (c.small != 0 || IsComparison(operator)) {
			if y, fits := c.asInt(x.kind); fits {
				return onInts(operator, x, y)
			}
		}
	}
	kind, typing, err := commonKind(a, b)
	if err != nil {
		return nil, err
	}
	left, leftIsConstant := a.(Constant)
	right, rightIsConstant := b.(Constant)
	switch {
	case rightIsConstant && (operator == "/" || operator == "%") && (leftIsConstant || !isFloat(kind)) && right.Digits == "0":
		return nil, invalid("division by zero")
	case leftIsConstant && rightIsConstant:
		return onConstants(operator, left, right)
	case typing == untyped && !IsComparison(operator):
		return later(kind, func(operands []any) (any, error) { return onNumbers(operator, operands[0], operands[1]) }, a, b), nil
	}
	result, err := inKind(kind, operator, a, b)
	if typing == unstated {
		result = unstate(result)
	}
	return result, err
}

// inKind converts two numbers to a kind, and applies an operator to them.
func inKind(kind reflect.Kind, operator string, a, b any) (any, error) {
	x, errX := as(kind, a)
	y, errY := as(kind, b)
	if err := cmp.Or(errX, errY); err != nil {
		return nil, err
	}
	if isFloat(kind) {
		return onFloats(operator, x.(Float), y.(Float))
	}
	return onInts(operator, x.(Int), y.(Int))
}

func onInts(operator string, a, b Int) (any, error) {
	if b.bits == 0 && (operator == "/" || operator == "%") {
		return nil, Errorf(Panic, "division by zero")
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
		if IsComparison(operator) {
			return compare(operator, a, b)
		}
		a, _ = compute(operator, a, b)
	}
	return wrap(kind, uint64(a))
}

// onFloats may work on two float32s as float64s: those have so many more digits that rounding twice does no harm.
func onFloats(operator string, a, b Float) (any, error) {
	if IsComparison(operator) {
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
	switch {
	case isFloat(kind) && typing != untyped, isConstant && !c.isWhole():
		return nil, inapplicable(operator, a, b)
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
		return 0, Errorf(Panic, "negative shift amount")
	}
	return count.(Int).bits, nil
}

// onNumber applies +, - or ^.
func onNumber(operator string, v any) (any, error) {
	switch v := v.(type) {
	case Constant:
		if operator == "^" {
			return onConstants(operator, NewConstant(reflect.Int, "-1"), v)
		}
		return onConstants(operator, NewConstant(reflect.Int, "0"), v)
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
	var high, low uint64 // of the integers, in two's complement
	fraction, fractional := 0.0, false
	for _, v := range numbers {
		v = Settle(Plain(v))
		i, isInt := v.(Int)
		if whole, ok := v.(int); ok {
			i, isInt = Int{reflect.Int, uint64(whole)}, true
		}
		if isInt {
			var carry uint64
			low, carry = bits.Add64(low, i.bits, 0)
			high += carry
			if i.isNegative() {
				high--
			}
		} else if f, ok := Float64(v); ok {
			fraction, fractional = fraction+f, true
		} else {
			return nil, inapplicable("sum", v)
		}
	}
	total := wideInteger(high, low)
	if fractional {
		f, _ := Float64(total) // it is a number
		return f + fraction, nil
	}
	return total, nil
}

// wideInteger returns a signed number of 128 bits as an int or a uint64 if one holds it, and otherwise as a constant.
func wideInteger(high, low uint64) any {
	sign := ""
	switch {
	case int64(high) == int64(low)>>63:
		return unstate(Int{reflect.Int64, low})
	case high == 0:
		return Int{reflect.Uint64, low}
	case int64(high) < 0:
		sign, high, low = "-", -high-min(low, 1), -low
	}
	upper, lower := bits.Div64(high, low, 1e18) // high is at most the count of the addends
	return NewConstant(reflect.Int, fmt.Sprintf("%s%d%018d", sign, upper, lower))
}

func power(a, b any) (any, error) {
	base, isBase := Float64(a)
	exponent, isExponent := Float64(b)
	if !isBase || !isExponent {
		return nil, inapplicable("**", a, b)
	}
	return math.Pow(base, exponent), nil
}
