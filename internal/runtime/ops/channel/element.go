package channel

import (
	"reflect"
	"unsafe"
)

// An Element does what depends on a channel's element type. Values are passed by address.
// Nothing checks those addresses: each must be of a value, or a channel, of the type that the Element was made for.
type Element interface {
	// trySend and tryReceive never block.
	trySend(channel, value unsafe.Pointer) bool
	tryReceive(channel, value unsafe.Pointer) (ready, open bool)
	// park is the [Park] of a select that has only the case c.
	park(c *Case, debugger Debugger) int
	move(to, from unsafe.Pointer)
	// extract is a move that clears from.
	extract(to, from unsafe.Pointer)
	clear(value unsafe.Pointer)
	allocate() unsafe.Pointer
	kind() reflect.Type
}

// ElementOf returns the Element for channels of T.
func ElementOf[T any]() Element { return (*typed[T])(nil) }

// Address returns the address of c, which must be a channel of any type. It is nil for a nil channel.
func Address[C any](c C) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&c)) }

// same is a quick a == b, which may say no for two equal Elements that come of reflection.
//
//go:norace
func same(a, b Element) bool {
	return *(*[2]unsafe.Pointer)(unsafe.Pointer(&a)) == *(*[2]unsafe.Pointer)(unsafe.Pointer(&b))
}

type typed[T any] struct{}

//go:norace
func (*typed[T]) trySend(channel, value unsafe.Pointer) bool {
	select {
	case *(*chan T)(unsafe.Pointer(&channel)) <- *(*T)(value):
		return true
	default:
		return false
	}
}

//go:norace
func (*typed[T]) tryReceive(channel, value unsafe.Pointer) (ready, open bool) {
	select {
	case received, open := <-*(*chan T)(unsafe.Pointer(&channel)):
		*(*T)(value) = received
		return true, open
	default:
		return false, false
	}
}

//go:norace
func (*typed[T]) park(c *Case, debugger Debugger) int {
	channel, value := Armed[T](c), (*T)(c.value)
	if c.send {
		select {
		case channel <- *value:
		case debugger <- struct{}{}:
			return None
		}
	} else {
		select {
		case *value, c.open = <-channel:
		case debugger <- struct{}{}:
			return None
		}
	}
	return int(c.index)
}

//go:norace
func (*typed[T]) move(to, from unsafe.Pointer) { *(*T)(to) = *(*T)(from) }

//go:norace
func (*typed[T]) extract(to, from unsafe.Pointer) {
	var zero T
	*(*T)(to) = *(*T)(from)
	*(*T)(from) = zero
}

//go:norace
func (*typed[T]) clear(value unsafe.Pointer) {
	var zero T
	*(*T)(value) = zero
}

func (*typed[T]) allocate() unsafe.Pointer { return unsafe.Pointer(new(T)) }
func (*typed[T]) kind() reflect.Type       { return reflect.TypeFor[T]() }

type outcome uint8

const (
	notReady outcome = iota
	completed
	sendOnClosed
)

// trySend turns the panic of a closed channel into an outcome, so that locks can be released first.
//
//go:norace
func trySend(element Element, channel, value unsafe.Pointer) (result outcome) {
	result = sendOnClosed
	defer recoverIfClosed(&result)
	if element.trySend(channel, value) {
		return completed
	}
	return notReady
}

//go:norace
func recoverIfClosed(result *outcome) {
	if *result == sendOnClosed {
		_ = recover()
	}
}
