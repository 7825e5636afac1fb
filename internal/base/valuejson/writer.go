package valuejson

import (
	"math"
	"reflect"
	"strconv"
	"unicode/utf8"
	"unsafe"
)

// A Writer appends JSON to Text. It belongs to one goroutine at a time.
type Writer struct {
	Text []byte
	// Channel returns a channel's object number, or 0.
	Channel func(unsafe.Pointer) uint64
	// Numbers has the kinds of those that [Writer.Value] has written.
	Numbers Kinds

	deep *Deep // nil if references are not followed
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

// Raw writes text as it is.
func (w *Writer) Raw(text string) { w.Text = append(w.Text, text...) }

// Separate writes a comma, unless nothing precedes it in its array or object.
func (w *Writer) Separate() {
	if last := w.Text[len(w.Text)-1]; last != '[' && last != '{' {
		w.Raw(",")
	}
}

// Key writes a key of an object, with its colon.
func (w *Writer) Key(name string) {
	w.quote(name)
	w.Raw(":")
}

// Tagged writes an object of one key.
func (w *Writer) Tagged(tag, text string) {
	w.Raw("{")
	w.Key(tag)
	w.quote(text)
	w.Raw("}")
}

// Float writes a number of so many bits, and reports whether JSON has it.
func (w *Writer) Float(value float64, bits int) (isNumber bool) {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		w.Tagged("$text", strconv.FormatFloat(value, 'g', -1, bits))
		return false
	}
	w.Text = strconv.AppendFloat(w.Text, value, 'g', -1, bits)
	return true
}

// ChannelNumber writes the channel that has an object number.
func (w *Writer) ChannelNumber(number uint64) {
	w.Raw(`{"$chan":`)
	w.Text = append(strconv.AppendUint(w.Text, number, 10), '}')
}

// String writes text. JSON has only UTF-8, so any other is described as a Go literal.
func (w *Writer) String(text string) {
	if utf8.ValidString(text) {
		w.quote(text)
	} else {
		w.Tagged("$text", strconv.Quote(text))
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
