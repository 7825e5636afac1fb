//go:build (amd64 || arm64) && !purego

package callers

import "unsafe"

// Go keeps frame pointers on these architectures: each points to a word that holds its caller's, and the return address
// follows that. A stack may move at any call, so a walk keeps a frame's depth, its distance from the stack's upper
// bound, and reads that bound again for each step with no call in between. A pointer that does not lead up the
// goroutine's own stack ends the walk, as at its first function and at a call from C.

// expandsInlining says that a [Stack] yields one address for a function and all that was inlined in it.
const expandsInlining = true

// A Stack walks the calling goroutine's stack outwards. The zero Stack is ready.
// It begins at the call of the function that first calls [Stack.Next], and is good only until that returns.
type Stack struct {
	bounds *[2]uintptr // Go's structure for the goroutine begins with them
	depth  uintptr     // of the next frame, or 0 at the end
}

// outerFrame returns the goroutine's structure, and the depth of the frame of its caller's caller.
func outerFrame() (bounds *[2]uintptr, depth uintptr)

// Depth returns how much of the goroutine's stack lies above the calling function, or 0 where that is not known.
//
//go:norace
//go:noinline
func Depth() uintptr {
	_, depth := outerFrame()
	return depth
}

// Next returns the frames at the next return address, innermost first, or nil at the end. There may be none at an address.
//
//go:norace
//go:noinline
func (s *Stack) Next() *[]*Frame {
	if s.bounds == nil {
		s.bounds, s.depth = outerFrame()
	}
	if address := s.advance(); address != 0 {
		return framesAt(address)
	}
	return nil
}

// NextAddress is [Stack.Next] for a caller that looks the address up itself. It returns 0 at the end.
//
//go:norace
//go:noinline
func (s *Stack) NextAddress() uintptr {
	if s.bounds == nil {
		s.bounds, s.depth = outerFrame()
	}
	return s.advance()
}

//go:norace
//go:nocheckptr
func (s *Stack) advance() uintptr {
	if s.depth == 0 {
		return 0
	}
	high := s.bounds[1]
	address := high - s.depth
	frame := *(**[2]uintptr)(unsafe.Pointer(&address))
	s.depth = 0
	if address < frame[0] && frame[0] <= high-unsafe.Sizeof(*frame) {
		s.depth = high - frame[0]
	}
	return frame[1]
}
