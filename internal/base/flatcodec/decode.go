package flatcodec

import (
	"encoding/binary"
	"errors"
	"strconv"
	"unsafe"
)

var errMalformed = errors.New("a logged value is malformed")

// Decode stores at p the value that data begins with, and returns the rest of data.
// channel gives the channel that stands for an object, or nil if there is none.
// After an error, the value at p is valid but may be partly overwritten.
//
//go:norace
func (t *Type) Decode(data []byte, p unsafe.Pointer, channel func(object uint64) unsafe.Pointer) (rest []byte, err error) {
	d := decoder{scanner{data: data}, channel}
	d.value(t, p)
	return d.data, d.err
}

// A scanner reads fields. After a malformed one it has an error, and yields zeros.
type scanner struct {
	data []byte
	err  error
}

//go:norace
func (s *scanner) fail(err error) {
	s.data = nil
	if s.err == nil {
		s.err = err
	}
}

//go:norace
func (s *scanner) take(size uint64) []byte {
	if size > uint64(len(s.data)) {
		s.fail(errMalformed)
		return nil
	}
	taken := s.data[:size]
	s.data = s.data[size:]
	return taken
}

//go:norace
func (s *scanner) unsigned() uint64 {
	value, n := binary.Uvarint(s.data)
	if n <= 0 {
		s.fail(errMalformed)
		return 0
	}
	s.data = s.data[n:]
	return value
}

//go:norace
func (s *scanner) signed() int64 {
	zigzag := s.unsigned()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

//go:norace
func (s *scanner) fixed(size uintptr) (bits uint64) {
	for i, b := range s.take(uint64(size)) {
		bits |= uint64(b) << (8 * i)
	}
	return bits
}

//go:norace
func (s *scanner) moment() moment {
	m := moment{wall: s.fixed(8), ext: s.signed()}
	if s.unsigned() != 0 {
		m.zone = local
	}
	return m
}

type decoder struct {
	scanner
	channel func(uint64) unsafe.Pointer
}

//go:norace
//go:nocheckptr
func (d *decoder) value(t *Type, p unsafe.Pointer) {
	switch t.form {
	case formBool:
		*(*bool)(p) = d.unsigned() != 0
	case formUnsigned:
		store(p, t.size, d.unsigned())
	case formSigned:
		store(p, t.size, uint64(d.signed()))
	case formFloat32, formFloat64:
		store(p, t.size, d.fixed(t.size))
	case formString:
		*(*string)(p) = string(d.take(d.unsigned()))
	case formTime:
		*(*moment)(p) = d.moment()
	case formChannel:
		*(*unsafe.Pointer)(p) = d.resolve(d.unsigned())
	case formNil:
		clearReference(p, t.size)
	case formArray, formComplex:
		for i := uintptr(0); i < t.length && t.size > 0 && d.err == nil; i++ {
			d.value(t.element, unsafe.Add(p, i*t.element.size))
		}
	case formStruct:
		for i := range t.fields {
			d.value(t.fields[i].Type, unsafe.Add(p, t.fields[i].offset))
		}
	default:
		d.fail(errMalformed)
	}
}

//go:norace
func (d *decoder) resolve(object uint64) (channel unsafe.Pointer) {
	if object == 0 {
		return nil
	}
	channel = d.channel(object)
	if channel == nil {
		d.fail(errors.New("a logged value holds a channel that is not there, object " + strconv.FormatUint(object, 10)))
	}
	return channel
}

//go:norace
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
//go:norace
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
