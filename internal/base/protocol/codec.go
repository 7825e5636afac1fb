package protocol

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/ddgen/ddgen/internal/base/wire"
)

// A message is its size, as four little-endian bytes, and then a struct. A struct
// is its fields that are not zero, each as its index, its size and its bytes, so a
// reader passes over those that it does not know. New fields therefore go last.
// A list is its elements, each as its size and its bytes. Numbers are varints.

// The limits of a message.
const (
	maxSize  = 64 << 20
	maxDepth = 256       // of structs and lists within each other
	maxHeap  = 256 << 20 // bytes of the lists and pointers that it decodes to
)

// A Message is what can be sent, or kept in a trace.
type Message interface {
	Hello | Request | Reply | Edit
}

var errMalformed = errors.New("malformed message")

// Write sends a message with one write.
func Write[M Message](w io.Writer, message *M) error {
	data := encode(make([]byte, 4, 128), reflect.ValueOf(message))
	if len(data)-4 > maxSize {
		return ErrTooLarge
	}
	binary.LittleEndian.PutUint32(data, uint32(len(data)-4))
	_, err := w.Write(data)
	return err
}

// ErrTooLarge is the error of a message that passes maxSize.
var ErrTooLarge = fmt.Errorf("a message may have at most %d MiB", maxSize>>20)

// Read receives a message. It returns io.EOF only between messages.
func Read[M Message](r io.Reader, message *M) error {
	var header [4]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return err
	}
	size := int64(binary.LittleEndian.Uint32(header[:]))
	if size > maxSize {
		return ErrTooLarge
	}
	data, err := io.ReadAll(io.LimitReader(r, size)) // memory follows what comes, not what is announced
	if err != nil {
		return err
	} else if int64(len(data)) < size {
		return io.ErrUnexpectedEOF
	}
	return Decode(data, message)
}

// Encode returns a message without its size.
func Encode[M Message](message *M) []byte { return encode(nil, reflect.ValueOf(message)) }

// Decode is the inverse of [Encode].
func Decode[M Message](data []byte, message *M) error {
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
	if depth > maxDepth || d.heap < 0 {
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
	scanner := wire.Scanner{Data: data}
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
