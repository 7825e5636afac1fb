package channel

import "unsafe"

// The record's lock keeps all others from a confined channel, so its buffer can be worked without Go's own lock.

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

// knowsHeader reports whether this release of Go lays channels out that way. If not, none is confined.
var knowsHeader = func() bool {
	c := make(chan [3]uint16, 7)
	for i := range uint16(5) {
		c <- [3]uint16{2: i}
	}
	<-c
	<-c
	h := (*header)(Address(c))
	return h.count == 3 && h.capacity == 7 && h.elementSize == 6 && h.sendAt == 5 && h.receiveAt == 2 && (*[7][3]uint16)(h.buffer)[4][2] == 4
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
