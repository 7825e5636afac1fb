package channel

import (
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
)

// This file has the changes that a debugger makes to channels.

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
