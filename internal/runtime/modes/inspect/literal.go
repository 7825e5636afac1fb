package inspect

import (
	"reflect"

	"github.com/ddgen/ddgen/internal/base/eval"
)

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
