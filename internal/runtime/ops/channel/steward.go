package channel

import (
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
)

// runObserved is runControlled, and shows the operation to any [gate.SelectObserver].
//
//go:norace
func (op *operation) runObserved() int {
	if gate.Installed.SelectObserver == nil {
		return op.runControlled()
	}
	chosen := None
	defer op.complete(&chosen)
	gate.Installed.SelectObserver.Offering(op.g, op)
	chosen = op.runControlled()
	return chosen
}

//go:norace
func (op *operation) complete(chosen *int) {
	var done gate.Case
	if *chosen != None {
		done = op.cases[*chosen]
	}
	gate.Installed.SelectObserver.Completed(op.g, done)
}

// NumCase and Case implement [gate.Select].
func (op *operation) NumCase() int         { return len(op.cases) }
func (op *operation) Case(i int) gate.Case { return op.cases[i] }

// runPreferring does the case that the controller prefers, and goes back to the gate if that is not ready.
//
//go:norace
func (op *operation) runPreferring(decision gate.Decision, options []gate.Option) int {
	for ; decision.Preferred; decision = gate.Choose(op.g, op.at, options...) {
		c := op.cases[decision.Index]
		c.record.Lock()
		result := c.try(op.g)
		if result == sendOnClosed {
			c.panicOnClosed(op.g, []*record{c.record})
		}
		c.record.Unlock()
		if result == completed {
			return decision.Index
		}
	}
	return op.run()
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
	twin := element.allocate()
	element.move(twin, value)
	return reflect.NewAt(element.kind(), twin).Elem()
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
	c := &Case{at: at, channel: channel, element: reflected{reflect.ChanOf(reflect.BothDir, value.Type())}, value: value.Addr().UnsafePointer(), send: send}
	return perform(at, []*Case{c}, nil, blocks) != None
}

// Requeue takes the first goroutine that waits to send on a channel, or to receive,
// out through its debugger alternative. It then joins its queues again, at their ends.
// Requeue reports false instead if that goroutine is favorite, or cannot be reached.
//
//go:norace
func Requeue(o *object.Object, senders bool, favorite *goroutine.G) bool {
	r := (*record)(unsafe.Pointer(o)) // a record begins with its object
	r.Lock()
	defer r.Unlock()
	w := r.State.receivers.first
	if senders {
		w = r.State.senders.first
	}
	if w == nil || w.parking.g == favorite || w.parking.g.Bubble != 0 || !w.parking.seize() {
		return false
	}
	w.serve(false)
	return true
}

// ObjectOf returns a channel's object, or nil if it has none.
//
//go:norace
func ObjectOf(channel unsafe.Pointer) *object.Object {
	if r := records.Find(channel); r != nil {
		return &r.Object
	}
	return nil
}
