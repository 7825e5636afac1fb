package goroutine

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
