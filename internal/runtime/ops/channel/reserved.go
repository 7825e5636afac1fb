package channel

import (
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Reserved is the record of an unbuffered channel that may never be made, as a context's may not.
type Reserved struct{ record *record }

// Reserve declares a record that has no channel yet.
//
//go:norace
func Reserve(g *goroutine.G, declaration object.Declaration, source Source) Reserved {
	r := &record{State: state{source: source}}
	g.Declare(&r.Object, declaration)
	return Reserved{r}
}

// Object returns the record's object.
//
//go:norace
func (r Reserved) Object() *object.Object { return &r.record.Object }

// Attach makes r the channel's record, unless it has one. Calls for one r must not overlap.
//
//go:norace
func (r Reserved) Attach(channel unsafe.Pointer) {
	if !Known(channel) {
		records.Attach(channel, r.record, nil, object.Declaration{Class: trace.ClassChannel})
	}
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

// Capacity returns the size of the buffer of the channel whose object is o.
//
//go:norace
func Capacity(o *object.Object) int { return (*record)(unsafe.Pointer(o)).State.capacity } // a record begins with its object

// Known reports whether a channel has a record.
//
//go:norace
func Known(channel unsafe.Pointer) bool { return records.Find(channel) != nil }
