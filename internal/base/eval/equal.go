package eval

import (
	"cmp"
	"reflect"
)

// equal is Go's ==. It also compares slices and maps, by their elements, and a pointer with what it may point to.
func equal(a, b any) (bool, error) {
	if isNumber(a) && isNumber(b) {
		result, err := onNumbers("==", a, b)
		return result == true, err
	}
	if o, ok := a.(Object); ok {
		if same, decided := o.Equal(b); decided {
			return same, nil
		}
		return equal(o.Load(), b)
	} else if _, ok := b.(Object); ok {
		return equal(b, a)
	}
	for _, v := range [...]any{a, b} {
		if _, ok := v.(Unread); ok {
			return false, unreadFault(v)
		}
	}
	if a == nil || b == nil || a == (Interface{}) || b == (Interface{}) {
		return IsNil(a) && IsNil(b), nil
	} else if held, ok := a.(Interface); ok {
		return held.equal(b)
	} else if held, ok := b.(Interface); ok {
		return held.equal(a)
	}
	p, leftPoints := a.(*Pointer)
	q, rightPoints := b.(*Pointer)
	switch {
	case leftPoints && rightPoints && p.Root != q.Root:
		return false, Errorf(Unknown, "whether the pointers of two variables are equal is not known; compare what they point to, as in *p == *q")
	case leftPoints && rightPoints:
		return p.Place == q.Place, nil
	case leftPoints || rightPoints:
		return equal(Plain(a), Plain(b))
	}
	if err := cmp.Or(unreadFault(a), unreadFault(b)); err != nil {
		return false, err
	}
	return equalContents(a, b)
}

func equalContents(a, b any) (bool, error) {
	if a == Channel("") || b == Channel("") {
		return false, Errorf(Unknown, "a channel that has had no event has no id")
	}
	a, b = channelAsText(a), channelAsText(b)
	if reflect.TypeOf(a) != reflect.TypeOf(b) {
		return false, mismatched(a, b)
	}
	switch a := a.(type) {
	case []any:
		return equalLists(a, b.([]any))
	case *Record:
		return a.equal(b.(*Record))
	}
	if !reflect.ValueOf(a).Comparable() {
		return false, inapplicable("==", a, b)
	}
	return a == b, nil
}

func channelAsText(v any) any {
	if id, ok := v.(Channel); ok {
		return string(id)
	}
	return v
}

// equalLists lets one pair that differs make up for those that are not known.
func equalLists(a, b []any) (bool, error) {
	if len(a) != len(b) {
		return false, nil
	}
	var fault error
	for i := range a {
		same, err := equal(a[i], b[i])
		if err == nil && !same {
			return false, nil
		}
		fault = cmp.Or(fault, err)
	}
	return fault == nil, fault
}

func (r *Record) equal(other *Record) (bool, error) {
	if len(r.items) != len(other.items) {
		return false, nil
	}
	var own, others []any
	for _, key := range r.keys {
		text := keyText(key)
		item, ok := other.items[text]
		if !ok {
			return false, nil
		}
		own, others = append(own, r.items[text]), append(others, item)
	}
	return equalLists(own, others)
}

// equal follows Go: an interface equals only a value of the very type that it holds, and a constant has its default type.
func (i Interface) equal(other any) (bool, error) {
	if _, typing := kindOf(other); typing == untyped {
		other = Settle(other)
		other = Interface{other, TypeName(other)}
	}
	name := nameOf(other)
	if held, ok := other.(Interface); ok {
		other = held.Value
	}
	if name != "" && name != i.Name {
		return false, nil
	}
	same, err := equal(i.Value, other)
	switch {
	case err != nil && ClassOf(err) == Mismatch:
		return false, nil
	case same && name == "" && isBasic(other) && i.Name != TypeName(i.Value):
		return false, Errorf(Unknown, "the interface holds a %s, and the other side may be of another type; write x.(%[1]s)", i.Name)
	}
	return same, err
}

func isBasic(v any) bool {
	switch v.(type) {
	case bool, string:
		return true
	}
	return isNumber(v)
}

// nameOf returns the name of a value's type, where the value has kept that.
func nameOf(v any) string {
	switch v := v.(type) {
	case Interface:
		return v.Name
	case *Pointer:
		return v.Name
	case *Record:
		return v.Name
	}
	return ""
}
