package snapshotter

import (
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/valuejson"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/logging/trace"
)

// A goroutine shows its variables before it evaluates an operation's operands.
// These may have events of their own, as in <-time.After(d), so what it showed is
// put aside until it reaches the operation. Variables that only it can write do not change meanwhile.

// A scope is the variables at a site.
type scope struct {
	site uint32
	vars []byte
}

// maxScopes bounds the scopes whose operations were never reached, as after a panic.
const maxScopes = 16

//go:norace
func (m *model) Variables(g *goroutine.G, at site.Text, names string, values []any) {
	gm := modelOf(g)
	writer := valuejson.Writer{Text: gm.spare[:0], Channel: channel.Number}
	gm.spare, gm.reached = nil, 0
	writer.Variables(names, values)
	m.show(g, scope{goroutine.Site(at), writer.Text}, true)
}

//go:norace
func (m *model) show(g *goroutine.G, s scope, ahead bool) {
	gm := modelOf(g)
	m.mutex.Lock()
	gm.leaveSite()
	gm.now.site, gm.now.vars, gm.ahead = s.site, s.vars, ahead
	gm.see(s.site)
	wasLate := gm.late
	m.completeCut(gm)
	m.mutex.Unlock()
	if wasLate {
		g.Note(&trace.Record{Kind: trace.Variables, Site: s.site, Payload: s.vars})
	}
}

// leaveSite forgets where the goroutine is.
//
//go:norace
func (gm *goroutineModel) leaveSite() {
	switch {
	case gm.now.vars == nil:
	case !gm.ahead:
		gm.spare, gm.last = gm.last.vars, scope{gm.now.site, gm.now.vars}
	case len(gm.scopes) == maxScopes:
		gm.scopes = gm.scopes[1:]
		fallthrough
	default:
		gm.scopes = race.Append(gm.scopes, scope{gm.now.site, gm.now.vars})
		gm.last = scope{gm.now.site, clone(gm.now.vars)}
	}
	gm.now.site, gm.now.vars = 0, nil
}

// reach is called as the goroutine comes to the operation at a site, and again for each further part of that.
//
//go:norace
func (m *model) reach(g *goroutine.G, at uint32) {
	gm := modelOf(g)
	if gm.reached == at {
		return
	}
	gm.reached = at
	if gm.now.site == at {
		gm.ahead = false
		return
	}
	for i := len(gm.scopes) - 1; i >= 0; i-- {
		if s := gm.scopes[i]; s.site == at {
			gm.scopes, gm.ahead = gm.scopes[:i], false
			m.show(g, s, false)
			return
		}
	}
}

// completeCut completes the state of a goroutine that was cut on its way to the operation that it is now at.
//
//go:norace
func (m *model) completeCut(gm *goroutineModel) {
	switch {
	case !gm.late:
	case goroutine.Origin(gm.now.site).Library:
		if gm.cut.seq == gm.now.seq {
			gm.cut.site = gm.now.site
		}
		if !gm.mayShowVariables() {
			m.excuse(gm)
		}
	case gm.inCall.communicated:
		gm.inCall.later = clone(gm.now.vars)
		m.stopAwaiting(gm)
	default:
		gm.cut.site, gm.cut.vars, gm.cut.blocked, gm.inCall.shown = gm.now.site, clone(gm.now.vars), false, gm.now.seq
		m.stopAwaiting(gm)
	}
}

// passCut is told of each event that comes after the cut of a late goroutine. Those in libraries leave it late.
//
//go:norace
func (m *model) passCut(gm *goroutineModel, r *trace.Record) {
	switch {
	case !goroutine.Origin(r.Site).Library:
		m.stopAwaiting(gm)
	case r.Kind.Communicates() && !gm.inCall.communicated:
		gm.inCall.communicated = true
		if gm.cut.site == 0 {
			gm.cut.site = r.Site
		}
	}
}
