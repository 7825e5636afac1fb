package goroutine

import (
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/recorder"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file has short cuts for the commonest records, which build no [trace.Record] unless somebody needs one.

// LogStep is [G.Log] for an event on o that has no payload. cause is the order of an earlier event of o, or 0.
//
//go:norace
func (g *G) LogStep(o *object.Object, kind trace.Kind, flags trace.Flags, at uint32, value int64, cause uint64) {
	color := max(g.Color, o.Color)
	if Observers != nil || g.Watcher != nil || !g.stream.Continues(g.Number, color, era.Load(), epoch.Load()) {
		g.logStepSlowly(o, kind, flags, at, value, cause)
		return
	}
	g.Clock, g.Color = g.Clock.Next(o.Clock), color
	o.Clock, o.Color = g.Clock, color
	o.Order++
	var time int64
	if g.Blocked || g.Seq%timeEvery == 0 {
		time, g.Blocked = g.stopwatch.now(), false
	}
	g.Seq++
	g.stream.WriteStep(o, kind, flags, at, value, cause, time)
}

//go:norace
//go:noinline
func (g *G) logStepSlowly(o *object.Object, kind trace.Kind, flags trace.Flags, at uint32, value int64, cause uint64) {
	r := trace.Record{Kind: kind, Flags: flags, Site: at, Value: value}
	if cause != 0 {
		r.Cause = trace.Ref{Object: o.Number, Order: cause}
	}
	g.Log(o, &r)
}

// BlockOn is [G.Block] for one operation on one object.
//
//go:norace
func (g *G) BlockOn(kind trace.Kind, at uint32, o *object.Object) {
	g.beforeWait(at)
	want := trace.Want{Kind: kind, Site: at, Object: o.Number}
	if Observers == nil && g.stream.Continues(g.Number, g.Color, era.Load(), epoch.Load()) {
		g.stream.WriteWait(want, g.Clock, g.stopwatch.now())
		g.Blocked = true
		return
	}
	g.blockFor(want, 0)
}

// BlockFor is [G.Block] for one operation that waits no longer than a timeout, in nanoseconds, unless that is 0.
//
//go:norace
func (g *G) BlockFor(want trace.Want, timeout int64) {
	g.beforeWait(want.Site)
	g.blockFor(want, timeout)
}

//go:norace
func (g *G) blockFor(want trace.Want, timeout int64) {
	payload := g.Scratch(recorder.MaxWant)
	g.block(want.Site, payload[:recorder.PutWant(payload, 0, want)], timeout)
}
