package channel

import (
	"reflect"
	"sync"
	"unsafe"
)

// Go has no way to look into a channel without receiving from it, so the debugger reads Go's own structure.

//go:norace
//go:nocheckptr
func (h *header) slot(i uint) unsafe.Pointer {
	return unsafe.Add(h.buffer, (h.receiveAt+i)%h.capacity*uint(h.elementSize))
}

// Readable reports whether this version of Go lays channels out as [Peek] expects.
var Readable = sync.OnceValue(func() bool {
	sample := make(chan int16, 5)
	for i := range int16(3) {
		sample <- i
	}
	<-sample
	close(sample)
	h, kind := (*header)(Address(sample)), reflect.ValueOf(reflect.TypeFor[int16]()).Pointer()
	return h.count == 2 && h.capacity == 5 && h.elementSize == 2 && h.closed == 1 && h.element == kind && h.receiveAt == 1 &&
		h.receivers[0] == nil && h.senders[0] == nil && *(*int16)(h.slot(1)) == 2
})

// A View is what a channel holds at one moment.
type View struct {
	Element          reflect.Type
	Length, Capacity int
	Closed           bool
	Awaited          bool // some goroutine is in a native operation on it
	Messages         []reflect.Value
}

// Peek looks at a channel that no goroutine is using, and copies up to limit of its first messages. [Readable] must hold.
//
//go:norace
func Peek(channel unsafe.Pointer, limit int) View {
	h := (*header)(channel)
	var sample any
	*(*uintptr)(unsafe.Pointer(&sample)) = h.element // an interface begins with its type, which the channel keeps alive
	view := View{
		Element: reflect.TypeOf(sample), Length: int(h.count), Capacity: int(h.capacity), Closed: h.closed != 0,
		Awaited: h.receivers[0] != nil || h.senders[0] != nil,
	}
	for i := range min(view.Length, limit) {
		message := reflect.New(view.Element)
		typedmemmove(reflect.ValueOf(view.Element).UnsafePointer(), message.UnsafePointer(), h.slot(uint(i)))
		view.Messages = append(view.Messages, message.Elem())
	}
	return view
}
