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

// A stack is the bounds that the calling goroutine's has for now.
type stack struct{ low, high uintptr }

func currentStack() stack {
	low, high := goroutine.Stack()
	return stack{low, high}
}

// An address names memory in a way that survives the moving of the stack, on which a loop's state may lie.
// Go copies a stack as a whole, so the distance from its top stays. Such an address is stackTop less that distance, and any other is the plain one.
type address uint64

const (
	onStack  address = 1 << 63
	stackTop         = onStack | 1<<40
)

func (s stack) contains(p unsafe.Pointer) bool { return s.low <= uintptr(p) && uintptr(p) < s.high }

func (s stack) addressOf(p unsafe.Pointer) address {
	if s.contains(p) {
		return stackTop - address(s.high-uintptr(p))
	}
	return address(uintptr(p))
}

// pointerTo is the inverse of addressOf for an address on the stack. The stack must be pinned.
func (s stack) pointerTo(at address) unsafe.Pointer {
	return toPointer(s.high - uintptr(stackTop-at))
}

// toPointer converts a number that is the address of memory which neither moves nor is collected.
// It goes through memory, since vet and the checkptr mode reject a plain conversion.
func toPointer(number uintptr) unsafe.Pointer { return load(unsafe.Pointer(&number)) }

// pins counts the goroutines that are pinned. While there are any, the collector is off and percent is its setting from before.
var pins struct {
	race.Mutex
	count, percent int
}

// Pin keeps the calling goroutine's stack from moving until [Unpin]: it grows it
// beforehand, and stops the collector, which would shrink it. Should a walk outgrow it
// all the same, the codec finds that the bounds have changed and discards the result.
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

// anchor is in the executable, which is loaded in one piece, and far from the heap on a 64-bit machine.
var anchor byte

// maxStaticDistance is how far from the anchor the executable may extend.
const maxStaticDistance = 1 << 29

// staticOffset returns how far into the executable p is from the anchor, if it is in it.
func staticOffset(p unsafe.Pointer) (zigzag uint64, static bool) {
	d := int64(uintptr(p) - uintptr(unsafe.Pointer(&anchor)))
	return uint64(d<<1 ^ d>>63), -maxStaticDistance < d && d < maxStaticDistance && unsafe.Sizeof(p) == 8
}

// staticAt is the inverse of staticOffset.
func staticAt(zigzag uint64) unsafe.Pointer {
	return toPointer(uintptr(unsafe.Pointer(&anchor)) + uintptr(int64(zigzag>>1)^-int64(zigzag&1)))
}

func addressOfType(t reflect.Type) unsafe.Pointer { return reflect.ValueOf(t).UnsafePointer() }

// typeAt is the inverse of addressOfType. It makes p the first word of an interface, which is all that reflect.TypeOf reads.
func typeAt(p unsafe.Pointer) reflect.Type {
	var box any
	(*[2]unsafe.Pointer)(unsafe.Pointer(&box))[0] = p
	return reflect.TypeOf(box)
}

// typeChecksum goes with the offset of a type, so that no other static data is taken for one. It
// reads the size and the hash with which Go's structure for a type begins.
//
//go:nocheckptr
func typeChecksum(where uint64) uint32 {
	p := staticAt(where)
	size, hash := *(*uintptr)(p), *(*uint32)(unsafe.Add(p, 2*unsafe.Sizeof(p)))
	return uint32(wire.Mix(wire.Mix(wire.Mix(1, where), uint64(size)), uint64(hash)) >> 32)
}
