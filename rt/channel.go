package rt

import (
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
)

// Made takes and returns the result of a make of a channel.
func Made[C any](s Site, c C) C {
	channel.Made(s, channel.Address(c), false)
	return c
}

// MadeConfined is [Made] for a channel on which every send, receive and close is certain to go through this package.
func MadeConfined[C any](s Site, c C) C {
	channel.Made(s, channel.Address(c), true)
	return c
}

// Close is close(c). Without a frame of its own, the race detector would not name its caller.
//
//go:noinline
func Close[C any](s Site, c C) { channel.Close(s, channel.Address(c)) }

// Send is c <- v.
func Send[T any](s Site, c chan<- T, v T) {
	channel.Escape(v)
	channel.Do(s, channel.Address(c), channel.ElementOf[T](), unsafe.Pointer(&v), true)
}

// Recv is <-c.
func Recv[T any](s Site, c <-chan T) (v T) {
	channel.Do(s, channel.Address(c), channel.ElementOf[T](), unsafe.Pointer(&v), false)
	return v
}

// RecvOK is v, ok := <-c.
func RecvOK[T any](s Site, c <-chan T) (v T, ok bool) {
	ok = channel.Do(s, channel.Address(c), channel.ElementOf[T](), unsafe.Pointer(&v), false)
	return v, ok
}

// Range returns c and a zero element, from which a loop can declare its variable.
func Range[T any](c <-chan T) (_ <-chan T, zero T) { return c, zero }

// A sender fixes the element type before it is given a value, which then need only be assignable to it.
type sender[T any] struct {
	site    Site
	channel chan<- T
}

// To returns the sender for c.
func To[T any](s Site, c chan<- T) sender[T] { return sender[T]{s, c} }

// Send is the function [Send].
func (s sender[T]) Send(v T) { Send(s.site, s.channel, v) }

// Sending is the function [Sending].
func (s sender[T]) Sending(v T) sendCase[T] { return Sending(s.site, s.channel, v) }
