package valuejson

import (
	"reflect"
	"strconv"
	"strings"
	"time"
	"unsafe"
)

// What is cut from a flat value, which is copied at every operation.
const (
	maxString   = 256
	maxElements = 64
)

var timeType = reflect.TypeFor[time.Time]()

// Variables writes an object from the arguments of rt.With. A name that begins
// with & comes with the variable's address, since other goroutines may share it.
func (w *Writer) Variables(names string, values []any) {
	w.Raw("{")
	for _, value := range values {
		var name string
		name, names, _ = strings.Cut(names, " ")
		name, isAddress := strings.CutPrefix(name, "&")
		w.Separate()
		w.Key(name)
		switch v := reflect.ValueOf(value); {
		case w.deep != nil:
			w.deep.root(name, v, isAddress)
		case isAddress:
			w.Tagged("$deep", v.Type().Elem().String())
		default:
			w.Value(v)
		}
	}
	w.Raw("}")
}

// Value writes v. Unless a [Deep] has called it, it reads only v itself
// and what cannot change: the bytes of strings and the contents of interfaces.
func (w *Writer) Value(v reflect.Value) {
	d := w.deep
	if d != nil {
		d.left--
	}
	switch kind := v.Kind(); {
	case kind == reflect.Invalid:
		w.Raw("null")
	case kind == reflect.Bool:
		w.Text = strconv.AppendBool(w.Text, v.Bool())
	case v.CanInt():
		w.Text = strconv.AppendInt(w.Text, v.Int(), 10)
		w.Numbers.add(kind)
	case v.CanUint():
		w.Text = strconv.AppendUint(w.Text, v.Uint(), 10)
		w.Numbers.add(kind)
	case v.CanFloat():
		if w.Float(v.Float(), v.Type().Bits()) {
			w.Numbers.add(kind)
		}
	case v.CanComplex():
		w.Tagged("$text", strconv.FormatComplex(v.Complex(), 'g', -1, v.Type().Bits()))
	case kind == reflect.String:
		w.limitedString(v.String())
	case kind == reflect.Struct && v.Type() == timeType:
		w.Tagged("$text", TimeText(v))
	case (kind == reflect.Struct || kind == reflect.Array) && d != nil:
		d.composite(v)
	case kind == reflect.Struct:
		w.fields(v)
	case kind == reflect.Array:
		w.elements(v)
	case v.IsNil():
		w.Raw("null")
	case kind == reflect.Interface && d != nil:
		d.typedValue(v.Elem(), withName)
	case kind == reflect.Interface:
		w.Value(v.Elem())
	case kind == reflect.Chan:
		w.ChannelNumber(w.Channel(v.UnsafePointer()))
	case kind == reflect.Func || kind == reflect.UnsafePointer:
		w.Tagged("$text", v.Type().String())
	case d != nil:
		d.reference(v)
	default:
		w.Tagged("$deep", v.Type().String())
	}
}

// TimeText returns a time.Time, which may be in an unexported field, in RFC 3339 and UTC.
//
// A Time begins with two words that give its instant. Its zone lies behind a pointer, and is not read: time.Local is set lazily.
func TimeText(v reflect.Value) string {
	var t time.Time
	*(*[2]uint64)(unsafe.Pointer(&t)) = [2]uint64{v.Field(0).Uint(), uint64(v.Field(1).Int())}
	return t.Format(time.RFC3339Nano)
}

func (w *Writer) limitedString(text string) {
	if w.deep != nil {
		w.deep.left -= len(text) / bytesPerValue
	}
	switch {
	case w.deep == nil && len(text) > maxString:
		w.Tagged("$deep", "string of "+strconv.Itoa(len(text))+" bytes")
	case len(text) > maxDeepString:
		w.Tagged("$cut", "string of "+strconv.Itoa(len(text))+" bytes that begins "+strconv.Quote(text[:maxString]))
	default:
		w.String(text)
	}
}

// IsSecret reports whether the user has asked that a field's value be never written down.
func IsSecret(f reflect.StructField) bool { return f.Tag.Get("ddgen") == "secret" }

func (w *Writer) fields(v reflect.Value) {
	w.Raw("{")
	for i := range v.NumField() {
		field := v.Type().Field(i)
		if field.Name == "_" {
			continue
		}
		w.Separate()
		w.Key(field.Name)
		switch {
		case IsSecret(field):
			w.Tagged("$text", "secret")
		case w.deep != nil:
			w.deep.step(v.Field(i), ifUnusual, ".", field.Name, "")
		default:
			w.Value(v.Field(i))
		}
	}
	w.Raw("}")
}

// elements writes an array or a slice. A long one ends in a note of how many were left out.
func (w *Writer) elements(v reflect.Value) {
	w.Raw("[")
	defer w.Raw("]")
	for i := range v.Len() {
		w.Separate()
		switch d := w.deep; {
		case d == nil && i == maxElements:
			w.Tagged("$deep", strconv.Itoa(v.Len()-i)+" more")
			return
		case d == nil:
			w.Value(v.Index(i))
		case d.left <= 0 && (d.behind || i >= maxElements):
			w.Tagged("$cut", strconv.Itoa(v.Len()-i)+" more")
			return
		default:
			d.step(v.Index(i), mentionOfElements(v.Type()), "[", strconv.Itoa(i), "]")
		}
	}
}
