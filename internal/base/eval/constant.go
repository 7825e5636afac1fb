package eval

import (
	"math"
	"reflect"
	"strconv"
	"strings"
)

// A Constant is an untyped number, which takes its type from its place, as in Go. The parser has done the
// arithmetic between constants, exactly, so a decimal that is long enough to round correctly is all that is needed.
type Constant struct {
	Kind   reflect.Kind // that it has by default
	Digits string       // without a point or an exponent, if it is a whole number

	small   int64
	isSmall bool // it is whole, and small holds it
}

// NewConstant returns the constant that digits spell.
func NewConstant(kind reflect.Kind, digits string) Constant {
	c := Constant{Kind: kind, Digits: digits}
	if kind != reflect.Float64 || c.isWhole() {
		var err error
		c.small, err = strconv.ParseInt(digits, 10, 64)
		c.isSmall = err == nil
	}
	return c
}

func (c Constant) isWhole() bool { return !strings.ContainsAny(c.Digits, ".e") }

// asInt returns c as an integer of a kind, if that and an int64 can hold it.
func (c Constant) asInt(kind reflect.Kind) (i Int, fits bool) {
	i = wrap(kind, uint64(c.small))
	return i, c.isSmall && int64(i.bits) == c.small && i.isNegative() == (c.small < 0)
}

// as returns c as an Int or a Float, if that kind can represent it.
func (c Constant) as(kind reflect.Kind) (any, error) {
	if i, fits := c.asInt(kind); fits && !isFloat(kind) {
		return i, nil
	} else if number := ParseNumber(c.Digits, kind); number != nil {
		if f, ok := number.(Float); ok && f.value == 0 {
			return Float{kind, 0}, nil // no constant is a negative zero
		}
		return number, nil
	}
	return nil, Errorf(Mismatch, "the constant %v does not fit the type %v", c, kind)
}

// String cuts a fraction to six digits.
func (c Constant) String() string {
	if f, err := strconv.ParseFloat(c.Digits, 64); err == nil && !c.isWhole() {
		return strconv.FormatFloat(f, 'g', 6, 64)
	}
	return c.Digits
}

// onConstants is for two that the parser has not seen together, such as an element of [1, 2] and the 3 of # * 3.
// It works in 64 bits, as Go would on the elements of such a list, and the result is again a constant.
func onConstants(operator string, a, b Constant) (any, error) {
	kind := max(a.Kind, b.Kind) // int comes before rune, and rune before float64
	wide := kind
	if !isFloat(kind) {
		wide = roomyKind(keepWhole(a), keepWhole(b))
	}
	result, err := inKind(wide, operator, a, b)
	switch result := result.(type) {
	case Int:
		return NewConstant(kind, Format(result)), nil
	case Float:
		if !math.IsInf(result.value, 0) && !math.IsNaN(result.value) {
			return NewConstant(kind, strconv.FormatFloat(result.value, 'f', -1, 64)), nil
		}
	}
	return result, err
}

// A shifted is an untyped constant that is shifted by a variable, as in 1<<n, or what constants make of one.
// Go evaluates that in the type that its place in the expression calls for, so here it waits for that type.
type shifted struct {
	kind reflect.Kind // by default
	as   func(reflect.Kind) (any, error)
}

// later returns the operation on untyped operands, to be carried out once their type is known. It keeps
// its latest result, or else an operand that is used twice at each of many levels would take for ever.
func later(kind reflect.Kind, operate func(operands []any) (any, error), operands ...any) *shifted {
	var (
		latest reflect.Kind
		result any
		fault  error
	)
	return &shifted{kind, func(kind reflect.Kind) (any, error) {
		if isFloat(kind) {
			return nil, invalid("the shifted constant would be a %v here, and only integers can be shifted", kind)
		} else if kind == latest {
			return result, fault
		}
		fitted := make([]any, len(operands))
		for i, operand := range operands {
			var err error
			fitted[i], err = as(kind, operand)
			if err != nil {
				return nil, err
			}
		}
		latest = kind
		result, fault = operate(fitted)
		return result, fault
	}}
}
