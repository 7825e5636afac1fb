package inspect

import (
	"reflect"
	"strconv"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/protocol"
)

// An operand is the value of an expression. The untyped nil has no Value.
type operand struct {
	reflect.Value
	untyped bool
	digits  string // of an untyped number, which Value may have rounded
	place   bool   // it can be assigned to
	sent    bool   // it is part of a message, which its sender has given up
}

func constant[T any](value T) operand { return operand{Value: reflect.ValueOf(value), untyped: true} }

func part(e *protocol.Expr, i int) *protocol.Expr {
	if i >= len(e.Parts) {
		fail("the expression is incomplete")
	}
	return &e.Parts[i]
}

// evaluate works out e. wanted, if it is not nil, is the type of a composite literal that leaves its own out.
func (s *Scope) evaluate(e *protocol.Expr, wanted reflect.Type) operand {
	switch e.Form {
	case protocol.Name:
		return s.lookup(e.Text)
	case protocol.Integer, protocol.Rune, protocol.Float:
		x := number(e)
		x.digits = e.Text
		return x
	case protocol.String:
		return constant(e.Text)
	case protocol.Select:
		return field(s.evaluate(part(e, 0), nil), e.Text)
	case protocol.Index:
		return s.index(s.evaluate(part(e, 0), nil), part(e, 1))
	case protocol.Slice:
		return s.slice(e)
	case protocol.Unary:
		return s.unary(e, wanted)
	case protocol.Binary:
		return s.binary(e, wanted)
	case protocol.Call:
		return s.call(e, wanted)
	case protocol.Composite:
		return operand{Value: s.composite(e, wanted)}
	case protocol.Assert:
		x := dynamic(s.evaluate(part(e, 0), nil))
		if !x.IsValid() || !HasName(x.Type(), e.Text) {
			fail("the value is no %s: %w", e.Text, ErrOtherType)
		}
		return x
	}
	fail("this program's runtime does not know that form of expression")
	return operand{}
}

func number(e *protocol.Expr) operand {
	if signed, err := strconv.ParseInt(e.Text, 10, 64); err == nil && e.Form == protocol.Rune {
		return constant(rune(signed))
	} else if err == nil && e.Form == protocol.Integer {
		return constant(signed)
	}
	if unsigned, err := strconv.ParseUint(e.Text, 10, 64); err == nil && e.Form == protocol.Integer {
		return constant(unsigned)
	}
	float, err := strconv.ParseFloat(e.Text, 64)
	if err != nil {
		fail("%s is too large", e.Text)
	}
	return constant(float)
}

// dynamic returns what an interface holds, and anything else as it is.
func dynamic(x operand) operand {
	if x.Kind() != reflect.Interface {
		return x
	}
	return operand{Value: x.Elem(), sent: x.sent, untyped: x.IsNil()}
}

func dereference(x operand) operand {
	if x.IsNil() {
		fail("the %s is nil", TypeName(x.Type()))
	}
	return operand{Value: x.Elem(), place: true, sent: x.sent}
}

// resolved looks through interfaces and pointers.
func resolved(x operand) operand {
	for range maxDepth {
		x = dynamic(x)
		if x.Kind() != reflect.Pointer {
			break
		}
		x = dereference(x)
	}
	return x
}

// fieldOf returns a field, exported or not, as an addressable value.
func fieldOf(v reflect.Value, i int) reflect.Value {
	if !v.CanAddr() {
		v = duplicate(v)
	}
	f := v.Field(i)
	return reflect.NewAt(f.Type(), unsafe.Pointer(f.UnsafeAddr())).Elem()
}

func field(whole operand, name string) operand {
	x := resolved(whole)
	var found reflect.StructField
	ok := x.Kind() == reflect.Struct
	if ok {
		found, ok = x.Type().FieldByName(name)
	}
	if !ok && whole.Kind() == reflect.Interface {
		fail("%s has no field %s: %w", describe(x), name, ErrOtherType)
	} else if !ok {
		fail("%s has no field %s", describe(x), name)
	}
	for _, i := range found.Index {
		x = resolved(x)
		x.Value = fieldOf(x.Value, i)
	}
	return x
}

func describe(x operand) string {
	switch {
	case !x.IsValid():
		return "nil"
	case x.untyped && x.Kind() == reflect.String:
		return "the string " + strconv.Quote(x.String())
	case x.untyped:
		return new(Scope).format(x.Value, short)
	}
	return "a value of type " + TypeName(x.Type())
}

func (s *Scope) integer(e *protocol.Expr) int {
	x := dynamic(s.evaluate(e, nil))
	if x.untyped && isNumber(x.Value) {
		if whole, ok := fit(x, reflect.TypeFor[int]()); ok {
			x.Value = whole
		}
	}
	if !x.IsValid() || !x.CanInt() && !x.CanUint() {
		fail("%s is no integer", describe(x))
	}
	return int(x.Convert(reflect.TypeFor[int]()).Int())
}

func (s *Scope) truth(e *protocol.Expr) bool {
	x := dynamic(s.evaluate(e, nil))
	if x.Kind() != reflect.Bool {
		fail("%s is neither true nor false", describe(x))
	}
	return x.Bool()
}

func (s *Scope) index(x operand, index *protocol.Expr) operand {
	x = resolved(x)
	switch x.Kind() {
	case reflect.Map:
		s.checkMap(x)
		entry := x.MapIndex(s.valueOf(index, x.Type().Key()))
		if !entry.IsValid() {
			entry = reflect.Zero(x.Type().Elem())
		}
		return operand{Value: entry, sent: x.sent}
	case reflect.Slice, reflect.Array, reflect.String:
		i := s.integer(index)
		if i < 0 || i >= x.Len() {
			fail("index %d is out of range: the length is %d", i, x.Len())
		}
		return operand{Value: x.Index(i), place: x.Kind() == reflect.Slice || x.Kind() == reflect.Array && x.place, sent: x.sent}
	}
	fail("%s cannot be indexed", describe(x))
	return operand{}
}

func (s *Scope) slice(e *protocol.Expr) operand {
	x := resolved(s.evaluate(part(e, 0), nil))
	if kind := x.Kind(); kind != reflect.Slice && kind != reflect.Array && kind != reflect.String {
		fail("%s cannot be sliced", describe(x))
	} else if kind == reflect.Array && !x.place {
		fail("an array that has no address cannot be sliced")
	}
	low, high := s.integer(part(e, 1)), x.Len()
	if len(e.Parts) > 2 {
		high = s.integer(part(e, 2))
	}
	limit := x.Len()
	if x.Kind() == reflect.Slice {
		limit = x.Cap()
	}
	if low < 0 || high < low || high > limit {
		fail("[%d:%d] is out of range: the length is %d", low, high, x.Len())
	}
	return operand{Value: x.Slice(low, high), sent: x.sent}
}

func (s *Scope) unary(e *protocol.Expr, wanted reflect.Type) operand {
	switch e.Text {
	case "!":
		return constant(!s.truth(part(e, 0)))
	case "&":
		if wanted != nil && wanted.Kind() == reflect.Pointer {
			wanted = wanted.Elem()
		}
		x := s.evaluate(part(e, 0), wanted)
		if part(e, 0).Form != protocol.Composite && (!x.place || s.Frame.copyAt(x.Addr().UnsafePointer()) != nil) {
			fail("that has no address which could outlast its goroutine's stack")
		}
		return operand{Value: x.Addr()}
	}
	x := dynamic(s.evaluate(part(e, 0), typeFor(e, wanted)))
	switch {
	case e.Text == "*" && x.Kind() == reflect.Pointer:
		return dereference(x)
	case e.Text == "+" && isNumber(x.Value):
		return operand{Value: x.Value, untyped: x.untyped}
	case e.Text == "-" && isNumber(x.Value) && x.CanFloat(): // 0 - x would lose the sign of a zero
		return operand{Value: reflect.ValueOf(-x.Float()).Convert(x.Type())}
	case e.Text == "-" && isNumber(x.Value):
		return arithmetic(e.Text, constant(int64(0)), x)
	case e.Text == "^" && isInteger(x.Value):
		return arithmetic(e.Text, operand{Value: reflect.ValueOf(-1).Convert(x.Type())}, x)
	}
	fail("%s does not apply to %s", e.Text, describe(x))
	return operand{}
}

// isUntyped reports whether e takes its type from its place, as a number does, and a number that is shifted by anything.
func isUntyped(e *protocol.Expr) bool {
	switch {
	case e.Form == protocol.Binary && isShift(e.Text):
		return isUntyped(part(e, 0))
	case e.Form == protocol.Binary && !isComparison(e.Text), e.Form == protocol.Unary, e.Form == protocol.Call && (e.Text == "min" || e.Text == "max"):
		for i := range e.Parts {
			if !isUntyped(&e.Parts[i]) {
				return false
			}
		}
		return true
	}
	return e.Form == protocol.Integer || e.Form == protocol.Rune || e.Form == protocol.Float
}

// typeFor returns the type that e hands on to its operands.
func typeFor(e *protocol.Expr, wanted reflect.Type) reflect.Type {
	if !isUntyped(e) {
		return nil
	}
	return wanted
}

// operands works out the parts of e. Those that are untyped come last, since they take their type from the others.
func (s *Scope) operands(e *protocol.Expr, wanted reflect.Type) []operand {
	values := make([]operand, len(e.Parts))
	wanted = typeFor(e, wanted)
	for _, untyped := range [...]bool{false, true} {
		for i := range e.Parts {
			if isUntyped(&e.Parts[i]) != untyped {
				continue
			}
			values[i] = s.evaluate(&e.Parts[i], wanted)
			if values[i].IsValid() && !values[i].untyped {
				wanted = values[i].Type()
			}
		}
	}
	return values
}

func (s *Scope) binary(e *protocol.Expr, wanted reflect.Type) operand {
	left, right := part(e, 0), part(e, 1)
	switch {
	case e.Text == "&&":
		return constant(s.truth(left) && s.truth(right))
	case e.Text == "||":
		return constant(s.truth(left) || s.truth(right))
	case isShift(e.Text):
		return shift(e.Text, s.evaluate(left, typeFor(e, wanted)), s.evaluate(right, reflect.TypeFor[uint]()), wanted)
	}
	values := s.operands(e, wanted)
	if e.Text == "==" || e.Text == "!=" {
		return constant(equal(values[0], values[1]) == (e.Text == "=="))
	}
	return arithmetic(e.Text, values[0], values[1])
}
