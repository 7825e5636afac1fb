package flatcodec

import (
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"
	"unsafe"
)

var known, unknown = make(chan int), make(chan int)

func address(c chan int) unsafe.Pointer { return reflect.ValueOf(c).UnsafePointer() }

func number(channel unsafe.Pointer) uint64 {
	return map[unsafe.Pointer]uint64{address(known): 7}[channel]
}

func resolve(object uint64, _ reflect.Type) unsafe.Pointer {
	return map[uint64]unsafe.Pointer{7: address(known)}[object]
}

func encode(value any) (*Type, []byte, bool) {
	variable := reflect.New(reflect.TypeOf(value))
	variable.Elem().Set(reflect.ValueOf(value))
	t := Of(variable.Type().Elem())
	data, ok := t.Append([]byte("before"), variable.UnsafePointer(), number)
	return t, data[len("before"):], ok
}

type references struct {
	p *int
	s []int
	m map[int]int
	f func()
	e error
}

type mixed struct {
	a int8
	_ int64
	B [2]struct{ u uint16 }
	c <-chan int
	r references
}

var samples = map[string]any{
	`true`:                               true,
	`-128`:                               int8(math.MinInt8),
	`-9223372036854775808`:               int64(math.MinInt64),
	`18446744073709551615`:               uint64(math.MaxUint64),
	`0.1`:                                float32(0.1),
	`{"$text":"-Inf"}`:                   math.Inf(-1),
	`{"$text":"(1-2i)"}`:                 complex64(1 - 2i),
	`"é\"\u001b"`:                        "é\"\x1b",
	`{"$text":"\"\\xff\""}`:              "\xff",
	`{"$text":"2001-09-09T01:46:40Z"}`:   time.Unix(1e9, 0),
	`{"$text":"1970-01-01T00:00:00.5Z"}`: time.Unix(0, 5e8).UTC(),
	`{}`:                                 struct{}{},
	`[{},{}]`:                            [2]struct{}{},
	`null`:                               chan int(nil),
	`{"a":-1,"B":[{"u":1},{"u":65535}],"c":{"$chan":7},"r":{"p":null,"s":null,"m":null,"f":null,"e":null}}`: mixed{
		a: -1, B: [2]struct{ u uint16 }{{1}, {math.MaxUint16}}, c: known,
	},
}

func TestValuesComeBackExactly(t *testing.T) {
	for want, value := range samples {
		kind, data, ok := encode(value)
		if text, err := AppendJSON(nil, kind.Shape(), data); !ok || err != nil || string(text) != want {
			t.Errorf("%#v reads as %s, want %s: %v", value, text, want, err)
		}
		decoded := reflect.New(reflect.TypeOf(value))
		if old, is := decoded.Interface().(*mixed); is {
			old.r = references{new(int), []int{1}, map[int]int{}, func() {}, errors.ErrUnsupported}
		}
		rest, err := kind.Decode(append(data, '!'), decoded.UnsafePointer(), resolve)
		if err != nil || string(rest) != "!" || !reflect.DeepEqual(decoded.Elem().Interface(), value) {
			t.Errorf("%#v comes back as %#v: %v", value, decoded.Elem(), err)
		}
		if len(data) > 0 {
			if _, err := kind.Decode(data[:len(data)-1], decoded.UnsafePointer(), resolve); err == nil {
				t.Errorf("%#v decodes without its last byte", value)
			}
		}
	}
}

func TestWhatIsNotFlatIsRefused(t *testing.T) {
	type secret struct {
		pin int `ddgen:"secret"`
	}
	nested := reflect.TypeFor[int]()
	for range maxDepth {
		nested = reflect.ArrayOf(1, nested)
	}
	for _, value := range []any{
		new(int), []int{}, map[int]int{}, func() {}, references{e: errors.ErrUnsupported}, unknown,
		time.Now().In(time.FixedZone("far", 60)), strings.Repeat("x", MaxSize), [MaxSize/8 + 1]float64{}, [MaxSize + 1]struct{}{},
		[1]secret{{pin: 1}}, reflect.Zero(nested).Interface(),
	} {
		if _, data, ok := encode(value); ok || len(data) > 0 {
			t.Errorf("a %T is taken for flat", value)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, value := range samples {
		kind, data, _ := encode(value)
		f.Add(kind.Shape(), data)
	}
	f.Add("[\xff\xff\xff\xff\x7f[\xff\xff\xff\xff\x7fn", []byte{}) // endless, from no data
	f.Add(strings.Repeat("[\x01", 100_000), []byte{})
	f.Add("x{\x00", []byte("0123456789abcdef"))
	f.Fuzz(func(t *testing.T, shape string, data []byte) {
		if text, err := AppendJSON(nil, shape, data); err == nil && (!json.Valid(text) || len(text) > maxJSON+6*(len(shape)+4*len(data))) {
			t.Errorf("%d bytes that are too many or no JSON: %.200s", len(text), text)
		}
		var into struct {
			mixed
			s string
			t time.Time
		}
		_, _ = Of(reflect.TypeOf(into)).Decode(data, unsafe.Pointer(&into), resolve) // it must only not crash
	})
}
