package channel

import (
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// Made logs that the caller has made a channel. confined says that no uninstrumented code can get it.
//
//go:norace
func Made(at site.Text, channel unsafe.Pointer, confined bool) {
	g := gate.Current(at)
	r := Declare(g, at, channel, trace.ClassChannel, nil)
	confined = confined && mayConfine(g)
	r.State.confined, r.State.trusted = confined, confined
	gate.Pass(g, at, &r.Object, &trace.Record{Kind: trace.Make})
}

// Close closes a channel. Go wakes its waiters, and each logs its own event; but see serveClosed.
//
//go:norace
func Close(at site.Text, channel unsafe.Pointer) {
	g := gate.Current(at)
	if channel == nil {
		gate.Pass(g, at, nil, &trace.Record{Kind: trace.Close, Flags: trace.Panicked})
		close(native(channel))
	}
	r := recordOf(g, at, channel)
	event := trace.Record{Kind: trace.Close, Flags: trace.Panicked, Site: goroutine.Site(at)}
	gate.Before(g, trace.Close, at, &r.Object)
	r.Lock()
	for w := r.State.senders.first; w != nil && !r.State.confined; w = w.next {
		w.arm() // so that its select can take no other case from now on
	}
	defer logClose(g, r, &event)
	close(native(channel))
	event.Flags = 0
}

//go:norace
func logClose(g *goroutine.G, r *record, event *trace.Record) {
	if event.Flags == trace.Panicked {
		blameClose(r, event)
	} else {
		r.State.closedAt = r.Order + 1
	}
	g.Log(&r.Object, event)
	if r.State.confined {
		serveClosed(r)
	}
	r.Unlock()
	gate.After(g)
}

// Len returns the number of values in a channel's buffer.
//
//go:norace
func Len(at site.Text, channel unsafe.Pointer) int {
	if cap(native(channel)) == 0 {
		return 0
	}
	g := gate.Current(at)
	r := recordOf(g, at, channel)
	event := trace.Record{Kind: trace.Len, Site: goroutine.Site(at)}
	recorded := gate.Before(g, trace.Len, at, &r.Object)
	r.Lock()
	event.Value = int64(len(native(channel)))
	if recorded != nil {
		event.Value = recorded.Value
	}
	g.Log(&r.Object, &event)
	r.Unlock()
	gate.After(g)
	return int(event.Value)
}

// blameClose gives the cause of an event that found the channel closed.
//
//go:norace
func blameClose(r *record, event *trace.Record) {
	if r.State.closedAt == 0 {
		event.Flags |= trace.Foreign
	} else {
		event.Cause = trace.Ref{Object: r.Number, Order: r.State.closedAt}
	}
}
