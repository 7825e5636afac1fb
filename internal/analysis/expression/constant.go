package expression

import (
	"go/constant"
	"go/token"
	"math"
	"reflect"
	"time"

	"github.com/ddgen/ddgen/internal/history/display"
)

// A Constant is an exact number, as in Go.
type Constant struct {
	Value constant.Value
	Kind  reflect.Kind // its type, or the one that it has by default
	Typed bool
}

// Limits on constants, which are those of Go's compiler.
const maxConstantBits, maxConstantShift = 512, 1074

// ParseLiteral returns the value of one of Go's basic literals.
func ParseLiteral(text string, kind token.Token) (any, error) {
	const longNumber = 400 // more digits than a float64 has room for
	if kind == token.IMAG {
		return nil, invalid("complex numbers are not available")
	} else if kind != token.STRING && len(text) > longNumber {
		return nil, invalid("the number is too long")
	}
	switch value := constant.MakeFromLiteral(text, kind, 0); {
	case value.Kind() == constant.Unknown:
		return nil, invalid("%s is no number in Go", display.Clip(text, 30))
	case kind == token.STRING:
		return constant.StringVal(value), nil
	case kind == token.CHAR:
		return Constant{Value: value, Kind: reflect.Int32}, nil
	case kind == token.FLOAT:
		return Constant{Value: value, Kind: reflect.Float64}, nil
	default:
		return Constant{Value: value, Kind: reflect.Int}.checked()
	}
}

var durations = map[string]time.Duration{
	"time.Nanosecond": time.Nanosecond, "time.Microsecond": time.Microsecond, "time.Millisecond": time.Millisecond,
	"time.Second": time.Second, "time.Minute": time.Minute, "time.Hour": time.Hour,
}

var limits = map[string]any{
	"math.MaxInt": int64(math.MaxInt64), "math.MinInt": int64(math.MinInt64), "math.MaxUint": uint64(math.MaxUint64),
	"math.MaxInt8": int64(math.MaxInt8), "math.MinInt8": int64(math.MinInt8), "math.MaxUint8": uint64(math.MaxUint8),
	"math.MaxInt16": int64(math.MaxInt16), "math.MinInt16": int64(math.MinInt16), "math.MaxUint16": uint64(math.MaxUint16),
	"math.MaxInt32": int64(math.MaxInt32), "math.MinInt32": int64(math.MinInt32), "math.MaxUint32": uint64(math.MaxUint32),
	"math.MaxInt64": int64(math.MaxInt64), "math.MinInt64": int64(math.MinInt64), "math.MaxUint64": uint64(math.MaxUint64),
	"math.MaxFloat32": math.MaxFloat32, "math.MaxFloat64": math.MaxFloat64,
}

// LibraryConstant returns one of the standard library's, such as time.Second or math.MaxInt32.
func LibraryConstant(name string) (Constant, bool) {
	switch limit := limits[name].(type) {
	case int64:
		return Constant{Value: constant.MakeInt64(limit), Kind: reflect.Int}, true
	case uint64:
		return Constant{Value: constant.MakeUint64(limit), Kind: reflect.Int}, true
	case float64:
		return Constant{Value: constant.MakeFloat64(limit), Kind: reflect.Float64}, true
	}
	duration, ok := durations[name]
	return Constant{Value: constant.MakeInt64(int64(duration)), Kind: reflect.Int64, Typed: true}, ok
}

// as returns c as an Int or a Float, if that kind can represent it.
func (c Constant) as(kind reflect.Kind) (any, error) {
	if isFloat(kind) {
		value, _ := constant.Float64Val(c.Value)
		if kind == reflect.Float32 {
			narrow, _ := constant.Float32Val(c.Value)
			value = float64(narrow)
		}
		if !math.IsInf(value, 0) {
			return Float{kind, value + 0}, nil // no constant is a negative zero
		}
	} else if whole := constant.ToInt(c.Value); whole.Kind() == constant.Int {
		signed, isSmall := constant.Int64Val(whole)
		bits, exact := uint64(signed), isSmall
		if !isSmall {
			bits, exact = constant.Uint64Val(whole)
		}
		if i := wrap(kind, bits); exact && i.bits == bits && i.isNegative() == (constant.Sign(whole) < 0) {
			return i, nil
		}
	}
	return nil, faultf(Mismatch, "the constant %v does not fit the type %v", c.Value, kind)
}

// checked rounds c to its type, or refuses it if it is too large.
func (c Constant) checked() (any, error) {
	if c.Value.Kind() == constant.Unknown || c.Value.Kind() == constant.Int && constant.BitLen(c.Value) > maxConstantBits {
		return nil, invalid("the constant is too large")
	} else if !c.Typed {
		return c, nil
	}
	fitted, err := c.as(c.Kind)
	if err != nil {
		return nil, invalid("%v", err)
	} else if f, ok := fitted.(Float); ok {
		c.Value = constant.MakeFloat64(f.value)
	} else {
		c.Value = constant.ToInt(c.Value)
	}
	return c, nil
}

var tokens = map[string]token.Token{
	"+": token.ADD, "-": token.SUB, "*": token.MUL, "/": token.QUO, "%": token.REM,
	"&": token.AND, "|": token.OR, "^": token.XOR, "&^": token.AND_NOT, "<<": token.SHL, ">>": token.SHR,
	"==": token.EQL, "!=": token.NEQ, "<": token.LSS, "<=": token.LEQ, ">": token.GTR, ">=": token.GEQ,
}

// onConstants works in a kind that [commonKind] has chosen.
func onConstants(operator string, a, b Constant, kind reflect.Kind) (any, error) {
	result := Constant{Kind: kind, Typed: a.Typed || b.Typed}
	for _, operand := range []*Constant{&a, &b} {
		fitted, err := Constant{operand.Value, kind, result.Typed}.checked()
		if err != nil {
			return nil, err
		}
		*operand = fitted.(Constant)
	}
	switch op := tokens[operator]; {
	case isComparison(operator):
		return constant.Compare(a.Value, op, b.Value), nil
	case operator == "min" || operator == "max":
		result.Value = b.Value
		if constant.Compare(a.Value, token.LSS, b.Value) == (operator == "min") {
			result.Value = a.Value
		}
	case isFloat(kind) && op > token.QUO:
		return nil, inapplicable(operator, a, b)
	case (op == token.QUO || op == token.REM) && constant.Sign(b.Value) == 0:
		return nil, invalid("division by zero")
	case op == token.QUO && !isFloat(kind):
		// Package constant divides two int64s as such, so that the least of them by -1 would wrap around.
		if constant.Compare(b.Value, token.EQL, constant.MakeInt64(-1)) {
			result.Value = constant.UnaryOp(token.SUB, a.Value, 0)
		} else {
			result.Value = constant.BinaryOp(a.Value, token.QUO_ASSIGN, b.Value)
		}
	default:
		result.Value = constant.BinaryOp(a.Value, op, b.Value)
	}
	return result.checked()
}

func (c Constant) unary(operator string) (any, error) {
	precision := uint(0)
	if operator == "^" && isFloat(c.Kind) {
		return nil, inapplicable(operator, c)
	} else if operator == "^" && !isSigned(c.Kind) {
		precision = uint(sizeOf(c.Kind))
	}
	c.Value = constant.UnaryOp(tokens[operator], c.Value, precision)
	return c.checked()
}

func (c Constant) shift(operator string, count uint64) (any, error) {
	if count > maxConstantShift {
		return nil, invalid("the constant is too large")
	} else if isFloat(c.Kind) {
		c.Kind = reflect.Int
	}
	c.Value = constant.Shift(constant.ToInt(c.Value), tokens[operator], uint(count))
	return c.checked()
}

// A shifted is an untyped constant that is shifted by a variable, as in 1<<n, or what constants make of one.
// Go works that out in the type that its place in the expression calls for, so here it waits for that type.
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
