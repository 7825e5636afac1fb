package expression

import (
	"fmt"
	"go/constant"
	"go/token"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/base/eval"
)

// Go's constants are exact, which takes math/big. So the parser replaces each constant expression
// by its value, and neither the evaluator nor a program has to. 1<<100>>98 becomes 4, and 2*time.Second
// becomes time.Duration(2000000000). What Go would refuse for its types is left for the evaluator to explain.

// An exact is the value of a constant expression.
type exact struct {
	value    constant.Value
	kind     reflect.Kind // of its type, or of the one that it has by default
	typeName string       // "" if it is untyped
}

// Limits on constants, which are those of Go's compiler.
const maxConstantBits, maxConstantShift = 512, 1074

var errConstantTooLarge = invalid("the constant is too large")

// library has the constants of the standard library that the language knows.
var library = map[string]any{
	"time.Nanosecond": time.Nanosecond, "time.Microsecond": time.Microsecond, "time.Millisecond": time.Millisecond,
	"time.Second": time.Second, "time.Minute": time.Minute, "time.Hour": time.Hour,
	"math.MaxInt": int64(math.MaxInt64), "math.MinInt": int64(math.MinInt64), "math.MaxUint": uint64(math.MaxUint64),
	"math.MaxInt8": math.MaxInt8, "math.MinInt8": math.MinInt8, "math.MaxUint8": math.MaxUint8,
	"math.MaxInt16": math.MaxInt16, "math.MinInt16": math.MinInt16, "math.MaxUint16": math.MaxUint16,
	"math.MaxInt32": math.MaxInt32, "math.MinInt32": math.MinInt32, "math.MaxUint32": uint32(math.MaxUint32),
	"math.MaxInt64": int64(math.MaxInt64), "math.MinInt64": int64(math.MinInt64), "math.MaxUint64": uint64(math.MaxUint64),
	"math.MaxFloat32": math.MaxFloat32, "math.MaxFloat64": math.MaxFloat64,
}

// libraryConstant returns one such as time.Second or math.MaxInt32, or nil.
func libraryConstant(name string) *exact {
	switch v := library[name].(type) {
	case nil:
		return nil
	case time.Duration:
		return &exact{constant.MakeInt64(int64(v)), reflect.Int64, "time.Duration"}
	case float64:
		return &exact{value: constant.MakeFloat64(v), kind: reflect.Float64}
	default:
		return exactOf(eval.NewConstant(reflect.Int, fmt.Sprint(v)))
	}
}

func (c exact) isFloat() bool { return c.kind == reflect.Float32 || c.kind == reflect.Float64 }

// digits returns c as a decimal.
func (c exact) digits() string {
	const precision, length = 256, 60 // far more than it takes to round as Go does
	if whole := constant.ToInt(c.value); whole.Kind() == constant.Int {
		return whole.ExactString()
	} else if fraction, ok := constant.Val(c.value).(*big.Rat); ok {
		mantissa, exponent, _ := strings.Cut(new(big.Float).SetPrec(precision).SetRat(fraction).Text('e', length), "e")
		return strings.TrimRight(mantissa, "0") + "e" + exponent
	}
	return c.value.String() // it is far beyond the range of a float64
}

func exactOf(c eval.Constant) *exact {
	kind := token.INT
	if strings.ContainsAny(c.Digits, ".e") {
		kind = token.FLOAT
	}
	return &exact{value: constant.MakeFromLiteral(c.Digits, kind, 0), kind: c.Kind}
}

// replace makes n the literal of c, within a conversion if c has a type.
func (c exact) replace(n *eval.Node) {
	n.Form, n.Text, n.Args = eval.IntLit, c.digits(), nil
	if c.isFloat() {
		n.Form = eval.FloatLit
	} else if c.kind == reflect.Int32 && c.typeName == "" {
		n.Form = eval.RuneLit
	}
	if c.typeName != "" {
		literal := *n
		n.Form, n.Text, n.Args = eval.Call, c.typeName, []*eval.Node{&literal}
	}
}

// checked rounds c to its type, or refuses it if it is too large.
func (c exact) checked() (*exact, error) {
	if c.value.Kind() == constant.Unknown || c.value.Kind() == constant.Int && constant.BitLen(c.value) > maxConstantBits {
		return nil, errConstantTooLarge
	} else if c.typeName == "" {
		return &c, nil
	}
	fitted, err := eval.Convert(c.kind, eval.NewConstant(c.kind, c.digits()))
	if rounded, ok := eval.Float64(fitted); ok && c.isFloat() {
		c.value = constant.MakeFloat64(rounded)
	} else {
		c.value = constant.ToInt(c.value)
	}
	return &c, err
}

// fold replaces n by its value if all its arguments are constants.
func (p *parser) fold(n *eval.Node) {
	operands := make([]*exact, len(n.Args))
	for i, arg := range n.Args {
		operands[i] = p.nodes[arg].constant
	}
	has := func(typeName string) bool {
		return slices.ContainsFunc(operands, func(c *exact) bool { return c.typeName == typeName })
	}
	// A process tells a time.Duration from an int64, and so must see both.
	if len(operands) == 0 || slices.Contains(operands, nil) || p.forProcess && has("time.Duration") && has("int64") {
		return
	}
	result, err := foldOperation(n, operands)
	if err != nil {
		fail(n.At, "%v", err)
	}
	p.nodes[n].constant = result
}

// foldOperation replaces n by the result of its operation, if Go does that on constants. It returns the result if it is a number.
func foldOperation(n *eval.Node, operands []*exact) (result *exact, err error) {
	first := operands[0]
	switch {
	case n.Is("<<"), n.Is(">>"):
		result, err = first.shift(tokens[n.Text], operands[1])
	case n.Form == eval.Unary && (n.Text == "+" || n.Text == "-" || n.Text == "^" && !first.isFloat()):
		result, err = first.unary(tokens[n.Text])
	case n.Form == eval.Call && eval.NumberKind(n.Text) != reflect.Invalid:
		result, err = exact{first.value, eval.NumberKind(n.Text), n.Text}.checked()
	case n.Form == eval.Binary && tokens[n.Text] != 0, n.Form == eval.Call && (n.Text == "min" || n.Text == "max"):
		operands, err = unify(operands)
		if operands == nil {
			return nil, err
		}
		if eval.IsComparison(n.Text) {
			n.Form, n.Text, n.Args = eval.Name, strconv.FormatBool(constant.Compare(operands[0].value, tokens[n.Text], operands[1].value)), nil
			return nil, nil
		}
		result, err = compute(n.Text, operands)
	}
	if result != nil && err == nil {
		result.replace(n)
	}
	return result, err
}

var tokens = map[string]token.Token{
	"+": token.ADD, "-": token.SUB, "*": token.MUL, "/": token.QUO, "%": token.REM,
	"&": token.AND, "|": token.OR, "^": token.XOR, "&^": token.AND_NOT, "<<": token.SHL, ">>": token.SHR,
	"==": token.EQL, "!=": token.NEQ, "<": token.LSS, "<=": token.LEQ, ">": token.GTR, ">=": token.GEQ,
}

// unify gives constants one type. It returns none if they have different ones.
func unify(operands []*exact) (unified []*exact, err error) {
	var common exact
	for _, c := range operands {
		switch {
		case c.typeName != "" && common.typeName != "" && c.kind != common.kind:
			return nil, nil
		case common.typeName == "" && (c.typeName != "" || c.kind > common.kind): // int comes before rune, and rune before float64
			common = *c
		}
	}
	for _, c := range operands {
		c, err = exact{c.value, common.kind, common.typeName}.checked()
		if err != nil {
			return nil, err
		}
		unified = append(unified, c)
	}
	return unified, nil
}

// compute applies a binary operator, min or max to constants of one type.
func compute(operator string, operands []*exact) (*exact, error) {
	byValue := func(a, b *exact) int { return constant.Sign(constant.BinaryOp(a.value, token.SUB, b.value)) }
	result, b := *operands[0], operands[len(operands)-1].value
	switch op := tokens[operator]; {
	case operator == "min":
		return slices.MinFunc(operands, byValue), nil
	case operator == "max":
		return slices.MaxFunc(operands, byValue), nil
	case result.isFloat() && op > token.QUO:
		return nil, nil
	case (op == token.QUO || op == token.REM) && constant.Sign(b) == 0:
		return nil, invalid("division by zero")
	case op != token.QUO || result.isFloat():
		result.value = constant.BinaryOp(result.value, op, b)
	case constant.Compare(b, token.EQL, constant.MakeInt64(-1)):
		// Package constant divides two int64s as such, so that the least of them by -1 would wrap around.
		return result.unary(token.SUB)
	default:
		result.value = constant.BinaryOp(result.value, token.QUO_ASSIGN, b) // that is its division of integers
	}
	return result.checked()
}

func (c exact) unary(operator token.Token) (*exact, error) {
	precision := 0
	if least, greatest, _ := eval.Range(eval.ParseNumber("0", c.kind)); operator == token.XOR && least == 0 {
		precision = int(math.Log2(greatest + 1)) // only the bits of an unsigned type are flipped
	}
	c.value = constant.UnaryOp(operator, c.value, uint(precision))
	return c.checked()
}

func (c exact) shift(operator token.Token, by *exact) (*exact, error) {
	whole, count := constant.ToInt(c.value), constant.ToInt(by.value)
	if whole.Kind() != constant.Int || count.Kind() != constant.Int || constant.Sign(count) < 0 ||
		c.isFloat() && c.typeName != "" || by.isFloat() && by.typeName != "" {
		return nil, nil
	}
	places, fits := constant.Uint64Val(count)
	if !fits || places > maxConstantShift {
		return nil, errConstantTooLarge
	}
	if c.isFloat() {
		c.kind = reflect.Int
	}
	c.value = constant.Shift(whole, operator, uint(places))
	return c.checked()
}
