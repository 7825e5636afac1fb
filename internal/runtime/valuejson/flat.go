package valuejson

import (
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/flatcodec"
)

// What is cut from a flat value, which is copied at every operation.
const (
	maxString   = 256
	maxElements = 64
)

// A Writer appends JSON to Text. It belongs to one goroutine at a time.
type Writer struct {
	Text []byte
	// Channel returns a channel's object number, or 0.
	Channel func(unsafe.Pointer) uint64
	// Numbers has the kinds of those that have been written.
	Numbers Kinds
}

// Kinds are those of up to 16 numbers, in four bits each. The first is the lowest.
type Kinds struct {
	Bits  uint64
	shift uint
}

func (k *Kinds) add(kind reflect.Kind) {
	k.Bits |= uint64(kind) << k.shift
	k.shift += 4
}

// Variables writes an object from the arguments of rt.With.
func (w *Writer) Variables(names string, values []any) {
	w.Text = append(w.Text, '{')
	for i, value := range values {
		var name string
		name, names, _ = strings.Cut(names, " ")
		if i > 0 {
			w.Text = append(w.Text, ',')
		}
		name, shared := strings.CutPrefix(name, "&")
		w.Key(name)
		if v := reflect.ValueOf(value); shared {
			w.Tagged("$deep", v.Type().Elem().String())
		} else {
			w.Value(v)
		}
	}
	w.Text = append(w.Text, '}')
}

var (
	timeType = reflect.TypeFor[time.Time]()
)

// Value writes v. It reads only v itself and what cannot change: the bytes of strings and the contents of interfaces.
func (w *Writer) Value(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Invalid:
		w.Text = append(w.Text, "null"...)
	case kind == reflect.Bool:
		w.Text = strconv.AppendBool(w.Text, v.Bool())
	case v.CanInt():
		w.Text = strconv.AppendInt(w.Text, v.Int(), 10)
		w.Numbers.add(kind)
	case v.CanUint():
		w.Text = strconv.AppendUint(w.Text, v.Uint(), 10)
		w.Numbers.add(kind)
	case v.CanFloat() && !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0):
		w.Text = strconv.AppendFloat(w.Text, v.Float(), 'g', -1, v.Type().Bits())
		w.Numbers.add(kind)
	case v.CanFloat():
		w.Tagged("$text", strconv.FormatFloat(v.Float(), 'g', -1, 64))
	case v.CanComplex():
		w.Tagged("$text", strconv.FormatComplex(v.Complex(), 'g', -1, v.Type().Bits()))
	case kind == reflect.String:
		w.String(v.String())
	case kind == reflect.Struct && v.Type() == timeType:
		w.Tagged("$text", timeOf(v).Format(time.RFC3339Nano))
	case kind == reflect.Struct:
		w.fields(v)
	case kind == reflect.Array:
		w.Elements(v)
	case v.IsNil():
		w.Text = append(w.Text, "null"...)
	case kind == reflect.Interface:
		w.Value(v.Elem())
	case kind == reflect.Chan:
		w.Text = append(strconv.AppendUint(append(w.Text, `{"$chan":`...), w.Channel(v.UnsafePointer()), 10), '}')
	case kind == reflect.Func || kind == reflect.UnsafePointer:
		w.Tagged("$text", v.Type().String())
	default:
		w.Tagged("$deep", v.Type().String())
	}
}

// timeOf rebuilds a time, which may be in an unexported field, in UTC. Its zone lies behind a pointer.
func timeOf(v reflect.Value) (t time.Time) {
	*(*[2]uint64)(unsafe.Pointer(&t)) = [2]uint64{v.Field(0).Uint(), uint64(v.Field(1).Int())}
	return t
}

func (w *Writer) fields(v reflect.Value) {
	w.Text = append(w.Text, '{')
	for i, first := 0, true; i < v.NumField(); i++ {
		if field := v.Type().Field(i); field.Name != "_" {
			if !first {
				w.Text = append(w.Text, ',')
			}
			if w.field(field) {
				w.Value(v.Field(i))
			}
			first = false
		}
	}
	w.Text = append(w.Text, '}')
}

// field writes a field's key, and reports whether its value is to follow. For a secret, it writes a stand-in.
func (w *Writer) field(f reflect.StructField) bool {
	w.Key(f.Name)
	secret := flatcodec.IsSecret(f)
	if secret {
		w.Tagged("$text", "secret")
	}
	return !secret
}

// Elements writes an array or a slice. A long one ends in a note of how many were left out.
func (w *Writer) Elements(v reflect.Value) {
	w.Text = append(w.Text, '[')
	for i := range v.Len() {
		if i > 0 {
			w.Text = append(w.Text, ',')
		}
		if i == maxElements {
			w.Tagged("$deep", strconv.Itoa(v.Len()-i)+" more")
			break
		}
		w.Value(v.Index(i))
	}
	w.Text = append(w.Text, ']')
}

// Key writes a key of an object, with its colon.
func (w *Writer) Key(name string) {
	w.quote(name)
	w.Text = append(w.Text, ':')
}

// Tagged writes an object of one key.
func (w *Writer) Tagged(tag, text string) {
	w.Text = append(w.Text, '{')
	w.Key(tag)
	w.quote(text)
	w.Text = append(w.Text, '}')
}

// String writes text. A long one is not read.
func (w *Writer) String(text string) {
	switch {
	case len(text) > maxString:
		w.Tagged("$deep", "string of "+strconv.Itoa(len(text))+" bytes")
	case !utf8.ValidString(text):
		w.Tagged("$text", strconv.Quote(text))
	default:
		w.quote(text)
	}
}

func (w *Writer) quote(text string) {
	w.Text = append(w.Text, '"')
	for i := range len(text) {
		switch b := text[i]; {
		case b == '"' || b == '\\':
			w.Text = append(w.Text, '\\', b)
		case b < ' ':
			w.Text = append(w.Text, '\\', 'u', '0', '0', '0'+b>>4, "0123456789abcdef"[b&15])
		default:
			w.Text = append(w.Text, b)
		}
	}
	w.Text = append(w.Text, '"')
}
