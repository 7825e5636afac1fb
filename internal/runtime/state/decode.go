package state

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/checkpoint"
	"github.com/ddgen/ddgen/internal/runtime/keys"
)

var (
	errOtherImage = errors.New("its first round finds another state than it did when it was indexed")
	errMalformed  = errors.New("its state in the index is malformed")
)

// A decoder trusts its data to come from an encoder in the same executable, which the index's seal ensures.
type decoder struct {
	*Codec
	checkpoint.Scanner
	image *Image
	stack stack
	fresh []region
	inKey bool
}

func (c *Codec) newDecoder(image *Image, data []byte) *decoder {
	return &decoder{Codec: c, Scanner: checkpoint.Scanner{Data: data}, image: image, stack: currentStack()}
}

func (d *decoder) guard(decode func()) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%w: %v", errMalformed, failure)
		}
	}()
	if decode(); d.Failed || len(d.Data) > 0 {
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
	case r.sort == entries:
		m := mapAt(r)
		key, element := reflect.New(r.shape.Key()), reflect.New(d.target(r.shape).Type)
		m.Clear()
		for count := d.Number(); count > 0 && !d.Failed; count-- {
			d.inKey = true
			d.value(r.shape.key, key.UnsafePointer(), 0)
			d.inKey = false
			d.value(r.shape.elem, element.UnsafePointer(), 0)
			m.SetMapIndex(key.Elem(), element.Elem())
		}
	case r.sort != values:
	case r.shape.dense:
		copy(unsafe.Slice((*byte)(r.start), r.size()), d.Take(uint64(r.size())))
	default:
		for i := uintptr(0); i < r.count && !d.Failed; i++ {
			d.value(r.shape, unsafe.Add(r.start, i*r.shape.size), 0)
		}
	}
}

func (d *decoder) value(of *shape, p unsafe.Pointer, depth int) {
	switch {
	case depth > maxDepth:
		d.Fail()
	case of.dense:
		copy(unsafe.Slice((*byte)(p), of.size), d.Take(uint64(of.size)))
	case of.kind == reflect.String:
		*(*string)(p) = string(d.Bytes())
	case of.kind == reflect.Struct:
		for _, f := range of.fields {
			d.value(f.shape, unsafe.Add(p, f.offset), depth+1)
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
			held := reflect.New(typeAt(staticAt(where)))
			d.value(d.shapeOf(held.Type().Elem()), held.UnsafePointer(), depth+1)
			box.Set(held.Elem())
		}
	default:
		d.reference(of, p)
	}
}

func (d *decoder) reference(of *shape, p unsafe.Pointer) {
	var target unsafe.Pointer
	switch d.Number() {
	case refNil:
		reflect.NewAt(of.Type, p).Elem().SetZero()
		return
	case refEmpty:
		target = unsafe.Pointer(new(struct{}))
	case refCell:
		target = d.image.cells[d.Number()].region(d.stack).start
		target = unsafe.Add(target, d.Number())
	case refStatic:
		target = staticAt(d.Number())
	case refFresh:
		target = d.object(d.Number())
		target = unsafe.Add(target, d.Number())
	case refChannel:
		target = d.Channels.Channel(d.Number(), of.Type, int(d.Number()))
	default:
		d.Fail()
	}
	if of.kind == reflect.Slice {
		*(*slice)(p) = slice{target, int(d.Number()), int(d.Number())}
		return
	}
	if *(*unsafe.Pointer)(p) = target; d.inKey {
		keys.Identify(target, d.Number())
	}
}

// object allocates one whose number is new. Its contents come later.
func (d *decoder) object(number uint64) unsafe.Pointer {
	if number == uint64(len(d.fresh))+1 {
		t := typeAt(staticAt(d.Number()))
		r := region{shape: d.shapeOf(t), count: uintptr(d.Number())}
		switch r.count {
		case 0:
			r.start, r.sort = reflect.MakeMap(t).UnsafePointer(), entries
		case 1:
			r.start = reflect.New(t).UnsafePointer()
		default:
			r.start = reflect.MakeSlice(reflect.SliceOf(t), int(r.count), int(r.count)).UnsafePointer()
		}
		d.fresh = append(d.fresh, r)
	}
	return d.fresh[number-1].start
}
