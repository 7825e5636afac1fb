package inspect

import (
	"reflect"
	"strings"
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/memory"
)

// This file copies what lies on the caller's stack, and stops at every pointer that leads off it. The invariants:
//
//   - Only the goroutine that owns the stack runs this code. Go lets no other refer to that memory, so reading it is
//     safe while others run. Memory off the stack is never read, except for the entries of a map that is on it.
//   - No pointer into the stack is stored in the heap, where it would dangle once the stack moved. Each is
//     replaced by a pointer to a copy, and the original is remembered only by its depth from the stack's base.
//   - Every copy that has pointers is allocated with its own type, and each pointer is stored as a pointer, so the
//     collector sees them all. Plain bytes are copied only where the type has no pointers.

// maxCaptured bounds the bytes that are copied for one variable, at every operation.
const maxCaptured = 16 << 10

const word = unsafe.Sizeof(uintptr(0))

type capturer struct {
	frame *Frame
	left  int
}

// The layouts of an interface and of a slice.
type (
	interfaceWords struct{ kind, data unsafe.Pointer }
	sliceWords     struct {
		data             unsafe.Pointer
		length, capacity int
	}
)

// isPointerFree reports whether a type has no pointers. Go's description of a type has the size of that part as its second word.
func isPointerFree(t reflect.Type) bool {
	return (*[2]uintptr)((*interfaceWords)(unsafe.Pointer(&t)).data)[1] == 0
}

// direct reports whether an interface holds a value of type t itself, and no pointer to it.
func direct(t reflect.Type) bool {
	return t.Size() == word && !isPointerFree(t) && memory.IsDirect(t)
}

func copyBytes(to, from unsafe.Pointer, size uintptr) {
	copy(unsafe.Slice((*byte)(to), size), unsafe.Slice((*byte)(from), size))
}

// capture copies one variable. If that cannot be done, to holds [unread].
//
//go:nocheckptr
func (f *Frame) capture(to, from *any) {
	t, source := reflect.TypeOf(*from), (*interfaceWords)(unsafe.Pointer(from))
	switch {
	case t == nil:
	case isPointerFree(t):
		size := int(t.Size()/8 + 1)
		if len(f.words)+size > cap(f.words) {
			f.words = make([]uint64, 0, 2*(cap(f.words)+size))
		}
		f.words = f.words[:len(f.words)+size]
		data := unsafe.Pointer(&f.words[len(f.words)-size])
		copyBytes(data, source.data, t.Size())
		*(*interfaceWords)(unsafe.Pointer(to)) = interfaceWords{source.kind, data}
	case !goroutine.KnowsStacks():
		*to = unread{}
	default:
		c := capturer{f, maxCaptured}
		c.boxed(t, (*interfaceWords)(unsafe.Pointer(to)), source)
		if c.left < 0 {
			*to = unread{}
		}
	}
}

// boxed copies an interface that holds a t.
func (c *capturer) boxed(t reflect.Type, to, from *interfaceWords) {
	to.kind = from.kind
	switch {
	case goroutine.Depth(from.data) == 0:
		to.data = from.data
	case direct(t):
		c.value(t, unsafe.Pointer(&to.data), unsafe.Pointer(&from.data))
	default:
		to.data = reflect.New(t).UnsafePointer()
		c.value(t, to.data, from.data)
	}
}

// elided stands for a function, or for memory of no known type, that lies on the stack.
var elided = func() { panic("ddgen: the debugger cannot copy a function from a goroutine's stack") }

// value copies a t, and what it refers to on the stack. It stops once c.left is negative.
//
//go:nocheckptr
func (c *capturer) value(t reflect.Type, to, from unsafe.Pointer) {
	c.left -= int(t.Size())
	if c.left < 0 {
		return
	}
	switch kind := t.Kind(); {
	case isPointerFree(t):
		copyBytes(to, from, t.Size())
	case kind == reflect.Struct:
		for i := range t.NumField() {
			field := t.Field(i)
			c.left += int(field.Type.Size())
			c.value(field.Type, unsafe.Add(to, field.Offset), unsafe.Add(from, field.Offset))
		}
	case kind == reflect.Array:
		c.left += int(t.Size())
		c.elements(t.Elem(), t.Len(), to, from)
	case kind == reflect.Interface:
		if v := reflect.NewAt(t, from).Elem(); !v.IsNil() {
			c.boxed(v.Elem().Type(), (*interfaceWords)(to), (*interfaceWords)(from))
		}
	case goroutine.Depth(*(*unsafe.Pointer)(from)) == 0: // each kind that is left has its pointer first
		*(*unsafe.Pointer)(to) = *(*unsafe.Pointer)(from)
		if t.Size() > word {
			copyBytes(unsafe.Add(to, word), unsafe.Add(from, word), t.Size()-word)
		}
	case kind == reflect.String:
		*(*string)(to) = strings.Clone(*(*string)(from))
	case kind == reflect.Pointer:
		*(*unsafe.Pointer)(to) = c.referent(t.Elem(), 1, *(*unsafe.Pointer)(from))
	case kind == reflect.Slice:
		source := (*sliceWords)(from)
		*(*sliceWords)(to) = sliceWords{c.referent(t.Elem(), source.length, source.data), source.length, source.length}
	case kind == reflect.Map:
		c.entries(t, to, from)
	default:
		*(*func())(to) = elided
	}
}

func (c *capturer) elements(t reflect.Type, count int, to, from unsafe.Pointer) {
	if size := t.Size() * uintptr(count); isPointerFree(t) {
		c.left -= int(size)
		copyBytes(to, from, size)
		return
	}
	for i := range uintptr(count) {
		c.value(t, unsafe.Add(to, i*t.Size()), unsafe.Add(from, i*t.Size()))
	}
}

// referent returns a copy of count values at from. Two references to one thing get one copy.
func (c *capturer) referent(t reflect.Type, count int, from unsafe.Pointer) unsafe.Pointer {
	depth, size := goroutine.Depth(from), t.Size()*uintptr(count)
	for _, earlier := range c.frame.copies {
		if earlier.depth == depth && earlier.kind == t && earlier.size == size {
			return earlier.start
		}
	}
	if int(size) > c.left {
		c.left = -1
		return nil
	}
	var to unsafe.Pointer
	if count == 1 {
		to = reflect.New(t).UnsafePointer()
	} else {
		to = reflect.MakeSlice(reflect.SliceOf(t), count, count).UnsafePointer()
	}
	if size > 0 {
		c.frame.copies = append(c.frame.copies, copied{start: to, kind: t, size: size, depth: depth})
		c.elements(t, count, to, from)
	}
	return to
}

// entries copies a map. What a map holds never points to a stack.
func (c *capturer) entries(t reflect.Type, to, from unsafe.Pointer) {
	const entryCost = 64
	source := reflect.NewAt(t, from).Elem()
	c.left -= source.Len() * (entryCost + int(t.Key().Size()+t.Elem().Size()))
	if c.left < 0 {
		return
	}
	clone := reflect.MakeMapWithSize(t, source.Len())
	var onStack reflect.MapIter
	iterator := memory.Hidden(&onStack) // it will point to the map, so it must not escape
	for iterator.Reset(source); iterator.Next(); {
		clone.SetMapIndex(iterator.Key(), iterator.Value())
	}
	*(*unsafe.Pointer)(to) = clone.UnsafePointer()
	c.frame.copies = append(c.frame.copies, copied{start: clone.UnsafePointer(), kind: t, depth: goroutine.Depth(*(*unsafe.Pointer)(from))})
}

// copyAt returns the copy that p points into, or nil if p is the program's own.
func (f *Frame) copyAt(p unsafe.Pointer) *copied {
	if f == nil {
		return nil
	}
	for i := range f.copies {
		if c := &f.copies[i]; uintptr(p)-uintptr(c.start) < max(c.size, 1) {
			return c
		}
	}
	return nil
}
