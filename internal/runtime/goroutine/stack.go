package goroutine

import "unsafe"

// Go's structure for a goroutine begins with the bounds of its stack, as package runtime/cgo requires.
// A stack may move, but what lies on it keeps its depth: its distance from the upper bound.

// KnowsStacks reports whether [Depth] and [AtDepth] work on this architecture.
func KnowsStacks() bool { return getg() != nil }

// Depth returns the depth of p on the caller's stack, or 0 if p points elsewhere.
//
//go:norace
//go:nocheckptr
func Depth(p unsafe.Pointer) uintptr {
	bounds := (*[2]uintptr)(getg())
	if address := uintptr(p); bounds[0] <= address && address < bounds[1] { // no call here can move the stack
		return bounds[1] - address
	}
	return 0
}

// AtDepth is the inverse of [Depth].
//
//go:norace
//go:nocheckptr
func AtDepth(depth uintptr) unsafe.Pointer {
	address := (*[2]uintptr)(getg())[1] - depth
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}
