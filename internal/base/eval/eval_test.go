package eval

import (
	"math"
	"reflect"
	"testing"
)

// Whole expressions are tested against Go's compiler in packages expression and inspect, one for each kind of operand.

func TestNamesType(t *testing.T) {
	for _, test := range []struct {
		given, actual string
		want          bool
	}{
		{"*Job", "*pool.Job", true},
		{"*pool.Job", "*pool.Job", true},
		{"other.Job", "pool.Job", false},
		{"Job", "*pool.Job", false},
		{"map[rune] []byte", "map[int32][]uint8", true},
		{"chan<- interface{}", "chan<- interface {}", true},
		{"map[pool.ID]Job", "map[pool.ID]main.Job", true},
		{"Queue[Job]", "main.Queue[example.com/pool.Job]", true},
	} {
		if got := NamesType(test.given, test.actual); got != test.want {
			t.Errorf("NamesType(%q, %q) = %v", test.given, test.actual, got)
		}
	}
}

func TestSumDoesNotWrap(t *testing.T) {
	most, least := Int{reflect.Uint64, math.MaxUint64}, Int{reflect.Int64, 1 << 63}
	for want, numbers := range map[string][]any{
		"0":                     {},
		"-2":                    {1, -3},
		"18446744073709551614":  {most, -1},
		"36893488147419103230":  {most, most},
		"20000000000000000000":  {Int{reflect.Uint64, 1e19}, Int{reflect.Uint64, 1e19}},
		"-9223372036854775809":  {least, -1},
		"-18446744073709551616": {least, least},
		"-1":                    {least, least, most},
	} {
		if got, err := Sum(numbers); err != nil || Format(got) != want {
			t.Errorf("the sum of %v is %v, %v; want %s", numbers, got, err, want)
		}
	}
}

func TestConvertChecksTheRange(t *testing.T) {
	for _, test := range []struct {
		kind reflect.Kind
		v    any
		want string // "" if it does not fit
	}{
		{reflect.Int8, -128.9, "-128"},
		{reflect.Int8, 128.0, ""},
		{reflect.Uint8, -0.5, "0"},
		{reflect.Uint8, -1.0, ""},
		{reflect.Int64, math.Ldexp(1, 63), ""},
		{reflect.Uint64, math.Ldexp(1, 63), "9223372036854775808"},
		{reflect.Int, math.NaN(), ""},
		{reflect.Uint64, NewConstant(reflect.Int, "-1"), ""},
		{reflect.Uint64, NewConstant(reflect.Int, "18446744073709551615"), "18446744073709551615"},
		{reflect.Int, NewConstant(reflect.Float64, "2.5"), ""},
		{reflect.Float32, NewConstant(reflect.Float64, "1e39"), ""},
		{reflect.Float64, NewConstant(reflect.Float64, "-1e-999"), "0"},
	} {
		if got, err := Convert(test.kind, test.v); (err != nil) != (test.want == "") || err == nil && Format(got) != test.want {
			t.Errorf("%v(%v) is %v, %v; want %q", test.kind, test.v, got, err, test.want)
		}
	}
}
