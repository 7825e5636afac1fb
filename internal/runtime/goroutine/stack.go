package goroutine

import "unsafe"

// Go's structure for a goroutine begins with the bounds of its stack, as package runtime/cgo requires.
// A stack may move, but what lies on it keeps its depth: its distance from the upper bound.
// It moves only at a call or while its goroutine is stopped at one, so none may come between reading the
// bounds and using them. A depth means something only on its own goroutine, and while its frame lives.

// KnowsStacks reports whether [Depth] and [AtDepth] work on this architecture.
func KnowsStacks() bool { return getg() != nil }

// Stack returns the bounds of the calling goroutine's stack, or zeros unless [KnowsStacks].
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

// Depth returns the depth of p on the caller's stack, or 0 if p points elsewhere. [KnowsStacks] must hold.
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
