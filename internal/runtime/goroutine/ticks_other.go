//go:build !amd64 || purego

package goroutine

const hasTicks = false

func ticks() uint64 { return 0 }
