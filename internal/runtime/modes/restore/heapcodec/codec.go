// Package heapcodec captures all that a loop can reach, and restores it in another process of the same program.
//
// Both processes reach the loop's first round by executing the same code. There each takes an
// [Image], which numbers the memory that the loop reaches. A [Capture] then holds the variables that the
// loop assigns, the numbered cells that have changed, and what has been allocated since. Restoring
// writes the cells in place, so whoever else points to them still does.
//
// Types, functions and the program's static data are named by their place in the executable.
//
// The package reads and writes the program's memory through unsafe pointers. That is sound on these terms:
//
//   - No other goroutine changes that memory meanwhile. The caller sees to it, with package quiesce.
//   - A method that takes a [layout] and a pointer p requires p to point to a value of that layout's type.
//   - Only bytes that hold no pointer are copied as bytes. Pointers are stored as pointers, and new memory comes
//     from package reflect with its true type, so the collector sees every reference.
//   - The heap does not move, but a stack does, and Go adjusts only the pointers into it that lie on it. So pointers into
//     the stack are kept in the heap only between [Pin] and [Unpin]; for longer, an [address] stands for them.
package heapcodec

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/ddgen/ddgen/replay/checkpoint"
)

// Limits of one capture.
const (
	maxState   = 256 << 20 // bytes
	MaxMessage = 1 << 20
	maxDepth   = 48 // of values within each other, with no pointer between
)

// Channels names channels as the recording does.
type Channels interface {
	// Number returns 0 for a channel that cannot be found again by a number.
	Number(channel unsafe.Pointer) uint64
	// Channel returns the channel with a number, and makes one of type t if there is none yet.
	Channel(number uint64, t reflect.Type, capacity int) unsafe.Pointer
}

// A Codec serves one goroutine at a time.
type Codec struct {
	Channels Channels
	layouts  map[reflect.Type]*layout
}

// An Extent is a stretch of the heap or of static data.
type Extent struct {
	Start unsafe.Pointer
	Size  uintptr
}

// A Capture is a state or a message.
type Capture struct {
	Data []byte
	// Problem says what Data leaves out, so that it can be compared but not restored.
	Problem string
	// Partial says that it may also refer to memory which Changed and Fresh leave out.
	Partial bool
	// Callees are the functions in it, and the types that stand behind its interfaces.
	Callees []Callee
	// Changed are the cells that differ from the image, and Fresh the memory that is not in it.
	Changed, Fresh []Extent
	// Static says that it points to a variable of some package, which was not followed.
	Static bool

	cells []int // that have changed, on the stack too
}

// Capture encodes a loop's state. values are as the loop's head passes them.
// The stack must be [Pin]ned, and nothing may change the state meanwhile.
func (c *Codec) Capture(image *Image, values []any) Capture {
	e := c.newEncoder(image, maxState)
	e.result.Problem, e.result.Callees = image.Problem, slices.Clip(image.callees)
	e.guard(func() {
		assigned, box := values[:len(image.loop.Assigned)], c.layoutOf(reflect.TypeFor[any]())
		for i := range assigned {
			e.origin = image.loop.Assigned[i]
			e.scan(box, unsafe.Pointer(&assigned[i]), 0)
			e.scanPending()
		}
		for i := range image.cells {
			cell := &image.cells[i]
			e.origin = cell.origin
			e.scanRegion(cell.on(e.stack))
			e.scanPending()
		}
		e.mergeFresh()
		e.number(image.sum)
		for i := range assigned {
			e.value(box, unsafe.Pointer(&assigned[i]), 0)
		}
		e.changedCells()
		e.freshObjects()
	})
	return e.result
}

// Restore writes a capture's cells in place, and returns the values for the assigned variables.
// values are their present ones, or nil if the image has just been taken.
// The stack must stay [Pin]ned until the results are in their variables.
func (c *Codec) Restore(image *Image, data []byte, values []any) (assigned []any, err error) {
	var stale []int
	if values != nil {
		stale = c.Capture(image, values).cells
	}
	d := c.newDecoder(image, data)
	if d.Number() != image.sum {
		return nil, errOtherImage
	}
	assigned = make([]any, len(image.loop.Assigned))
	return assigned, d.guard(func() {
		for _, i := range stale {
			earlier := c.newDecoder(image, image.cells[i].baseline)
			earlier.region(image.cells[i].on(d.stack))
		}
		for i := range assigned {
			d.value(c.layoutOf(reflect.TypeFor[any]()), unsafe.Pointer(&assigned[i]), 0)
		}
		for i := d.Number(); i != 0; i = d.Number() {
			d.region(image.cells[i-1].on(d.stack))
		}
		d.freshObjects()
	})
}

// Message encodes the value of type t at p, which must not point to the stack.
// mayReadMap, if not nil, is asked before each map is read: another goroutine's write meanwhile would end the process.
func (c *Codec) Message(t reflect.Type, p unsafe.Pointer, mayReadMap func() bool) Capture {
	e, s := c.newEncoder(&noImage, MaxMessage), c.layoutOf(t)
	e.mayReadMap = mayReadMap
	if !s.follows {
		e.value(s, p, 0)
		return e.result
	}
	e.guard(func() {
		e.origin = "a message"
		e.scan(s, p, 0)
		e.scanPending()
		e.mergeFresh()
		e.value(s, p, 0)
		e.freshObjects()
	})
	return e.result
}

// Deliver stores at p a copy of what [Codec.Message] encoded.
func (c *Codec) Deliver(data []byte, t reflect.Type, p unsafe.Pointer) error {
	d := c.newDecoder(&noImage, data)
	return d.guard(func() {
		d.value(c.layoutOf(t), p, 0)
		d.freshObjects()
	})
}

// IsFlat reports whether no value of type t refers to anything but channels.
func (c *Codec) IsFlat(t reflect.Type) bool { return !c.layoutOf(t).follows }

var noImage = Image{loop: &checkpoint.Loop{}}

// The first number in the encoding of a pointer, a slice, a map, a channel or a function.
const (
	refNil     = iota
	refEmpty   // to something of no size
	refCell    // into the image: a cell and an offset
	refStatic  // a distance within the executable
	refFresh   // to what is not in the image: its number, its type and length if that number is new, and an offset
	refChannel // a number and a capacity
	refLost    // see Capture.Problem
)
