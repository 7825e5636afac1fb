// Package flatcodec encodes, exactly, the values that can be read while a program runs on.
//
// A value is flat if it consists of booleans, numbers, strings, times, channels,
// and references that are nil. Reading it follows no pointer to anything that could change.
// A type's shape describes its encoding to a reader that does not have the program.
// docs/trace-format.md gives both layouts.
package flatcodec

import (
	"encoding/binary"
	"reflect"
	"time"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/valuejson"
)

// MaxSize is the longest encoding of a value.
const MaxSize = 4 << 10

// maxDepth is how deeply arrays and structs may nest.
const maxDepth = 32

// A form is how a type is encoded. It begins the type's shape.
type form byte

const (
	formBool     form = 'b'
	formSigned   form = 'i'
	formUnsigned form = 'u'
	formFloat32  form = 'f'
	formFloat64  form = 'd'
	formComplex  form = 'x' // the shape of its two parts follows
	formString   form = 's'
	formTime     form = 't'
	formChannel  form = 'c'
	formNil      form = 'n' // a reference, which is flat only when nil
	formArray    form = '[' // its length and its element's shape follow
	formStruct   form = '{' // the count of its fields follows, and each one's name and shape
	formNever    form = '!' // no value of it is flat
)

// A Type encodes and decodes the values of one Go type. It never changes.
type Type struct {
	form    form
	size    uintptr
	length  uintptr // of an array, or 2 for a complex number
	element *Type
	fields  []field
	shape   string
	goType  reflect.Type
}

type field struct {
	*Type
	offset uintptr
}

var (
	types      container.Map[Type] // by the address of Go's type
	typesMutex race.Mutex
)

// Of returns the Type for t.
//
//go:norace
func Of(t reflect.Type) *Type {
	key := uint64(reflect.ValueOf(t).Pointer())
	known := types.Get(key)
	if known == nil {
		known = describe(t, 0)
		typesMutex.Lock()
		types.Put(key, known)
		typesMutex.Unlock()
	}
	return known
}

// Shape returns what [AppendJSON] needs to read a value of the type.
//
//go:norace
func (t *Type) Shape() string { return t.shape }

func describe(t reflect.Type, depth int) *Type {
	d := &Type{form: formOf(t), size: t.Size(), goType: t}
	if depth == maxDepth {
		d.form = formNever
	}
	shape := []byte{byte(d.form)}
	switch d.form {
	case formComplex:
		part := reflect.TypeFor[float64]()
		if t.Kind() == reflect.Complex64 {
			part = reflect.TypeFor[float32]()
		}
		d.length, d.element = 2, describe(part, depth+1)
		shape = append(shape, d.element.shape...)
	case formArray:
		d.length, d.element = uintptr(t.Len()), describe(t.Elem(), depth+1)
		shape = append(binary.AppendUvarint(shape, uint64(d.length)), d.element.shape...)
	case formStruct:
		shape = d.describeFields(shape, t, depth)
	}
	d.shape = string(shape)
	return d
}

func (t *Type) describeFields(shape []byte, structure reflect.Type, depth int) []byte {
	var list []byte
	for i := range structure.NumField() {
		f := structure.Field(i)
		if f.Name == "_" {
			continue
		}
		described := describe(f.Type, depth+1)
		if valuejson.IsSecret(f) {
			described = &Type{form: formNever, shape: string(formNever)}
		}
		t.fields = append(t.fields, field{described, f.Offset})
		list = append(append(binary.AppendUvarint(list, uint64(len(f.Name))), f.Name...), described.shape...)
	}
	return append(binary.AppendUvarint(shape, uint64(len(t.fields))), list...)
}

func formOf(t reflect.Type) form {
	switch t.Kind() {
	case reflect.Bool:
		return formBool
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return formSigned
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Uintptr:
		return formUnsigned
	case reflect.Float32:
		return formFloat32
	case reflect.Float64:
		return formFloat64
	case reflect.Complex64, reflect.Complex128:
		return formComplex
	case reflect.String:
		return formString
	case reflect.Chan:
		return formChannel
	case reflect.Array:
		if t.Len() > MaxSize {
			return formNever
		}
		return formArray
	case reflect.Struct:
		if t == reflect.TypeFor[time.Time]() {
			return formTime
		}
		return formStruct
	}
	return formNil
}

// A moment is laid out as a time.Time is.
type moment struct {
	wall uint64
	ext  int64
	zone *time.Location
}

// local is the one zone beside UTC, which is nil, that is the same thing in every run.
var local = time.Local
