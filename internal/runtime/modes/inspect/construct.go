package inspect

import (
	"errors"
	"reflect"
	"slices"

	"github.com/ddgen/ddgen/internal/base/eval"
)

// This file makes values of the program's types: by literal, by assignment, by conversion and by make.

const noCalls = "the program's functions cannot be called; there are the language's own, make, errors.New and conversions"

// construct evaluates the nodes that name a type, or take one from their place. wanted may be nil.
func (e *evaluation) construct(n *eval.Node, wanted reflect.Type) (v any, ok bool) {
	switch {
	case n.Form == eval.Composite:
		return e.temporary(e.composite(n, wanted)), true
	case n.Form == eval.Unary && n.Text == "&":
		return e.temporary(e.address(n.Args[0], wanted)), true
	case n.Form != eval.Call && n.Form != eval.Quantifier:
		return nil, false
	case n.Text == "make":
		return e.temporary(e.make(n, wanted)), true
	case n.Text == "errors.New" && len(n.Args) == 1:
		text, ok := eval.Plain(e.evaluate(n.Args[0], nil)).(string)
		if !ok {
			fail("errors.New takes a string")
		}
		return e.temporary(reflect.ValueOf(new(errors.New(text))).Elem()), true
	case !isConversion(n, wanted):
		return nil, false
	case len(n.Args) != 1:
		fail("%s", noCalls)
	}
	t := typeNamed(n.Text, wanted)
	return e.convert(n, e.evaluate(n.Args[0], nil), t), true
}

// isConversion reports whether a call is one that package eval cannot carry out.
// As in Go, a type of the program's hides a function of the same name, such as round or count.
func isConversion(n *eval.Node, wanted reflect.Type) bool {
	switch name := n.Text; {
	case name == "len" || name == "cap":
		return false
	case name == "time.Duration" || name == "string" || name == "[]byte" || name == "[]rune", n.Form == eval.Call && !eval.IsFunction(name):
		return true
	case len(n.Args) != 1 || eval.NumberKind(name) != reflect.Invalid:
		return false
	default:
		return wanted != nil && wanted.Name() == name || slices.ContainsFunc(linkedTypes(name), isOfMain)
	}
}

func (e *evaluation) convert(n *eval.Node, v any, t reflect.Type) any {
	if eval.IsNumberKind(t.Kind()) {
		v = must(eval.Convert(t.Kind(), v))
	} else if x, ok := v.(operand); ok && x.dynamic().IsValid() {
		v = x.dynamic()
	}
	if x, ok := e.goValue(v, t); ok && x.CanConvert(t) {
		return e.temporary(x.Convert(t))
	}
	switch plain := eval.Plain(v); plain.(type) {
	case bool, string, eval.Int, eval.Float, eval.Constant, int, float64:
		if n.Text == "string" {
			return must(eval.Apply(n, []any{plain})) // it writes out what Go cannot convert
		}
	}
	fail("cannot convert %s to %s", describe(v), TypeName(t))
	return nil
}

func (e *evaluation) address(n *eval.Node, wanted reflect.Type) reflect.Value {
	if wanted != nil && wanted.Kind() == reflect.Pointer {
		wanted = wanted.Elem()
	}
	x, _ := e.evaluate(n, wanted).(operand)
	if n.Form != eval.Composite && (!x.assignable || e.Frame.copyAt(x.Addr().UnsafePointer()) != nil) {
		fail("that has no address which could outlast its goroutine's stack")
	}
	return x.Addr()
}

// make is a call of make, whose first argument is the name of a type.
func (e *evaluation) make(n *eval.Node, wanted reflect.Type) reflect.Value {
	if wanted != nil && wanted.Kind() == reflect.Chan {
		wanted = reflect.ChanOf(reflect.BothDir, wanted.Elem())
	}
	t, size := typeNamed(n.Args[0].Text, wanted), 0
	if len(n.Args) > 1 {
		size = e.integer(n.Args[1])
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

// integer evaluates a size or an index, which may not count from the end.
func (e *evaluation) integer(n *eval.Node) int {
	return must(eval.Position(e.evaluate(n, nil), 0, nil)).(int)
}

// valueOf returns a new variable of type t that n has been assigned to.
func (e *evaluation) valueOf(n *eval.Node, t reflect.Type) reflect.Value {
	if n.Form == eval.Composite && t.Kind() == reflect.Pointer && n.Text == "" { // as Go allows in a list of pointers
		return duplicate(e.composite(n, t.Elem()).Addr().Convert(t))
	}
	return e.assigned(e.evaluate(n, t), t)
}

// assigned returns a new variable of type t that v has been assigned to.
func (e *evaluation) assigned(v any, t reflect.Type) reflect.Value {
	variable := reflect.New(t).Elem()
	switch x, ok := e.goValue(v, t); {
	case ok && x.IsValid() && x.Type().AssignableTo(t):
		variable.Set(x)
	case ok && x.Kind() == reflect.Interface && x.IsNil() && t.Kind() == reflect.Interface: // a Frame does not keep the type of a nil interface
	default:
		fail("cannot use %s as %s", describe(v), TypeName(t))
	}
	return variable
}

// goValue returns v as the program would have it. If v has no type, it takes wanted, or its default if that is nil or will not do.
func (e *evaluation) goValue(v any, wanted reflect.Type) (_ reflect.Value, ok bool) {
	if wanted == nil {
		wanted = anyType
	}
	switch v := v.(type) {
	case operand:
		return v.Value, true
	case nil:
		return reflect.Zero(wanted), isNillable(wanted.Kind())
	case []any:
		return e.goSlice(v, wanted)
	case bool, string:
		x := reflect.ValueOf(v)
		if x.Kind() == wanted.Kind() {
			x = x.Convert(wanted)
		}
		return x, true
	case eval.Constant:
		if part, ok := eval.Float64(v); ok && reflect.Zero(wanted).CanComplex() {
			return reflect.ValueOf(complex(part, 0)).Convert(wanted), true
		}
	}
	x, err := eval.Reflect(v, wanted)
	return x, err == nil
}

// goSlice makes one of the type wanted, or else of the type that all the items have, or else a []any.
func (e *evaluation) goSlice(items []any, wanted reflect.Type) (_ reflect.Value, ok bool) {
	e.Spend(len(items))
	if wanted.Kind() != reflect.Slice {
		element := anyType
		for i, item := range items {
			x, ok := e.goValue(item, nil)
			if !ok {
				return x, false
			} else if i > 0 && x.Type() != element {
				element = anyType
				break
			}
			element = x.Type()
		}
		wanted = reflect.SliceOf(element)
	}
	list := reflect.MakeSlice(wanted, len(items), len(items))
	for i, item := range items {
		list.Index(i).Set(e.assigned(item, wanted.Elem()))
	}
	return list, true
}

// maxLength bounds a slice that a literal's keys or a make ask for.
const maxLength = 1 << 20

func (e *evaluation) composite(n *eval.Node, wanted reflect.Type) reflect.Value {
	t := typeNamed(n.Text, wanted)
	v := reflect.New(t).Elem()
	switch t.Kind() {
	case reflect.Struct:
		e.fillStruct(v, n.Args)
	case reflect.Slice, reflect.Array:
		e.fillList(v, n.Args)
	case reflect.Map:
		v.Set(reflect.MakeMap(t))
		for _, element := range n.Args {
			if element.Form != eval.Keyed {
				fail("each element of a %s needs a key", TypeName(t))
			}
			v.SetMapIndex(e.valueOf(element.Args[0], t.Key()), e.valueOf(element.Args[1], t.Elem()))
		}
	default:
		fail("cannot use {…} as %s", TypeName(t))
	}
	return v
}

func (e *evaluation) fillStruct(v reflect.Value, elements []*eval.Node) {
	t := v.Type()
	keyed := len(elements) == 0 || elements[0].Form == eval.Keyed
	if !keyed && len(elements) != t.NumField() {
		fail("%s has %d fields, and the literal has %d; name the ones that you give", TypeName(t), t.NumField(), len(elements))
	}
	given := map[int]bool{}
	for index, element := range elements {
		if keyed != (element.Form == eval.Keyed) {
			fail("the literal mixes named and unnamed fields")
		} else if keyed {
			name := element.Args[0].Text
			found, ok := t.FieldByName(name)
			if !ok || len(found.Index) > 1 || element.Args[0].Form != eval.Name {
				fail("%s has no field %s", TypeName(t), name)
			}
			element, index = element.Args[1], found.Index[0]
			if given[index] {
				fail("the literal gives %s twice", name)
			}
		}
		given[index] = true
		fieldOf(v, index).Set(e.valueOf(element, t.Field(index).Type))
	}
}

func (e *evaluation) fillList(v reflect.Value, elements []*eval.Node) {
	limit := maxLength
	if v.Kind() == reflect.Array {
		limit = v.Len()
	} else {
		v.Set(reflect.MakeSlice(v.Type(), 0, len(elements)))
	}
	next := 0
	for _, element := range elements {
		if element.Form == eval.Keyed {
			next, element = e.integer(element.Args[0]), element.Args[1]
		}
		if next < 0 || next >= limit {
			fail("index %d is out of range for %s", next, TypeName(v.Type()))
		} else if next >= v.Len() {
			v.Grow(next + 1 - v.Len())
			v.SetLen(next + 1)
		}
		v.Index(next).Set(e.valueOf(element, v.Type().Elem()))
		next++
	}
}
