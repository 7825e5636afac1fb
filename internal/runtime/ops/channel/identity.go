package channel

import (
	"unsafe"

	"github.com/ddgen/ddgen/logging/trace"
)

// MadeNumber is [Number] for the channels that a replay can find again by their numbers, and 0 for others.
//
//go:norace
func MadeNumber(channel unsafe.Pointer) uint64 {
	if r := records.Find(channel); r != nil && r.Made && r.Class != trace.ClassContext {
		return r.Number
	}
	return 0
}
