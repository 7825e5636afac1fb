package eval

import (
	"math"
	"reflect"
)

// An Int is an integer of a Go type. A named type counts as its underlying one.
type Int struct {
	kind reflect.Kind
	bits uint64 // extended with the sign
}

// A Float is a floating-point number of a Go type.
type Float struct {
	kind  reflect.Kind
	value float64
}

func isSigned(kind reflect.Kind) bool { return reflect.Int <= kind && kind <= reflect.Int64 }
func isFloat(kind reflect.Kind) bool  { return kind == reflect.Float32 || kind == reflect.Float64 }

// bitsOf has the size of each kind of number.
var bitsOf = [...]int{
	reflect.Int: 64, reflect.Int8: 8, reflect.Int16: 16, reflect.Int32: 32, reflect.Int64: 64, reflect.Float32: 32, reflect.Float64: 64,
	reflect.Uint: 64, reflect.Uint8: 8, reflect.Uint16: 16, reflect.Uint32: 32, reflect.Uint64: 64, reflect.Uintptr: 64,
}

// wrap keeps as many of bits as kind has.
func wrap(kind reflect.Kind, bits uint64) Int {
	spare := 64 - bitsOf[kind]
	if isSigned(kind) {
		return Int{kind, uint64(int64(bits<<spare) >> spare)}
	}
	return Int{kind, bits << spare >> spare}
}

func round(kind reflect.Kind, value float64) Float {
	if kind == reflect.Float32 {
		value = float64(float32(value))
	}
	return Float{kind, value}
}

func (i Int) isNegative() bool { return isSigned(i.kind) && int64(i.bits) < 0 }

// A typing says how firm a number's type is. Of two operands, the firmer decides.
type typing uint8

const (
	notNumber typing = iota
	untyped          // a constant, or a shift of one
	unstated         // an int or a float64
	typed
)

// kindOf returns a number's type, or the one that it has by default.
func kindOf(v any) (reflect.Kind, typing) {
	switch v := v.(type) {
	case Int:
		return v.kind, typed
	case Float:
		return v.kind, typed
	case int:
		return reflect.Int, unstated
	case float64:
		return reflect.Float64, unstated
	case Constant:
		return v.Kind, untyped
	case *shifted:
		return v.kind, untyped
	}
	return reflect.Invalid, notNumber
}

func isNumber(v any) bool {
	_, typing := kindOf(v)
	return typing != notNumber
}

// Whole returns an integer of any type, if an int can hold it.
func Whole(v any) (int, bool) {
	switch v := v.(type) {
	case int:
		return v, true
	case Int:
		return int(v.bits), v.isNegative() == (int64(v.bits) < 0) && uint64(int(v.bits)) == v.bits
	case Constant:
		return int(v.small), v.isSmall && int64(int(v.small)) == v.small
	}
	return 0, false
}

// Range returns the least and the greatest value of an integer's type, beyond which its arithmetic wraps around.
// It is false for what is no integer.
func Range(v any) (least, greatest float64, ok bool) {
	kind, typing := kindOf(v)
	if typing == notNumber || isFloat(kind) {
		return 0, 0, false
	} else if isSigned(kind) {
		return -math.Ldexp(1, bitsOf[kind]-1), math.Ldexp(1, bitsOf[kind]-1) - 1, true
	}
	return 0, math.Ldexp(1, bitsOf[kind]) - 1, true
}

// Settle gives a constant, or a shift of one, the type that it has by default, if that can hold it.
func Settle(v any) any {
	switch v.(type) {
	case Constant, *shifted:
		kind, _ := kindOf(v)
		if settled, err := as(kind, v); err == nil {
			return settled
		}
	}
	return v
}

// Chosen returns v as the result of ?: or ??, which is no constant even if v is one.
func Chosen(v any) any {
	if _, ok := v.(Constant); ok {
		return unstate(Settle(v))
	}
	return Settle(v)
}

// as returns a number as an Int or a Float of a kind. A constant must fit, and any other is converted as by Go.
func as(kind reflect.Kind, v any) (any, error) {
	switch v := v.(type) {
	case int:
		return as(kind, Int{reflect.Int, uint64(v)})
	case float64:
		return as(kind, Float{reflect.Float64, v})
	case Constant:
		return v.as(kind)
	case *shifted:
		return v.as(kind)
	case Float:
		return v.as(kind)
	}
	switch i := v.(Int); {
	case !isFloat(kind):
		return wrap(kind, i.bits), nil
	case kind == reflect.Float32 && i.isNegative(): // by way of a float64 it would be rounded twice
		return Float{kind, float64(float32(int64(i.bits)))}, nil
	case kind == reflect.Float32:
		return Float{kind, float64(float32(i.bits))}, nil
	case i.isNegative():
		return Float{kind, float64(int64(i.bits))}, nil
	default:
		return Float{kind, float64(i.bits)}, nil
	}
}

func (f Float) as(kind reflect.Kind) (any, error) {
	if isFloat(kind) {
		return round(kind, f.value), nil
	}
	whole := math.Trunc(f.value)
	switch least, greatest, _ := Range(Int{kind: kind}); {
	case least <= whole && whole < 0:
		return Int{kind, uint64(int64(whole))}, nil
	case 0 <= whole && whole < greatest+1:
		return Int{kind, uint64(whole)}, nil
	}
	return nil, Errorf(Unknown, "%v does not fit %v, and Go leaves the result of that conversion open", f.value, kind)
}

// Float64 returns any number as a float64.
func Float64(v any) (float64, bool) {
	v = Settle(Plain(v))
	if !isNumber(v) {
		return 0, false
	}
	converted, err := as(reflect.Float64, v)
	f, _ := converted.(Float)
	return f.value, err == nil
}

// commonKind returns the type in which an operator works on two numbers.
func commonKind(a, b any) (reflect.Kind, typing, error) {
	kind, firmness := kindOf(a)
	other, otherFirmness := kindOf(b)
	switch {
	case firmness == unstated || otherFirmness == unstated:
		return roomyKind(Settle(keepWhole(a)), Settle(keepWhole(b))), unstated, nil
	case firmness == typed && otherFirmness == typed && kind != other:
		return 0, 0, mismatched(a, b)
	case otherFirmness > firmness, otherFirmness == firmness && other > kind: // int comes before rune, and rune before float64
		return other, otherFirmness, nil
	}
	return kind, firmness, nil
}

// keepWhole turns a constant such as 2.0 into an int, as it would be beside one.
func keepWhole(v any) any {
	if whole, ok := Whole(v); ok {
		return whole
	} else if c, ok := v.(Constant); ok {
		if large, err := c.as(reflect.Uint64); err == nil {
			return large
		}
	}
	return v
}

// roomyKind returns a type that holds both numbers, or float32 if one has been rounded to that.
func roomyKind(a, b any) reflect.Kind {
	kind := reflect.Int
	negative := false
	for _, v := range [...]any{a, b} {
		if f, ok := v.(Float); ok && f.kind == reflect.Float32 {
			return f.kind
		}
	}
	for _, v := range [...]any{a, b} {
		whole, fits := Whole(v)
		negative = negative || fits && whole < 0
		if _, isInt := v.(Int); !fits && !isInt {
			return reflect.Float64
		} else if !fits {
			kind = reflect.Uint64
		}
	}
	if kind == reflect.Uint64 && negative {
		return reflect.Float64
	}
	return kind
}

// unstate takes the type from the result of an operation on a number that had none.
func unstate(v any) any {
	if f, ok := v.(Float); ok {
		return f.value
	} else if whole, ok := Whole(v); ok {
		return whole
	}
	return v
}
