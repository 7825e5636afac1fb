package flatcodec

import (
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/race"
)

// Append appends the value at p to buffer. If the value is not flat, or takes
// more than [MaxSize] bytes, it returns buffer as it was and false.
// number gives a channel's object, or 0 if it has none.
//
// The race detector sees none of its reads and writes.
//
//go:norace
func (t *Type) Append(buffer []byte, p unsafe.Pointer, number func(channel unsafe.Pointer) uint64) (_ []byte, ok bool) {
	e := encoder{buffer, len(buffer) + MaxSize, number}
	if !e.value(t, p) || len(e.data) > e.limit {
		return buffer, false
	}
	return e.data, true
}

type encoder struct {
	data   []byte
	limit  int
	number func(unsafe.Pointer) uint64
}

//go:norace
//go:nocheckptr
func (e *encoder) value(t *Type, p unsafe.Pointer) bool {
	switch t.form {
	case formBool, formUnsigned:
		e.unsigned(load(p, t.size))
	case formSigned:
		unused := 64 - 8*t.size
		e.signed(int64(load(p, t.size)<<unused) >> unused)
	case formFloat32, formFloat64:
		e.fixed(load(p, t.size), t.size)
	case formString:
		return e.text(*(*string)(p))
	case formTime:
		return e.moment((*moment)(p))
	case formChannel:
		return e.channel(*(*unsafe.Pointer)(p))
	case formNil: // every kind of reference has a first word that is 0 only in nil
		return *(*uintptr)(p) == 0
	case formArray, formComplex:
		for i := uintptr(0); i < t.length && t.size > 0; i++ {
			if len(e.data) > e.limit || !e.value(t.element, unsafe.Add(p, i*t.element.size)) {
				return false
			}
		}
	case formStruct:
		for i := range t.fields {
			if !e.value(t.fields[i].Type, unsafe.Add(p, t.fields[i].offset)) {
				return false
			}
		}
	default:
		return false
	}
	return true
}

//go:norace
//go:nocheckptr
func load(p unsafe.Pointer, size uintptr) uint64 {
	switch size {
	case 1:
		return uint64(*(*uint8)(p))
	case 2:
		return uint64(*(*uint16)(p))
	case 4:
		return uint64(*(*uint32)(p))
	}
	return *(*uint64)(p)
}

//go:norace
func (e *encoder) text(text string) bool {
	if len(e.data)+len(text) > e.limit {
		return false
	}
	e.unsigned(uint64(len(text)))
	if !race.Enabled {
		e.data = append(e.data, text...)
		return true
	}
	for i := range len(text) {
		e.data = race.Append(e.data, text[i])
	}
	return true
}

//go:norace
func (e *encoder) moment(m *moment) bool {
	e.fixed(m.wall, 8)
	e.signed(m.ext)
	if m.zone == nil {
		e.unsigned(0)
	} else {
		e.unsigned(1)
	}
	return m.zone == nil || m.zone == local
}

//go:norace
func (e *encoder) channel(channel unsafe.Pointer) bool {
	var number uint64
	if channel != nil {
		number = e.number(channel)
	}
	e.unsigned(number)
	return channel == nil || number != 0
}

//go:norace
func (e *encoder) unsigned(value uint64) {
	for ; value >= 0x80; value >>= 7 {
		e.data = race.Append(e.data, byte(value)|0x80)
	}
	e.data = race.Append(e.data, byte(value))
}

//go:norace
func (e *encoder) signed(value int64) { e.unsigned(uint64(value<<1 ^ value>>63)) }

//go:norace
func (e *encoder) fixed(bits uint64, size uintptr) {
	for i := range size {
		e.data = race.Append(e.data, byte(bits>>(8*i)))
	}
}
