package channel

import (
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/memory"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Case is a send or a receive that a goroutine is ready to do.
// It lives on that goroutine's stack, as does its value, and both are hidden from escape analysis.
// So no pointer to either may be stored in the heap or used by another goroutine: a peer works on the waiter's cell instead.
// channel and value must have the types that element was made for.
type Case struct {
	at      site.Text
	channel unsafe.Pointer
	element Element
	value   unsafe.Pointer
	ok      *bool // where a receive reports that the channel was open
	record  *record
	served  *parking // of the peer that must be woken once the records are unlocked; see serveLone
	site    uint32
	index   int32

	send, open, unarmed bool
}

// Describe sets the parts of c that do not depend on where its value is.
//
//go:norace
func (c *Case) Describe(at site.Text, channel unsafe.Pointer, element Element, send bool) {
	c.at, c.channel, c.element, c.send = at, channel, element, send
}

// Bind says where the value of c is, and for a receive where its second result goes.
//
//go:norace
func (c *Case) Bind(value unsafe.Pointer, ok *bool) {
	c.value = memory.Hide(value)
	if ok != nil {
		c.ok = memory.Hidden(ok)
	}
}

// Armed returns the channel of c for the native select: nil where the case must be left out of it.
func Armed[T any](c *Case) chan T {
	if c.unarmed {
		return nil
	}
	return *(*chan T)(unsafe.Pointer(&c.channel))
}

// Escape tells the compiler what a native send does: whatever v points to may outlive the sender's stack.
func Escape[T any](v T) {
	if never {
		*(*T)(nowhere) = v
	}
}

// never is always false, which the compiler cannot know.
var (
	never   bool
	nowhere unsafe.Pointer
)

//go:norace
func (c *Case) kind() trace.Kind {
	if c.send {
		return trace.Send
	}
	return trace.Recv
}
