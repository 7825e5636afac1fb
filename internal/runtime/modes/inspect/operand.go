package inspect

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/base/valuejson"
)

// maxLoadDepth bounds how far an operation follows a value, which may be cyclic.
const maxLoadDepth = 64

// An operand is a value in the program's memory, as an [eval.Object]. What a nil interface holds has no Value.
type operand struct {
	reflect.Value
	in         *evaluation
	depth      uint8 // how many Loads led to it
	assignable bool
	sent       bool // it is part of a message, which its sender has given up
}

// part returns v, which x holds or refers to.
func (x operand) part(v reflect.Value, assignable bool) operand {
	x.Value, x.assignable = v, assignable
	return x
}

// dynamic returns what an interface holds, and anything else as it is.
func (x operand) dynamic() operand {
	if x.Kind() != reflect.Interface {
		return x
	}
	return x.part(x.Elem(), false)
}

func (x operand) dereference() (operand, error) {
	if x.IsNil() {
		return x, eval.Errorf(eval.Panic, "the %s is nil", TypeName(x.Type()))
	}
	return x.part(x.Elem(), true), nil
}

// resolved looks through interfaces and pointers.
func (x operand) resolved() (_ operand, err error) {
	for i := 0; i < maxLoadDepth && err == nil; i++ {
		switch x.Kind() {
		case reflect.Interface:
			x = x.dynamic()
		case reflect.Pointer:
			x, err = x.dereference()
		default:
			return x, nil
		}
	}
	return x, err
}

// fieldOf returns a field, exported or not, which is addressable if v is. Package reflect would
// mark an unexported one as read-only, so this makes a new Value for the same address and type.
func fieldOf(v reflect.Value, i int) reflect.Value {
	if f := v.Field(i); f.CanInterface() {
		return f
	} else if !v.CanAddr() {
		v = duplicate(v)
	}
	f := v.Field(i)
	return reflect.NewAt(f.Type(), unsafe.Pointer(f.UnsafeAddr())).Elem()
}

// field is x.name, which may also be the entry of a map.
func (x operand) field(name string) (_ any, err error) {
	x, err = x.resolved()
	if err != nil {
		return nil, err
	}
	var path []int
	if x.Kind() == reflect.Struct {
		found, _ := x.Type().FieldByName(name)
		path = found.Index
	} else if x.Kind() == reflect.Map && x.Type().Key().Kind() == reflect.String {
		if entry := x.entry(name); entry.IsValid() {
			return entry, nil
		}
	}
	if path == nil {
		return nil, eval.Errorf(eval.Missing, "%s has no field %s", describe(x), name)
	}
	for _, i := range path {
		x, err = x.resolved() // an embedded pointer
		if err != nil {
			return nil, err
		}
		x.Value = fieldOf(x.Value, i)
	}
	return x, nil
}

func (x operand) checkMap() {
	if !x.sent && !x.in.mayRead(x.Value) {
		fail("a map cannot be read while other goroutines run")
	}
}

// entry returns what a map has for a key, which is not valid if it has none.
func (x operand) entry(key any) operand {
	x.checkMap()
	if held, ok := key.(operand); ok && !held.Type().AssignableTo(x.Type().Key()) {
		key = held.dynamic()
	}
	return x.part(x.MapIndex(x.in.assigned(key, x.Type().Key())), false)
}

func (x operand) index(key any, lenient bool) (_ any, err error) {
	x, err = x.resolved()
	switch kind := x.Kind(); {
	case err != nil:
		return nil, err
	case kind == reflect.Map:
		if entry := x.entry(key); entry.IsValid() {
			return entry, nil
		} else if lenient {
			return nil, nil
		}
		return x.part(reflect.Zero(x.Type().Elem()), false), nil
	case kind != reflect.Slice && kind != reflect.Array && kind != reflect.String:
		return eval.Apply(&eval.Node{Form: eval.Index, Lenient: lenient}, []any{x, key})
	}
	i, err := eval.Position(key, x.Len(), nil)
	if err != nil {
		return nil, err
	} else if i < 0 || i >= x.Len() {
		return nil, eval.Errorf(eval.Panic, "index %d is out of range: the length is %d", i, x.Len())
	}
	return x.part(x.Index(i), x.Kind() == reflect.Slice || x.Kind() == reflect.Array && x.assignable), nil
}

// slice is x[low:high], which unlike the tool's may reach up to the capacity.
func (x operand) slice(bounds []any) (_ any, err error) {
	x, err = x.resolved()
	switch kind := x.Kind(); {
	case err != nil:
		return nil, err
	case kind != reflect.Slice && kind != reflect.Array && kind != reflect.String:
		return nil, eval.Errorf(eval.Invalid, "%s cannot be sliced", describe(x))
	case kind == reflect.Array && !x.assignable: // its elements must not become assignable
		return eval.Apply(&eval.Node{Form: eval.Slice}, append([]any{x}, bounds...))
	}
	ends, limit := [2]int{0, x.Len()}, x.Len()
	if x.Kind() == reflect.Slice {
		limit = x.Cap()
	}
	for i, bound := range bounds {
		ends[i], err = eval.Position(bound, x.Len(), nil)
		if err != nil {
			return nil, err
		}
	}
	if low, high := ends[0], ends[1]; low < 0 || high < low || high > limit {
		return nil, eval.Errorf(eval.Panic, "[%d:%d] is out of range: the length is %d", low, high, x.Len())
	}
	return x.part(x.Slice(ends[0], ends[1]), false), nil
}

// size is len or cap, without loading x.
func (x operand) size(function string) (_ any, err error) {
	x, err = x.resolved()
	kind := x.Kind()
	hasCapacity := kind == reflect.Slice || kind == reflect.Array || kind == reflect.Chan
	switch {
	case err != nil:
		return nil, err
	case function == "cap" && hasCapacity:
		return eval.NumberOf(reflect.ValueOf(x.Cap())), nil
	case function == "len" && (hasCapacity || kind == reflect.Map || kind == reflect.String):
		return eval.NumberOf(reflect.ValueOf(x.Len())), nil
	}
	return nil, eval.Errorf(eval.Invalid, "cannot apply %s to %s", function, describe(x))
}

func (x operand) assert(name string) (any, error) {
	x = x.dynamic()
	if !x.IsValid() || !HasName(x.Type(), name) {
		return nil, eval.Errorf(eval.Panic, "the value is no %s", name)
	}
	return x, nil
}

func (x operand) Load() any {
	x.in.Spend(1)
	x.depth++
	switch kind := x.Kind(); {
	case x.depth > maxLoadDepth:
		return eval.Unread("a value is nested too deeply, or holds itself")
	case eval.IsNumberKind(kind):
		return eval.NumberOf(x.Value)
	case kind == reflect.Bool:
		return x.Bool()
	case kind == reflect.String:
		return x.String()
	case kind == reflect.Slice || kind == reflect.Array:
		return x.elements()
	case kind == reflect.Map:
		return x.entries()
	case !x.IsValid() || isNillable(kind) && x.IsNil():
		return nil
	case kind == reflect.Pointer || kind == reflect.Interface:
		return x.part(x.Elem(), kind == reflect.Pointer)
	case kind == reflect.Chan:
		return eval.Channel(fmt.Sprint(x.UnsafePointer()))
	case x.Type() == timeType:
		return valuejson.TimeText(x.Value)
	case kind == reflect.Struct && !isHidden(x.Type()):
		record := new(eval.Record)
		for i := range x.NumField() {
			record.Add(x.Type().Field(i).Name, x.part(fieldOf(x.Value, i), false))
		}
		return record
	}
	return eval.Opaque(TypeName(x.Type()))
}

func (x operand) elements() []any {
	if x.Kind() == reflect.Slice && x.IsNil() {
		return nil
	} else if x.Len() > eval.MaxSize {
		fail("a list of %d elements is too long for that", x.Len())
	}
	x.in.Spend(x.Len())
	list := make([]any, x.Len())
	for i := range list {
		list[i] = x.part(x.Index(i), false)
	}
	return list
}

func (x operand) entries() *eval.Record {
	const workPerEntry = 16
	x.checkMap()
	x.in.Spend(workPerEntry * x.Len())
	record := &eval.Record{
		IsMap: true, IsNil: x.IsNil(),
		ZeroKey: x.part(reflect.Zero(x.Type().Key()), false), ZeroItem: x.part(reflect.Zero(x.Type().Elem()), false),
	}
	for _, entry := range valuejson.SortedEntries(x.Value, (&formatter{Scope: x.in.Scope}).keyText) {
		record.Add(x.part(entry.Key, false), x.part(entry.Value, false))
	}
	return record
}

func (x operand) Equal(other any) (equal, decided bool) {
	y, inMemory := other.(operand)
	hasInterface := x.Kind() == reflect.Interface || y.Kind() == reflect.Interface
	switch {
	case other == nil:
		return !x.IsValid() || isNillable(x.Kind()) && x.IsNil(), true
	case inMemory:
	case hasInterface || x.CanComplex() || x.Kind() == reflect.Chan:
		var ok bool
		y.Value, ok = x.in.goValue(other, x.Type())
		if !ok {
			return false, false
		}
	default:
		return false, false
	}
	a, b := x.dynamic().Value, y.dynamic().Value
	switch {
	case !a.IsValid() || !b.IsValid():
		return a.IsValid() == b.IsValid(), true
	case a.Kind() == reflect.Chan && b.Kind() == reflect.Chan: // they may differ in direction
		return a.UnsafePointer() == b.UnsafePointer(), true
	case a.Type() == b.Type() && a.Comparable():
		return a.Equal(b), true
	case a.Type() != b.Type() && hasInterface:
		return false, true
	case a.Kind() == reflect.Chan, a.Kind() == reflect.Pointer && b.Kind() == reflect.Pointer:
		fail("%s cannot be compared with %s", describe(x), describe(other))
	}
	return false, false
}

func isNillable(kind reflect.Kind) bool {
	switch kind {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Chan, reflect.Func, reflect.Interface, reflect.UnsafePointer:
		return true
	}
	return false
}
