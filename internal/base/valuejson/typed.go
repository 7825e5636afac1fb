package valuejson

import "reflect"

// This file adds what JSON loses of a type, and an expression needs for Go's meaning:
//
//	{"$typed": ["uint8", "", 200]}                       the kind, perhaps the type's name, and the value
//	{"$typed": ["slice", "", [1, 2], ZERO]}              the zero element, if that is a number; the elements are then bare
//	{"$typed": ["map", "", {"a": 1}, ZERO, KEY]}         the zero element and the zero key
//	{"$typed": ["struct", "", {"Base": {}}, "Base"]}     the embedded fields
//
// A whole variable or message, and what a pointer or an interface holds, always has this form and a name.
// Elsewhere an int, a bool, a string and a plain struct are bare.

// A mention is how much must be said of the next value's type.
type mention uint8

const (
	ifUnusual mention = iota
	withName
	implied // by the zero element of its container
)

const (
	maxZeroDepth = 3   // of maps within the zero elements of maps, whose type may hold itself
	zeroBudget   = 100 // values
)

// mentionOfElements returns what must be said of those of a list or a map.
func mentionOfElements(t reflect.Type) mention {
	if kind := t.Elem().Kind(); reflect.Int <= kind && kind <= reflect.Float64 {
		return implied
	}
	return ifUnusual
}

func isUsual(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Int, reflect.Bool, reflect.String, reflect.Chan, reflect.Func:
		return true
	case reflect.Struct:
		return len(embeddedIn(v.Type())) == 0
	}
	return false
}

func embeddedIn(t reflect.Type) (names []string) {
	for i := range t.NumField() {
		if field := t.Field(i); field.Anonymous {
			names = append(names, field.Name)
		}
	}
	return names
}

// typedValue writes v, with its type if that is wanted.
func (d *Deep) typedValue(v reflect.Value, m mention) {
	if v.IsValid() && v.Type() == timeType {
		m = withName
	}
	if !d.Typed || !v.IsValid() || m == implied || m == ifUnusual && isUsual(v) {
		d.out.Value(v)
		return
	}
	name := ""
	if m == withName {
		name = v.Type().String()
	}
	d.out.Raw(`{"$typed":["` + v.Kind().String() + `",`)
	d.out.quote(name)
	d.out.Raw(",")
	d.out.Value(v)
	switch t := v.Type(); t.Kind() {
	case reflect.Slice, reflect.Array:
		if mentionOfElements(t) == implied {
			d.zero(t.Elem())
		}
	case reflect.Map:
		if d.zeroDepth < maxZeroDepth {
			d.zero(t.Elem())
			d.zero(t.Key())
		}
	case reflect.Struct:
		for _, name := range embeddedIn(t) {
			d.out.Raw(",")
			d.out.quote(name)
		}
	}
	d.out.Raw("]}")
}

// zero writes a type's zero value, at no cost to the budget.
func (d *Deep) zero(t reflect.Type) {
	left, behind := d.left, d.behind
	d.left, d.behind, d.zeroDepth = zeroBudget, false, d.zeroDepth+1
	d.out.Raw(",")
	d.typedValue(reflect.Zero(t), withName)
	d.left, d.behind, d.zeroDepth = left, behind, d.zeroDepth-1
}
