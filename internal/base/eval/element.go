package eval

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// FieldNames returns the fields of a struct or the keys of a map, in no order.
func FieldNames(v any) []string {
	v, _ = opened(v)
	if r, ok := v.(*Record); ok {
		return slices.Collect(maps.Keys(r.items))
	}
	return nil
}

// opened returns what is known of a container, and the fault of looking for anything else in it, if there is more.
func opened(v any) (known any, rest error) {
	v = Plain(v)
	if some, ok := v.(Partial); ok {
		return some.Known, unreadFault(some)
	}
	return v, nil
}

// FieldOf returns a struct's field, which may be promoted from an embedded one, or the entry of a map that has that name.
func FieldOf(v any, name string) (any, error) {
	if v == (Interface{}) { // it is no pointer, so it is merely of another type
		return nil, Errorf(Missing, "the nil interface has no field %s", name)
	}
	v, rest := opened(v)
	if v == nil {
		return nil, errNilPointer
	} else if err := unreadFault(v); err != nil {
		return nil, err
	}
	for level := []any{v}; len(level) > 0; {
		var deeper []any
		for _, holder := range level {
			r, ok := Plain(holder).(*Record)
			if !ok {
				if holder == nil { // an embedded pointer, whose type may have the field
					rest = errNilPointer
				} else if err := unreadFault(Plain(holder)); err != nil {
					rest = err
				}
				continue
			}
			if item, found := r.items[name]; found {
				return item, nil
			}
			for _, embedded := range r.Embedded {
				deeper = append(deeper, r.items[embedded])
			}
		}
		level = deeper
	}
	return nil, cmp.Or(rest, Errorf(Missing, "the %s has no field %s", TypeName(v), name))
}

// keyText returns the string that stands for a map's key.
func keyText(key any) string {
	switch key := key.(type) {
	case string:
		return key
	case Object:
		return keyText(key.Load())
	case Interface:
		return key.Name + "(" + keyText(key.Value) + ")"
	case Float:
		return Format(key.value + 0) // a negative zero is the same key as zero
	case []any:
		parts := make([]string, len(key))
		for i, item := range key {
			parts[i] = strconv.Quote(keyText(item))
		}
		return strings.Join(parts, " ")
	case *Record:
		return keyText(key.values())
	}
	return Format(key)
}

func (r *Record) values() []any {
	values := make([]any, len(r.keys))
	for i, key := range r.keys {
		values[i] = r.items[keyText(key)]
	}
	return values
}

// lookUp finds a key. Keys other than numbers, strings and booleans are compared one by one.
func (r *Record) lookUp(key any) (item any, found bool, err error) {
	if r.IsMap && !isBasic(r.ZeroKey) {
		for _, own := range r.keys {
			if same, fault := equal(own, key); same {
				return r.items[keyText(own)], true, nil
			} else if fault != nil {
				err = fault
			}
		}
		return nil, false, err
	}
	key = Plain(key)
	if err := unreadFault(key); err != nil {
		return nil, false, err
	}
	if r.IsMap {
		if _, err := equal(r.ZeroKey, key); err != nil {
			return nil, false, err
		}
	}
	if kind, _ := kindOf(r.ZeroKey); isNumber(r.ZeroKey) && isNumber(key) {
		fitted, err := as(kind, key)
		if same, _ := equal(fitted, key); err != nil || !same { // a count may be beyond the keys' type, and NaN is never found
			return nil, false, nil
		}
		key = fitted
	}
	item, found = r.items[keyText(key)]
	return item, found, nil
}

func index(v, key any, lenient bool) (any, error) {
	v, rest := opened(v)
	length := 0
	switch v := v.(type) {
	case *Record:
		return v.index(key, lenient, rest)
	case string:
		length = len(v)
	case []any:
		length = len(v)
	case nil:
		return nil, Errorf(Panic, "cannot index nil")
	default:
		return nil, cmp.Or(unreadFault(v), Errorf(Mismatch, "cannot index %s", TypeName(v)))
	}
	i, err := Position(key, length, rest)
	switch {
	case err != nil:
		return nil, err
	case i >= length && rest != nil:
		return nil, rest
	case i < 0 || i >= length:
		return nil, Errorf(Panic, "index out of range [%s] with length %d", Format(key), length)
	}
	if text, ok := v.(string); ok {
		return Int{reflect.Uint8, uint64(text[i])}, nil
	}
	return v.([]any)[i], nil
}

func (r *Record) index(key any, lenient bool, rest error) (any, error) {
	item, found, err := r.lookUp(key)
	switch {
	case found || err != nil:
		return item, err
	case rest != nil:
		return nil, rest
	case lenient:
		return nil, Errorf(Missing, "there is no key %s", Format(key))
	case r.IsMap:
		return r.ZeroItem, nil
	}
	return nil, Errorf(Unknown, "there is no key %s, and no type to take a zero value from; give one with ??", Format(key))
}

// Position returns an index or a bound in something of a length. A negative constant, which Go would refuse,
// counts from the end. rest, unless it is nil, is the fault of a list whose end was not read.
func Position(v any, length int, rest error) (int, error) {
	_, isConstant := v.(Constant)
	if pending, ok := v.(*shifted); ok {
		var err error
		v, err = pending.as(reflect.Int)
		if err != nil {
			return 0, err
		}
	}
	v = Plain(v)
	i, ok := Whole(v)
	switch _, isLarge := v.(Int); {
	case !ok && isLarge:
		return 0, Errorf(Panic, "index out of range [%s] with length %d", Format(v), length)
	case !ok:
		return 0, cmp.Or(unreadFault(v), Errorf(Mismatch, "expected an integer in the brackets, found %s", TypeName(v)))
	case i < 0 && isConstant:
		return i + length, rest
	}
	return i, nil
}

func slice(v any, bounds []any) (any, error) {
	v, rest := opened(v)
	text, isString := v.(string)
	list, isList := v.([]any)
	if !isString && !isList {
		return nil, inapplicable("[:]", v)
	}
	length := len(text) + len(list)
	ends := [2]int{0, length}
	for i, bound := range bounds {
		var err error
		ends[i], err = Position(bound, length, rest)
		if err != nil {
			return nil, err
		}
	}
	switch low, high := ends[0], ends[1]; {
	case rest != nil && (len(bounds) == 1 || high > length):
		return nil, rest
	case low < 0 || high < low || high > length:
		return nil, Errorf(Panic, "slice bounds out of range [%d:%d] with length %d", low, high, length)
	case isString:
		return text[low:high], nil
	default:
		return list[low:high], nil
	}
}

// assert is v.(name), in which packages may be left out.
func assert(v any, name string) (any, error) {
	actual := nameOf(v)
	if held, ok := v.(Interface); ok {
		v = held.Value
	}
	if actual == "" {
		if v != nil && (!isBasic(v) || name != "bool" && name != "string" && kinds[name] == 0) {
			return nil, cmp.Or(unreadFault(v), Errorf(Unknown, "the name of this value's type is not known; leave out .(%s)", name))
		}
		actual = TypeName(v)
	}
	if !NamesType(name, actual) {
		return nil, Errorf(Panic, "the value is %s, and not %s", actual, name)
	}
	return v, nil
}
