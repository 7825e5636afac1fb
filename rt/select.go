package rt

import (
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
)

// A Choice is the index of one of a select's cases.
type Choice = int

// Interrupted is the Choice of the debugger alternative.
const Interrupted Choice = channel.None

// A Debugger is the channel on which the debugger alternative sends.
type Debugger = chan<- struct{}

// Select is a select with no default. If no case is ready it calls park, which
// must be a native select over the same cases and the debugger alternative.
func Select(s Site, park func(Debugger) Choice, cases ...*channel.Case) Choice {
	return channel.Select(s, cases, park)
}

// Poll is a select with a default, for which it returns -1.
func Poll(s Site, cases ...*channel.Case) Choice { return channel.Select(s, cases, nil) }

// A recvCase is a select's receive.
type recvCase[T any] struct {
	Value T
	OK    bool
	core  channel.Case
}

// Receiving returns the case <-c.
func Receiving[T any](s Site, c <-chan T) (r recvCase[T]) {
	r.describe(s, c)
	return r
}

func (r *recvCase[T]) describe(s Site, c <-chan T) {
	r.core.Describe(s, channel.Address(c), channel.ElementOf[T](), false)
}

// Case returns r as an argument for [Select] or [Poll].
func (r *recvCase[T]) Case() *channel.Case {
	r.core.Bind(unsafe.Pointer(&r.Value), &r.OK)
	return &r.core
}

// Chan returns the channel for the native select.
func (r *recvCase[T]) Chan() <-chan T { return channel.Armed[T](&r.core) }

// A sendCase is a select's send.
type sendCase[T any] struct {
	Value T
	core  channel.Case
}

// Sending returns the case c <- v.
func Sending[T any](s Site, c chan<- T, v T) (send sendCase[T]) {
	send.describe(s, c, v)
	return send
}

func (s *sendCase[T]) describe(at Site, c chan<- T, v T) {
	channel.Escape(v)
	s.Value = v
	s.core.Describe(at, channel.Address(c), channel.ElementOf[T](), true)
}

// Case returns s as an argument for [Select] or [Poll].
func (s *sendCase[T]) Case() *channel.Case {
	s.core.Bind(unsafe.Pointer(&s.Value), nil)
	return &s.core
}

// Chan returns the channel for the native select, which is nil while the case must be left out of it.
func (s *sendCase[T]) Chan() chan<- T { return channel.Armed[T](&s.core) }
