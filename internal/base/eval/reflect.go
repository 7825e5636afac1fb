package eval

import "reflect"

// This file converts between the language's numbers and those of a running program.

// NumberOf returns an integer or a float of the program's as an Int or a Float, and nil for any other value.
func NumberOf(v reflect.Value) any {
	switch {
	case v.CanInt():
		return Int{v.Kind(), uint64(v.Int())}
	case v.CanUint():
		return Int{v.Kind(), v.Uint()}
	case v.CanFloat():
		return Float{v.Kind(), v.Float()}
	}
	return nil
}

var zeroNumbers = [...]any{
	reflect.Int: 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0), uintptr(0), float32(0), float64(0),
}

// NumberType returns the predeclared type of an Int or a Float.
func NumberType(v any) reflect.Type {
	kind, _ := kindOf(v)
	return reflect.TypeOf(zeroNumbers[kind])
}

// IsNumberKind reports whether a kind is one of integers or floats.
func IsNumberKind(kind reflect.Kind) bool { return reflect.Int <= kind && kind <= reflect.Float64 }

// Reflect returns a number as a value for the program. One that has no type
// takes the type wanted, if that is one of numbers, and must fit it. wanted may be nil.
func Reflect(v any, wanted reflect.Type) (reflect.Value, error) {
	kind, typing := kindOf(v)
	if typing == notNumber {
		return reflect.Value{}, inapplicable("=", v)
	}
	if _, unfit := Settle(v).(Constant); unfit {
		kind = roomyKind(keepWhole(v), 0)
	}
	if typing == typed || wanted == nil || !IsNumberKind(wanted.Kind()) {
		wanted = reflect.TypeOf(zeroNumbers[kind])
	}
	fitted, err := as(wanted.Kind(), v)
	if err != nil {
		return reflect.Value{}, err
	}
	if f, ok := fitted.(Float); ok {
		return reflect.ValueOf(f.value).Convert(wanted), nil
	}
	if same, _ := equal(fitted, v); !same {
		return reflect.Value{}, Errorf(Mismatch, "%s does not fit the type %v", Format(v), wanted)
	}
	return reflect.ValueOf(fitted.(Int).bits).Convert(wanted), nil
}
