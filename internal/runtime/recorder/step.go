package recorder

import (
	"unsafe"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file writes the commonest records straight from their fields. The bytes are
// those that [Stream.Write] would give, and each method requires [Stream.Continues].
//
// They store without checks of bounds. That is safe because Continues has found maxStep bytes free in the
// chunk, which nobody else writes or takes away, and no record written here is longer.

// maxStep is the most that one of these records takes: its tag, mask, flags and a wait's kind and size, and seven numbers.
const maxStep = 5 + 5 + 6*10

// Continues reports whether the stream's span has that goroutine and context, and its chunk has room.
//
//go:norace
func (s *Stream) Continues(goroutine, color, era, epoch uint64) bool {
	return (s.span.goroutine^goroutine)|(s.span.color^color)|(s.span.era^era)|(s.epoch^epoch) == 0 && len(s.chunk)-s.used >= maxStep
}

// WriteStep writes the latest event of o. cause is the order of an earlier one, or 0, and time may be 0.
//
//go:norace
//go:nocheckptr
func (s *Stream) WriteStep(o *object.Object, kind trace.Kind, flags trace.Flags, site uint32, value int64, cause uint64, time int64) {
	start := unsafe.Add(unsafe.Pointer(unsafe.SliceData(s.chunk)), s.used)
	n := pokeUnsigned(start, pokeUnsigned(start, 2, uint64(site)), uint64(o.Clock-s.span.lamport))
	s.span.lamport = o.Clock
	mask := byte(wire.HasObject)
	if o.Number != s.span.object {
		mask, n = mask|wire.HasOtherObject, pokeUnsigned(start, n, zigzag(int64(o.Number-s.span.object)))
		s.span.object = o.Number
	}
	order := &s.span.orders[o.Number%wire.OrderSlots]
	n = pokeUnsigned(start, n, zigzag(int64(o.Order-*order)))
	*order = o.Order
	if cause != 0 {
		mask, n = mask|wire.HasCause, pokeUnsigned(start, n, o.Order-cause)
	}
	if value != 0 {
		mask, n = mask|wire.HasValue, pokeUnsigned(start, n, zigzag(value))
	}
	if flags != 0 {
		poke(start, n, byte(flags))
		mask, n = mask|wire.HasFlags, n+1
	}
	if time != 0 {
		mask, n = mask|wire.HasTime, pokeUnsigned(start, n, zigzag(time-s.span.time))
		s.span.time = time
	}
	s.used += n
	poke(start, 1, mask)
	publishTag((*byte)(start), byte(kind))
}

// WriteWait writes a Block that waits for one operation, at the operation's own site.
//
//go:norace
//go:nocheckptr
func (s *Stream) WriteWait(want trace.Want, lamport clock.Lamport, time int64) {
	start := unsafe.Add(unsafe.Pointer(unsafe.SliceData(s.chunk)), s.used)
	n := pokeUnsigned(start, pokeUnsigned(start, 2, uint64(want.Site)), uint64(lamport-s.span.lamport))
	n = pokeUnsigned(start, n, zigzag(time-s.span.time))
	s.span.lamport, s.span.time = lamport, time
	tag, mask := byte(wire.TagBlockAgain), byte(wire.HasTime)
	if want != s.span.want {
		end := pokeUnsigned(start, pokeUnsigned(start, n+2, uint64(want.Site)), want.Object)
		poke(start, n, byte(end-n-1))
		poke(start, n+1, byte(want.Kind))
		tag, mask, n = byte(trace.Block), mask|wire.HasPayload, end
		s.span.want, s.span.waitsSize = want, 0
	}
	s.used += n
	poke(start, 1, mask)
	publishTag((*byte)(start), tag)
}

// poke is a store with no check of bounds, which would be a third of the work. [Stream.Continues] has made sure of the room.
//
//go:norace
//go:nocheckptr
func poke(start unsafe.Pointer, n int, b byte) { *(*byte)(unsafe.Add(start, n)) = b }

//go:norace
func pokeUnsigned(start unsafe.Pointer, n int, value uint64) int {
	for ; value >= 0x80; value >>= 7 {
		poke(start, n, byte(value)|0x80)
		n++
	}
	poke(start, n, byte(value))
	return n + 1
}

func zigzag(value int64) uint64 { return uint64(value<<1 ^ value>>63) }
