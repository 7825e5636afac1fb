//go:build !purego

package goroutine

const hasTicks = true

// ticks reads the processor's time-stamp counter.
func ticks() uint64
