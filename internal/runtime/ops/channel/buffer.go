package channel

import (
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/memory"
)

// The buffer of a confined channel is worked here, under the record's lock and without Go's own. That is safe because:
//
//   - Every send, receive and close on it takes the record's lock, and none of its waiters is armed. So Go's queues
//     of waiters are empty, and no native operation on it runs meanwhile. len and cap only read a word.
//   - put and take leave count and both ends as Go's own operations would, so the channel can be exposed at any time.
//   - Values are moved by typed assignments, so the collector sees them.
//
// It is never done under the race detector, which would miss the edges.

// A header is the start of Go's structure for a channel.
type header struct {
	count, capacity    uint
	buffer             unsafe.Pointer
	elementSize        uint16
	closed             uint32
	_                  unsafe.Pointer // its timer
	element            uintptr
	sendAt, receiveAt  uint
	receivers, senders [2]unsafe.Pointer
}

// Readable reports whether this release of Go lays channels out that way. If not, none is confined or can be looked into.
func Readable() bool { return knowsHeader }

var knowsHeader = func() bool {
	c := make(chan [3]uint16, 7)
	for i := range uint16(5) {
		c <- [3]uint16{2: i}
	}
	<-c
	<-c
	close(c)
	h := (*header)(Address(c))
	return h.count == 3 && h.capacity == 7 && h.elementSize == 6 && h.closed == 1 && h.sendAt == 5 && h.receiveAt == 2 &&
		h.element == uintptr(memory.DataWord(reflect.TypeFor[[3]uint16]())) && h.receivers[0] == nil && h.senders[0] == nil &&
		*(*[3]uint16)(h.slot(2)) == [3]uint16{2: 4}
}()

// put adds a value to a buffer that has room.
//
//go:norace
//go:nocheckptr
func (h *header) put(element Element, value unsafe.Pointer) {
	element.move(h.advance(&h.sendAt), value)
	h.count++
}

// take removes a value from a buffer that has one.
//
//go:norace
//go:nocheckptr
func (h *header) take(element Element, value unsafe.Pointer) {
	element.extract(value, h.advance(&h.receiveAt))
	h.count--
}

// advance returns the slot at one end of the buffer, and moves that end on.
//
//go:norace
func (h *header) advance(end *uint) unsafe.Pointer {
	slot := unsafe.Add(h.buffer, *end*uint(h.elementSize))
	*end++
	if *end == h.capacity {
		*end = 0
	}
	return slot
}

// slot returns the value that has i others before it.
//
//go:norace
//go:nocheckptr
func (h *header) slot(i uint) unsafe.Pointer {
	return unsafe.Add(h.buffer, (h.receiveAt+i)%h.capacity*uint(h.elementSize))
}
