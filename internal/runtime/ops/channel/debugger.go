package channel

import (
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
)

// This file has what a debugger sees of channels, and the changes that it makes to them.
//
// Go has no way to look into a channel without receiving from it, so the debugger reads Go's own structure.
// That is done without Go's lock. So either no goroutine may be running, or the record is locked, which keeps
// instrumented code out, and a message is copied only if no other code has been seen to use the channel.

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

// Sends reports whether c is a send.
func (c *Case) Sends() bool { return c.send }

// Message returns a copy of what c sends or has received. It is invalid if there is none.
//
//go:norace
func (c *Case) Message() reflect.Value {
	if c.channel == nil || !c.send && !c.open {
		return reflect.Value{}
	}
	return copyOf(c.element, c.value)
}

//go:norace
func copyOf(element Element, value unsafe.Pointer) reflect.Value {
	duplicate := element.allocate()
	element.move(duplicate, value)
	return reflect.NewAt(element.kind(), duplicate).Elem()
}

// Look reports whether c could be done at once, and returns the message that a receive would get.
//
//go:norace
func (c *Case) Look() (message reflect.Value, ready bool) {
	if c.record == nil || !Readable() {
		return message, false
	}
	c.record.Lock()
	defer c.record.Unlock()
	s, h := &c.record.State, (*header)(c.channel)
	switch {
	case c.send:
		return message, h.closed != 0 || h.count < h.capacity || s.receivers.first != nil
	case h.count > 0 && !s.shared:
		return copyOf(c.element, h.slot(0)), true
	case h.count == 0 && s.senders.first != nil:
		return copyOf(c.element, s.senders.first.cell.value), true
	}
	return message, h.count == 0 && h.closed != 0
}

// Transfer has the caller send the variable value on a channel, or receive into it. It reports whether that was done.
func Transfer(at site.Text, channel unsafe.Pointer, value reflect.Value, send, blocks bool) bool {
	element := Element(reflected{reflect.ChanOf(reflect.BothDir, value.Type())})
	Escape(element) // a wait keeps it in a cell, which perform hides from the compiler
	c := &Case{at: at, channel: channel, element: element, value: value.Addr().UnsafePointer(), ok: new(bool), send: send}
	return perform(at, []*Case{c}, nil, blocks) != None
}

// Requeue takes the first goroutine that waits to send on a channel, or to receive,
// out through its debugger alternative. It then joins its queues again, at their ends.
// Requeue reports false instead if that goroutine is wanted, or cannot be reached.
//
//go:norace
func Requeue(o *object.Object, senders bool, wanted *goroutine.G) bool {
	r := recordFor(o)
	r.Lock()
	defer r.Unlock()
	w := r.State.receivers.first
	if senders {
		w = r.State.senders.first
	}
	if w == nil || w.parking.g == wanted || w.parking.g.Bubble != 0 || !w.parking.seize() {
		return false
	}
	w.serve(false)
	return true
}
