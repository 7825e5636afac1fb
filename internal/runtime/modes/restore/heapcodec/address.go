package heapcodec

import (
	"reflect"
	"runtime"
	"runtime/debug"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
)

// A loop's state may lie on its goroutine's stack. A stack moves as a whole, so
// between two heads such memory is known by its distance from the stack's top.

// A stack is where the calling goroutine's is for now.
type stack struct{ low, high uintptr }

func currentStack() stack {
	low, high := goroutine.Stack()
	return stack{low, high}
}

// A place is an address that survives the moving of the stack.
type place uint64

const onStack place = 1 << 63

func (s stack) holds(p unsafe.Pointer) bool { return s.low <= uintptr(p) && uintptr(p) < s.high }

func (s stack) placeOf(p unsafe.Pointer) place {
	if s.holds(p) {
		return onStack | place(1<<40-uint64(s.high-uintptr(p)))
	}
	return place(uintptr(p))
}

func (s stack) pointerTo(at place) unsafe.Pointer {
	address := s.high - uintptr(1<<40-uint64(at&^onStack))
	return load(unsafe.Pointer(&address))
}

var pins struct {
	race.Mutex
	count, percent int
}

// Pin keeps the calling goroutine's stack from moving until [Unpin]: it grows it
// beforehand, and stops the collector, which would shrink it.
//
//go:norace
func Pin() {
	pins.Lock()
	pins.count++
	if pins.count == 1 {
		pins.percent = debug.SetGCPercent(-1)
	}
	pins.Unlock()
	runtime.Gosched() // a shrinking that the last collection left due happens here
	grow()
}

// Unpin ends a [Pin].
//
//go:norace
func Unpin() {
	pins.Lock()
	defer pins.Unlock()
	pins.count--
	if pins.count == 0 {
		debug.SetGCPercent(pins.percent)
	}
}

//go:noinline
func grow() {
	var room [96 << 10]byte
	use(&room)
}

//go:noinline
func use(*[96 << 10]byte) {}

// landmark is in the executable, which is loaded in one piece, and far from the heap on a 64-bit machine.
var landmark byte

// reach is how far from the landmark the executable may extend.
const reach = 1 << 29

// distance returns how far into the executable p is from the landmark, if it is in it.
func distance(p unsafe.Pointer) (zigzag uint64, static bool) {
	d := int64(uintptr(p) - uintptr(unsafe.Pointer(&landmark)))
	return uint64(d<<1 ^ d>>63), -reach < d && d < reach && unsafe.Sizeof(p) == 8
}

// staticAt is the inverse of distance.
func staticAt(zigzag uint64) unsafe.Pointer {
	address := uintptr(unsafe.Pointer(&landmark)) + uintptr(int64(zigzag>>1)^-int64(zigzag&1))
	return load(unsafe.Pointer(&address))
}

func addressOfType(t reflect.Type) unsafe.Pointer { return reflect.ValueOf(t).UnsafePointer() }

// typeAt is the inverse of addressOfType.
func typeAt(p unsafe.Pointer) reflect.Type {
	var box any
	(*[2]unsafe.Pointer)(unsafe.Pointer(&box))[0] = p
	return reflect.TypeOf(box)
}

// stampOf goes with the place of a type, so that no other place is taken for one. It
// reads the size and the hash with which Go's structure for a type begins.
//
//go:nocheckptr
func stampOf(where uint64) uint32 {
	p := staticAt(where)
	size, hash := *(*uintptr)(p), *(*uint32)(unsafe.Add(p, 2*unsafe.Sizeof(p)))
	return uint32(wire.Mix(wire.Mix(wire.Mix(1, where), uint64(size)), uint64(hash)) >> 32)
}
