//go:build !(amd64 || arm64) || purego

package callers

import "runtime"

// expandsInlining is false, since [runtime.Callers] gives each inlined function an address of its own.
const expandsInlining = false

// A Stack walks the calling goroutine's stack outwards. The zero Stack is ready.
// It begins at the call of the function that first calls [Stack.Next], and is good only until that returns.
type Stack struct {
	batch      [32]uintptr
	done, left int // of all the addresses, and of the batch's
	size       int
}

// Depth returns 0, since how much of the stack is in use is not known here.
func Depth() uintptr { return 0 }

// Next returns the frames at the next return address, innermost first, or nil at the end. There may be none at an address.
//
//go:norace
//go:noinline
func (s *Stack) Next() *[]*Frame {
	if address := s.advance(); address != 0 {
		return framesAt(address)
	}
	return nil
}

// NextAddress is [Stack.Next] for a caller that looks the address up itself. It returns 0 at the end.
//
//go:norace
//go:noinline
func (s *Stack) NextAddress() uintptr { return s.advance() }

//go:norace
//go:noinline
func (s *Stack) advance() uintptr {
	if s.left == 0 {
		s.size = runtime.Callers(4+s.done, s.batch[:])
		s.left = s.size
	}
	if s.left == 0 {
		return 0
	}
	address := s.batch[s.size-s.left]
	s.done, s.left = s.done+1, s.left-1
	return address
}
