package inspect

import (
	"errors"
	"reflect"
	"slices"

	"github.com/ddgen/ddgen/internal/base/protocol"
)

// maxLength bounds a slice that a literal's keys or a make ask for.
const maxLength = 1 << 20

// valueOf returns a new variable of type t that e has been assigned to.
func (s *Scope) valueOf(e *protocol.Expr, t reflect.Type) reflect.Value {
	if e.Form == protocol.Composite && t.Kind() == reflect.Pointer && e.Text == "" { // as Go allows in a list of pointers
		return duplicate(s.composite(e, t.Elem()).Addr().Convert(t))
	}
	x := s.evaluate(e, t)
	v, ok := x.Value, false
	if x.untyped {
		v, ok = fit(x, t)
	} else {
		ok = v.Type().AssignableTo(t)
		if !ok && v.Kind() == reflect.Interface && v.IsNil() {
			v, ok = reflect.Zero(t), t.Kind() == reflect.Interface
		}
	}
	if !ok {
		fail("cannot use %s as %s", describe(x), TypeName(t))
	}
	variable := reflect.New(t).Elem()
	variable.Set(v)
	return variable
}

func (s *Scope) composite(e *protocol.Expr, wanted reflect.Type) reflect.Value {
	t := typeNamed(e.Text, wanted)
	v := reflect.New(t).Elem()
	switch t.Kind() {
	case reflect.Struct:
		s.fillStruct(v, e.Parts)
	case reflect.Slice, reflect.Array:
		s.fillList(v, e.Parts)
	case reflect.Map:
		v.Set(reflect.MakeMap(t))
		for i := range e.Parts {
			if e.Parts[i].Form != protocol.Keyed {
				fail("each element of a %s needs a key", TypeName(t))
			}
			v.SetMapIndex(s.valueOf(part(&e.Parts[i], 0), t.Key()), s.valueOf(part(&e.Parts[i], 1), t.Elem()))
		}
	default:
		fail("cannot use {…} as %s", TypeName(t))
	}
	return v
}

func (s *Scope) fillStruct(v reflect.Value, elements []protocol.Expr) {
	t := v.Type()
	keyed := len(elements) == 0 || elements[0].Form == protocol.Keyed
	if !keyed && len(elements) != t.NumField() {
		fail("%s has %d fields, and the literal has %d; name the ones that you give", TypeName(t), t.NumField(), len(elements))
	}
	given := map[int]bool{}
	for i := range elements {
		element, index := &elements[i], i
		if keyed != (element.Form == protocol.Keyed) {
			fail("the literal mixes named and unnamed fields")
		} else if keyed {
			name := part(element, 0).Text
			found, ok := t.FieldByName(name)
			if !ok || len(found.Index) > 1 || part(element, 0).Form != protocol.Name {
				fail("%s has no field %s", TypeName(t), name)
			} else {
				element, index = part(element, 1), found.Index[0]
				if given[index] {
					fail("the literal gives %s twice", name)
				}
			}
		}
		given[index] = true
		fieldOf(v, index).Set(s.valueOf(element, t.Field(index).Type))
	}
}

func (s *Scope) fillList(v reflect.Value, elements []protocol.Expr) {
	limit := maxLength
	if v.Kind() == reflect.Array {
		limit = v.Len()
	} else {
		v.Set(reflect.MakeSlice(v.Type(), 0, len(elements)))
	}
	next := 0
	for i := range elements {
		element := &elements[i]
		if element.Form == protocol.Keyed {
			next, element = s.integer(part(element, 0)), part(element, 1)
		}
		if next < 0 || next >= limit {
			fail("index %d is out of range for %s", next, TypeName(v.Type()))
		} else if next >= v.Len() {
			v.Grow(next + 1 - v.Len())
			v.SetLen(next + 1)
		}
		v.Index(next).Set(s.valueOf(element, v.Type().Elem()))
		next++
	}
}

// call applies one of a few functions, or converts.
func (s *Scope) call(e *protocol.Expr, wanted reflect.Type) operand {
	if e.Text == "make" {
		return operand{Value: s.made(e, wanted)}
	}
	if (e.Text == "min" || e.Text == "max") && len(e.Parts) > 0 {
		return extreme(e.Text, s.operands(e, wanted))
	}
	if len(e.Parts) != 1 {
		fail("the program's functions cannot be called; there are len, cap, min, max, make, errors.New and conversions")
	}
	var converted reflect.Type
	if isUntyped(part(e, 0)) && e.Text != "len" && e.Text != "cap" && e.Text != "errors.New" {
		converted = typeNamed(e.Text, wanted)
	}
	x := dynamic(s.evaluate(part(e, 0), converted))
	switch kind := x.Kind(); {
	case e.Text == "errors.New" && kind == reflect.String:
		err := errors.New(x.String())
		return operand{Value: reflect.ValueOf(&err).Elem()}
	case e.Text == "len" && (kind == reflect.String || kind == reflect.Map), e.Text == "len" && hasCapacity(kind):
		return operand{Value: reflect.ValueOf(x.Len())}
	case e.Text == "cap" && hasCapacity(kind):
		return operand{Value: reflect.ValueOf(x.Cap())}
	case e.Text == "len" || e.Text == "cap" || e.Text == "errors.New":
		fail("%s does not apply to %s", e.Text, describe(x))
	}
	t := typeNamed(e.Text, wanted)
	if x.untyped && (!x.IsValid() || isNumber(x.Value) && t.Kind() != reflect.String) {
		if v, ok := fit(x, t); ok {
			return operand{Value: v.Convert(t)}
		}
	} else if x.CanConvert(t) {
		return operand{Value: x.Convert(t)}
	}
	fail("cannot convert %s to %s", describe(x), TypeName(t))
	return operand{}
}

// extreme is min or max. It begins with an operand that has a type, which the constants among the others then take.
func extreme(name string, operands []operand) operand {
	result := operands[max(slices.IndexFunc(operands, func(x operand) bool { return !x.untyped }), 0)]
	for _, x := range operands {
		result = arithmetic(name, result, x)
	}
	return result
}

func hasCapacity(kind reflect.Kind) bool {
	return kind == reflect.Slice || kind == reflect.Array || kind == reflect.Chan
}

// made is a call of make, whose first argument is the name of a type.
func (s *Scope) made(e *protocol.Expr, wanted reflect.Type) reflect.Value {
	if wanted != nil && wanted.Kind() == reflect.Chan {
		wanted = reflect.ChanOf(reflect.BothDir, wanted.Elem())
	}
	t, size := typeNamed(part(e, 0).Text, wanted), 0
	if len(e.Parts) > 1 {
		size = s.integer(part(e, 1))
	}
	switch kind := t.Kind(); {
	case kind != reflect.Chan && kind != reflect.Slice && kind != reflect.Map:
		fail("cannot make a %s", TypeName(t))
	case size < 0 || size > maxLength/max(1, int(t.Elem().Size())):
		fail("a size of %d is out of range", size)
	case kind == reflect.Chan:
		return reflect.MakeChan(t, size)
	case kind == reflect.Slice:
		return reflect.MakeSlice(t, size, size)
	}
	return reflect.MakeMap(t)
}
