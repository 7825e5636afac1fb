package recorder

import "syscall"

// prefault makes a new segment's pages writable in one call rather than a fault each.
func prefault(memory []byte) {
	const populateWrite = 23 // MADV_POPULATE_WRITE; older kernels refuse it, to no harm
	_ = syscall.Madvise(memory, populateWrite)
}
