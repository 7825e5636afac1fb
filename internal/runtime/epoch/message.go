package epoch

import (
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/flatcodec"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging"
	"github.com/ddgen/ddgen/logging/trace"
)

// Picks applies the policy to a message that g is about to receive, and reports whether to [Log] it.
//
//go:norace
func Picks(g *goroutine.G, sender logging.Interval) bool {
	if g.Interval == sender && goroutine.Policy.ByEpoch() {
		return false
	}
	return ask(g, sender)
}

// ask is kept out of line so that Picks stays small.
//
//go:norace
//go:noinline
func ask(g *goroutine.G, sender logging.Interval) bool {
	return goroutine.Policy.Receive(&g.Interval, sender)
}

// Log notes the message at p, just before g's receive of it at a site is logged.
// number gives a channel's object, or 0 if it has none.
//
//go:norace
func Log(g *goroutine.G, at uint32, message reflect.Type, p unsafe.Pointer, number func(unsafe.Pointer) uint64) {
	note := trace.Record{Kind: trace.Message, Site: at}
	if keepsValues {
		t := flatcodec.Of(message)
		if data, ok := t.Append(g.Spare(), p, number); ok {
			note.Value, note.Payload = int64(goroutine.Shape(t.Shape())), data
			g.KeepSpare(data)
		}
	}
	g.Note(&note)
}
