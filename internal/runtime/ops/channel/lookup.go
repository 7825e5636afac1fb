package channel

import (
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file answers questions about a channel from its record.

// ObjectOf returns a channel's object, or nil if it has none.
//
//go:norace
func ObjectOf(channel unsafe.Pointer) *object.Object {
	if r := records.Find(channel); r != nil {
		return &r.Object
	}
	return nil
}

// SourceOf returns what [Declare] was given for the channel, or nil.
//
//go:norace
func SourceOf(channel unsafe.Pointer) Source {
	if r := records.Find(channel); r != nil {
		return r.State.source
	}
	return nil
}

// Number returns the number of a channel's object, or 0 if it has none.
//
//go:norace
func Number(channel unsafe.Pointer) uint64 {
	if r := records.Find(channel); r != nil {
		return r.Number
	}
	return 0
}

// MadeNumber is [Number] for the channels that a replay can find again by their numbers, and 0 for others.
//
//go:norace
func MadeNumber(channel unsafe.Pointer) uint64 {
	if r := records.Find(channel); r != nil && r.Made && r.Class != trace.ClassContext {
		return r.Number
	}
	return 0
}
