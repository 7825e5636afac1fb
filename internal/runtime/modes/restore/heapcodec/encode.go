package heapcodec

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"reflect"
	"slices"
	"strconv"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/ops/maporder"
)

// An encoder makes two passes. The first finds the memory that is not in the image,
// so that the second knows which references lead into the same allocation.
type encoder struct {
	scanner
	limit   int
	weight  uintptr // of what has been found
	seen    map[region]bool
	pending []region
	fresh   []*object // of values, by address
	maps    map[unsafe.Pointer]*object
	queue   []*object // in the order of their numbers
	inKey   bool
	inFresh bool
}

// An object is a region that a restore allocates.
type object struct {
	region
	number uint64 // from 1, once it has been referred to
}

func (c *Codec) newEncoder(image *Image, limit int) *encoder {
	e := &encoder{scanner: scanner{Codec: c, image: image, stack: currentStack()}, limit: limit}
	e.found = e.find
	return e
}

// find is the first pass's answer to a reference.
func (e *encoder) find(r region) {
	_, _, found, whole := e.image.find(r, e.stack)
	_, static := staticOffset(r.start)
	switch {
	case found && !whole:
		e.refuse("a slice or pointer that overlaps only a part of what it had at first")
	case found || e.seen[r]:
	case static:
		e.result.Static = e.result.Static || r.kind == valueRegion && !reflect.PointerTo(r.layout.Type).Implements(reflect.TypeFor[error]())
	case r.kind == opaqueRegion && r.layout.kind == reflect.Chan:
		e.refuse("a channel of a context or of uninstrumented code that it did not have at first")
	case r.kind == opaqueRegion:
		e.refuse("a " + r.layout.String() + " that it did not have at first")
	default:
		if e.seen == nil {
			e.seen, e.maps = map[region]bool{}, map[unsafe.Pointer]*object{}
		}
		e.seen[r], e.pending = true, append(e.pending, r)
		if r.kind == mapRegion {
			e.maps[r.start] = &object{region: r}
		} else {
			e.fresh = append(e.fresh, &object{region: r})
		}
		// Slices of one array are counted again, so this allows for more than is written.
		e.weight += r.size()
		if e.weight/16 > uintptr(e.limit) {
			e.overflow()
		}
	}
}

func (e *encoder) overflow() {
	panic(abandoned("it holds more than " + strconv.Itoa(e.limit>>20) + " MiB"))
}

func (e *encoder) scanPending() {
	for len(e.pending) > 0 {
		last := len(e.pending) - 1
		r := e.pending[last]
		e.pending = e.pending[:last]
		e.scanRegion(r)
	}
}

// mergeFresh makes one object of the regions that overlap.
func (e *encoder) mergeFresh() {
	slices.SortStableFunc(e.fresh, func(a, b *object) int {
		return cmp.Or(cmp.Compare(uintptr(a.start), uintptr(b.start)), cmp.Compare(b.size(), a.size()), cmp.Compare(b.layout.size, a.layout.size))
	})
	var merged []*object
	for _, o := range e.fresh {
		if len(merged) == 0 || uintptr(o.start) >= merged[len(merged)-1].end() {
			merged = append(merged, o)
			continue
		}
		last := merged[len(merged)-1]
		if o.end() > last.end() && o.layout == last.layout {
			last.count = (o.end() - uintptr(last.start)) / last.layout.size
		} else if o.end() > last.end() {
			e.refuse("references of two types that overlap")
		}
	}
	e.fresh = merged
}

func (o *object) end() uintptr { return uintptr(o.start) + o.size() }

func (e *encoder) number(n uint64) { e.result.Data = binary.AppendUvarint(e.result.Data, n) }

// changedCells writes each cell that differs from its baseline, after its number plus one, and then a zero.
func (e *encoder) changedCells() {
	for i := range e.image.cells {
		cell, mark := &e.image.cells[i], len(e.result.Data)
		e.number(uint64(i + 1))
		r, start := cell.on(e.stack), len(e.result.Data)
		e.origin = cell.origin
		e.region(r)
		if bytes.Equal(e.result.Data[start:], cell.baseline) {
			e.result.Data = e.result.Data[:mark]
			continue
		}
		e.result.cells = append(e.result.cells, i)
		if cell.start != nil {
			e.result.Changed = append(e.result.Changed, Extent{r.start, r.size()})
		}
	}
	e.number(0)
}

func (e *encoder) freshObjects() {
	e.inFresh = true
	for i := 0; i < len(e.queue); i++ {
		o := e.queue[i]
		e.region(o.region)
		if !e.stack.contains(o.start) {
			e.result.Fresh = append(e.result.Fresh, Extent{o.start, o.size()})
		}
	}
}

func (e *encoder) region(r region) {
	switch {
	case r.kind == mapRegion:
		t := e.copyMap(r)
		e.number(uint64(len(t.order)))
		for _, i := range t.order {
			e.inKey = true
			e.value(r.layout.key, t.key(i), 0)
			e.inKey = false
			e.value(r.layout.elem, t.value(i), 0)
		}
	case r.kind != valueRegion:
	case r.layout.dense:
		e.result.Data = append(e.result.Data, unsafe.Slice((*byte)(r.start), r.size())...)
	default:
		for i := range r.count {
			e.value(r.layout, unsafe.Add(r.start, i*r.layout.size), 0)
		}
	}
	if len(e.result.Data) > e.limit {
		e.overflow()
	}
}

func (e *encoder) value(of *layout, p unsafe.Pointer, depth int) {
	switch {
	case of.dense:
		e.result.Data = append(e.result.Data, unsafe.Slice((*byte)(p), of.size)...)
	case of.kind == reflect.String:
		e.result.Data = wire.AppendBytes(e.result.Data, *(*string)(p))
	case of.opaque:
		if inPlace := !e.inFresh && e.image != &noImage; (!inPlace || !of.isLock()) && !reflect.NewAt(of.Type, p).Elem().IsZero() {
			e.refuse("a " + of.String() + " that cannot be made again")
		}
	case of.kind == reflect.Struct:
		for _, f := range of.fields {
			if f.secret {
				e.refuse("a secret field, " + f.name)
			} else {
				e.value(f.layout, unsafe.Add(p, f.offset), depth+1)
			}
		}
	case of.kind == reflect.Array:
		for i := range uintptr(of.Len()) {
			e.value(of.elem, unsafe.Add(p, i*of.elem.size), depth+1)
		}
	case of.kind == reflect.Interface:
		e.boxed(of, p, depth)
	default:
		e.reference(of, p)
	}
}

func (e *encoder) boxed(of *layout, p unsafe.Pointer, depth int) {
	held, at := e.dynamic(of, p)
	if held == nil {
		e.number(0)
		return
	}
	if held.opaque && held.size > 0 {
		e.refuse("a " + held.String())
	}
	e.typeOf(held)
	e.value(held, at, depth+1)
}

func (e *encoder) typeOf(s *layout) {
	where, static := staticOffset(addressOfType(s.Type))
	if !static {
		e.refuse("a value of a type that package reflect made")
		e.number(1)
		return
	}
	e.number(where)
	e.result.Data = binary.LittleEndian.AppendUint32(e.result.Data, typeChecksum(where))
}

func (e *encoder) reference(of *layout, p unsafe.Pointer) {
	r, ok := e.regionAt(of, p)
	switch {
	case r.start == nil:
		e.number(refNil)
		return
	case ok:
		e.locate(r)
	case of.kind == reflect.Chan:
		e.result.Data = wire.AppendNumbers(e.result.Data, refChannel, e.Channels.Number(r.start), uint64(cap(*(*chan struct{})(p))))
	default:
		e.number(refEmpty)
	}
	if of.kind == reflect.Slice {
		e.result.Data = wire.AppendNumbers(e.result.Data, uint64((*slice)(p).length), uint64((*slice)(p).capacity))
	} else if e.inKey {
		e.number(maporder.Identity(r.start))
	}
}

func (e *encoder) locate(r region) {
	if cell, offset, _, whole := e.image.find(r, e.stack); whole {
		if e.inFresh && e.stack.contains(r.start) {
			e.refuse("a pointer into its stack")
		}
		e.result.Data = wire.AppendNumbers(e.result.Data, refCell, uint64(cell), uint64(offset))
		return
	}
	if where, static := staticOffset(r.start); static {
		e.result.Data = wire.AppendNumbers(e.result.Data, refStatic, where)
		return
	}
	o := e.maps[r.start]
	if r.kind != mapRegion {
		i, _ := slices.BinarySearchFunc(e.fresh, uintptr(r.start), func(o *object, at uintptr) int { return cmp.Compare(o.end(), at+1) })
		o = nil
		if i < len(e.fresh) && uintptr(e.fresh[i].start) <= uintptr(r.start) {
			o = e.fresh[i]
		}
	}
	if o == nil {
		e.refuse("a " + r.layout.String() + " that cannot be made again")
		e.number(refLost)
		return
	}
	e.number(refFresh)
	if o.number != 0 {
		e.number(o.number)
	} else {
		e.queue = append(e.queue, o)
		o.number = uint64(len(e.queue))
		e.number(o.number)
		e.typeOf(o.layout)
		if o.kind == valueRegion {
			e.number(uint64(o.count))
		} else {
			e.number(0)
		}
	}
	e.number(uint64(uintptr(r.start) - uintptr(o.start)))
}
