package wire

import (
	"encoding/binary"
	"errors"
	"reflect"
	"slices"
)

// All that the tool and a program say to each other, a job and its result as well as the console's
// messages, is a struct in one encoding. Package encoding/json would do, but what the runtime imports
// cannot be instrumented.
//
// A struct is its fields that are not zero, each as its index, its size and its bytes, so a reader passes
// over those that it does not know. Stored runs hold binaries that speak this, so new fields go last, and none is removed.
// A list is its elements, each as its size and its bytes. Numbers are varints.

// The limits of a message.
const (
	MaxDepth = 256       // of structs and lists within each other
	maxHeap  = 256 << 20 // bytes of the lists and pointers that it decodes to
)

var errMalformed = errors.New("malformed message")

// AppendMessage appends the encoding of a struct.
func AppendMessage[M any](data []byte, message *M) []byte {
	return encode(data, reflect.ValueOf(message))
}

// ParseMessage is the inverse of [AppendMessage].
func ParseMessage[M any](data []byte, message *M) error {
	d := decoder{heap: maxHeap}
	return d.decode(data, reflect.ValueOf(message).Elem(), 0)
}

func encode(data []byte, v reflect.Value) []byte {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		return append(data, 1) // a false one is left out, and there are no lists of them
	case v.CanInt():
		return binary.AppendVarint(data, v.Int())
	case v.CanUint():
		return binary.AppendUvarint(data, v.Uint())
	case kind == reflect.String:
		return append(data, v.String()...)
	case kind == reflect.Pointer:
		return encode(data, v.Elem())
	case kind == reflect.Slice:
		for i := range v.Len() {
			data = encodeSized(data, v.Index(i))
		}
		return data
	}
	for i := range v.NumField() {
		if field := v.Field(i); !field.IsZero() && (field.Kind() != reflect.Slice || field.Len() > 0) {
			data = encodeSized(binary.AppendUvarint(data, uint64(i)), field)
		}
	}
	return data
}

func encodeSized(data []byte, v reflect.Value) []byte {
	start := len(data)
	data = encode(data, v)
	var size [binary.MaxVarintLen64]byte
	return slices.Insert(data, start, binary.AppendUvarint(size[:0], uint64(len(data)-start))...)
}

type decoder struct{ heap int }

func (d *decoder) decode(data []byte, v reflect.Value, depth int) error {
	if depth > MaxDepth || d.heap < 0 {
		return errors.New("a message is too deep or holds too much")
	}
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		number, n := binary.Varint(data)
		if n <= 0 || v.OverflowInt(number) {
			return errMalformed
		}
		v.SetInt(number)
	case v.CanUint():
		number, n := binary.Uvarint(data)
		if n <= 0 || v.OverflowUint(number) {
			return errMalformed
		}
		v.SetUint(number)
	case kind == reflect.String:
		v.SetString(string(data))
	case kind == reflect.Pointer:
		d.heap -= int(v.Type().Elem().Size())
		v.Set(reflect.New(v.Type().Elem()))
		return d.decode(data, v.Elem(), depth)
	default:
		return d.parts(data, v, depth+1)
	}
	return nil
}

// parts decodes the elements of a list, or the fields of a struct.
func (d *decoder) parts(data []byte, v reflect.Value, depth int) (err error) {
	scanner := Scanner{Data: data}
	for len(scanner.Data) > 0 && err == nil {
		var part reflect.Value // stays invalid for a field that is not known
		if v.Kind() == reflect.Slice {
			d.heap -= int(v.Type().Elem().Size())
			v.Grow(1)
			v.SetLen(v.Len() + 1)
			part = v.Index(v.Len() - 1)
		} else if index := scanner.Number(); index < uint64(v.NumField()) {
			part = v.Field(int(index))
		}
		if contents := scanner.Bytes(); scanner.Failed {
			err = errMalformed
		} else if part.IsValid() {
			err = d.decode(contents, part, depth)
		}
	}
	return err
}
