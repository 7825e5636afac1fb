package goroutine

import (
	"encoding/binary"

	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/recorder"
	"github.com/ddgen/ddgen/logging/trace"
)

// LogObservation logs r, which looked at the objects and is not one of their events; see [trace.Record.Observed].
// They must be locked. The clock and the color flow both ways, so that r has its place among their events.
//
//go:norace
func (g *G) LogObservation(objects []*object.Object, r *trace.Record) {
	payload, n := g.Scratch(len(objects)*binary.MaxVarintLen64), 0
	for _, o := range objects {
		n = recorder.PutUvarint(payload, n, o.Number)
		g.Clock, g.Color = max(g.Clock, o.Clock), max(g.Color, o.Color)
		for _, observer := range Observers {
			observer.Observing(g, o)
		}
	}
	r.Payload = payload[:n]
	g.Log(nil, r)
	for _, o := range objects {
		o.Clock, o.Color = g.Clock, g.Color
	}
}

// Queue makes the later events of o, which must be locked, come after g's latest. It is for a wait that others can notice.
//
//go:norace
func (g *G) Queue(o *object.Object) {
	o.Clock, o.Color = max(o.Clock, g.Clock), max(o.Color, g.Color)
	for _, observer := range Observers {
		observer.Queuing(g, o)
	}
}

// NoteCause gives g's next event a cause beside the one in its own record; see [trace.Follows].
//
//go:norace
func (g *G) NoteCause(cause object.Stamp) {
	g.Follow(cause)
	g.Note(&trace.Record{Kind: trace.Follows, Cause: cause.Ref})
	for _, observer := range Observers {
		observer.Following(g, cause.Ref)
	}
}
