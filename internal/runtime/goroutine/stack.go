package goroutine

import "unsafe"

// Go's structure for a goroutine begins with the bounds of its stack, as package runtime/cgo requires.
// A stack may move, but what lies on it keeps its depth: its distance from the upper bound.

// KnowsStacks reports whether [Depth] and [AtDepth] work on this architecture.
func KnowsStacks() bool { return getg() != nil }

// Stack returns the bounds of the calling goroutine's stack, which Go's structure
// for it begins with. They are zero on a platform where that is not to be had.
//
//go:norace
//go:nosplit
//go:nocheckptr
func Stack() (low, high uintptr) {
	structure := getg()
	if structure == nil {
		return 0, 0
	}
	bounds := (*[2]uintptr)(structure)
	return bounds[0], bounds[1]
}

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
