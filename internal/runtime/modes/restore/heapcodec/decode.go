package heapcodec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime/debug"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/ops/maporder"
)

var (
	errOtherImage = errors.New("its first round finds another state than it did when it was indexed")
	errMalformed  = errors.New("its state in the index is malformed")
)

// A decoder writes only within the image and what it allocates, whatever its data. That a pointer leads to
// a value of its own type is not checked: for that the index's seal must vouch.
type decoder struct {
	*Codec
	wire.Scanner
	image *Image
	stack stack
	fresh []region
	inKey bool
	room  uint64 // how many more values the data can hold
}

// spareRoom allows for the values that take no data.
const spareRoom = 1 << 12

func (c *Codec) newDecoder(image *Image, data []byte) *decoder {
	return &decoder{Codec: c, Scanner: wire.Scanner{Data: data}, image: image, stack: currentStack(), room: uint64(len(data)) + spareRoom}
}

func (d *decoder) guard(decode func()) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%w: %v", errMalformed, failure)
		}
	}()
	decode()
	if d.Failed || len(d.Data) > 0 {
		return errMalformed
	}
	if d.image != &noImage && currentStack() != d.stack {
		return errors.New("its stack moved while it was restored")
	}
	return nil
}

func (d *decoder) freshObjects() {
	for i := 0; i < len(d.fresh); i++ {
		d.region(d.fresh[i])
	}
}

func (d *decoder) region(r region) {
	switch {
	case r.kind == mapRegion:
		m := mapAt(r)
		key, element := reflect.New(r.layout.Key()), reflect.New(d.target(r.layout).Type)
		m.Clear()
		count := d.Number()
		require(count <= 1 || count <= uint64(len(d.Data)))
		for ; count > 0 && !d.Failed; count-- {
			d.inKey = true
			d.value(r.layout.key, key.UnsafePointer(), 0)
			d.inKey = false
			d.value(r.layout.elem, element.UnsafePointer(), 0)
			m.SetMapIndex(key.Elem(), element.Elem())
		}
	case r.kind != valueRegion:
	case r.layout.dense:
		copy(unsafe.Slice((*byte)(r.start), r.size()), d.Take(uint64(r.size())))
	default:
		for i := uintptr(0); i < r.count && !d.Failed; i++ {
			d.value(r.layout, unsafe.Add(r.start, i*r.layout.size), 0)
		}
	}
}

func (d *decoder) value(of *layout, p unsafe.Pointer, depth int) {
	switch {
	case depth > maxDepth:
		d.Fail()
	case of.dense:
		copy(unsafe.Slice((*byte)(p), of.size), d.Take(uint64(of.size)))
	case of.kind == reflect.String:
		*(*string)(p) = string(d.Bytes())
	case of.kind == reflect.Struct:
		for _, f := range of.fields {
			d.value(f.layout, unsafe.Add(p, f.offset), depth+1)
		}
	case of.kind == reflect.Array:
		for i := range uintptr(of.Len()) {
			d.value(of.elem, unsafe.Add(p, i*of.elem.size), depth+1)
		}
	case of.kind == reflect.Interface:
		box := reflect.NewAt(of.Type, p).Elem()
		if where := d.Number(); where == 0 {
			box.SetZero()
		} else {
			held := reflect.New(d.typeAt(where))
			d.value(d.layoutOf(held.Type().Elem()), held.UnsafePointer(), depth+1)
			box.Set(held.Elem())
		}
	default:
		d.reference(of, p)
	}
}

func (d *decoder) reference(of *layout, p unsafe.Pointer) {
	var target unsafe.Pointer
	room := uintptr(maxStaticDistance) // how many bytes lie there
	switch d.Number() {
	case refNil:
		reflect.NewAt(of.Type, p).Elem().SetZero()
		return
	case refEmpty:
		target, room = unsafe.Pointer(new(struct{})), 0
	case refCell:
		number := d.Number()
		cell := d.image.cells[number].on(d.stack)
		target, room = within(of, cell, d.image.spanOf(int(number)), d.Number())
	case refStatic:
		target = d.static(d.Number())
	case refFresh:
		object := d.object(d.Number())
		target, room = within(of, object, object.size(), d.Number())
	case refChannel:
		number, capacity := d.Number(), d.Number()
		require(of.kind == reflect.Chan && (of.Elem().Size() == 0 || capacity <= maxState/uint64(of.Elem().Size())))
		target = d.Channels.Channel(number, of.Type, int(capacity))
	default:
		require(false)
	}
	if of.kind == reflect.Slice {
		length, capacity, size := d.Number(), d.Number(), uint64(of.Elem().Size())
		require(length <= capacity && capacity <= math.MaxInt && (size == 0 || capacity <= uint64(room)/size))
		*(*slice)(p) = slice{target, int(length), int(capacity)}
		return
	}
	require(of.kind != reflect.Pointer || d.target(of).opaque || of.elem.size <= room)
	*(*unsafe.Pointer)(p) = target
	if d.inKey {
		maporder.Identify(target, d.Number())
	}
}

// object allocates one whose number is new. Its contents come later.
func (d *decoder) object(number uint64) region {
	if number == uint64(len(d.fresh))+1 {
		t := d.typeAt(d.Number())
		r := region{layout: d.layoutOf(t)}
		count := d.Number()
		// Each value takes a byte of the data or more, apart from locks and their like.
		require(count <= d.room && count <= 16*maxState/uint64(max(r.layout.size, 1)))
		r.count, d.room = uintptr(count), d.room-count
		switch r.count {
		case 0:
			r.start, r.kind = reflect.MakeMap(t).UnsafePointer(), mapRegion
		case 1:
			r.start = reflect.New(t).UnsafePointer()
		default:
			r.start = reflect.MakeSlice(reflect.SliceOf(t), int(r.count), int(r.count)).UnsafePointer()
		}
		d.fresh = append(d.fresh, r)
	}
	return d.fresh[number-1]
}

// require ends the decoding unless a condition holds.
func require(condition bool) {
	if !condition {
		panic("it is inconsistent")
	}
}

func (d *decoder) static(where uint64) unsafe.Pointer {
	require(where < 2*maxStaticDistance)
	return staticAt(where)
}

func (d *decoder) typeAt(where uint64) reflect.Type {
	p := d.static(where)
	require(uintptr(p)%unsafe.Alignof(p) == 0 && binary.LittleEndian.Uint32(d.Take(4)) == typeChecksum(where))
	return typeAt(p)
}

// within returns the place at an offset into a region of a size, for a reference of some layout, and how many bytes follow it.
func within(of *layout, r region, size uintptr, offset uint64) (unsafe.Pointer, uintptr) {
	require(offset < uint64(size) && (of.kind == reflect.Map) == (r.kind == mapRegion))
	return unsafe.Add(r.start, offset), size - uintptr(offset)
}
