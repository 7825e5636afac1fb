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
	if ObjectOf(channel) == nil {
		records.Attach(channel, r.record, nil, object.Declaration{Class: trace.ClassChannel})
	}
}
