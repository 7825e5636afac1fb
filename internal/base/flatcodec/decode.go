package flatcodec

import (
	"errors"
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/wire"
)

var errMalformed = errors.New("a logged value is malformed")

// Decode stores at p the value that data begins with, and returns the rest of data.
// channel gives the channel of a type that stands for an object.
// After an error, the value at p is valid but may be partly overwritten.
func (t *Type) Decode(data []byte, p unsafe.Pointer, channel func(object uint64, t reflect.Type) unsafe.Pointer) (rest []byte, err error) {
	d := decoder{scanner{wire.Scanner{Data: data}}, channel}
	d.value(t, p)
	if d.Failed {
		return nil, errMalformed
	}
	return d.Data, nil
}

// A scanner also reads the fields that only this package has.
type scanner struct{ wire.Scanner }

func (s *scanner) signed() int64 {
	zigzag := s.Number()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

func (s *scanner) fixed(size uintptr) (bits uint64) {
	for i, b := range s.Take(uint64(size)) {
		bits |= uint64(b) << (8 * i)
	}
	return bits
}

func (s *scanner) moment() moment {
	m := moment{wall: s.fixed(8), ext: s.signed()}
	if s.Number() != 0 {
		m.zone = local
	}
	return m
}

type decoder struct {
	scanner
	channel func(uint64, reflect.Type) unsafe.Pointer
}

//go:nocheckptr
func (d *decoder) value(t *Type, p unsafe.Pointer) {
	switch t.form {
	case formBool:
		*(*bool)(p) = d.Number() != 0
	case formUnsigned:
		store(p, t.size, d.Number())
	case formSigned:
		store(p, t.size, uint64(d.signed()))
	case formFloat32, formFloat64:
		store(p, t.size, d.fixed(t.size))
	case formString:
		*(*string)(p) = string(d.Bytes())
	case formTime:
		*(*moment)(p) = d.moment()
	case formChannel:
		*(*unsafe.Pointer)(p) = nil
		if object := d.Number(); object != 0 {
			*(*unsafe.Pointer)(p) = d.channel(object, t.goType)
		}
	case formNil:
		clearReference(p, t.size)
	case formArray, formComplex:
		for i := uintptr(0); i < t.length && t.size > 0 && !d.Failed; i++ {
			d.value(t.element, unsafe.Add(p, i*t.element.size))
		}
	case formStruct:
		for i := range t.fields {
			d.value(t.fields[i].Type, unsafe.Add(p, t.fields[i].offset))
		}
	default:
		d.Fail()
	}
}

//go:nocheckptr
func store(p unsafe.Pointer, size uintptr, bits uint64) {
	switch size {
	case 1:
		*(*uint8)(p) = uint8(bits)
	case 2:
		*(*uint16)(p) = uint16(bits)
	case 4:
		*(*uint32)(p) = uint32(bits)
	default:
		*(*uint64)(p) = bits
	}
}

// clearReference stores nil through a type that has its pointers in the same words, as the collector needs.
//
//go:nocheckptr
func clearReference(p unsafe.Pointer, size uintptr) {
	switch size {
	case unsafe.Sizeof([]byte(nil)):
		*(*[]byte)(p) = nil
	case unsafe.Sizeof(any(nil)):
		*(*any)(p) = nil
	default:
		*(*unsafe.Pointer)(p) = nil
	}
}
