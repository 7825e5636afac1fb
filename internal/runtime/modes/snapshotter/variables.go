package snapshotter

import (
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/internal/runtime/valuejson"
	"github.com/ddgen/ddgen/logging/trace"
)

// A goroutine shows its variables before it evaluates an operation's operands.
// These may have events of their own, as in <-time.After(d), so what it showed is
// put aside until it reaches the operation. Variables that only it can write do not change meanwhile.

// A showing is the variables at a site.
type showing struct {
	site uint32
	vars []byte
}

// maxAside bounds the showings whose operations were never reached, as after a panic.
const maxAside = 16

//go:norace
func (w *world) Variables(g *goroutine.G, at site.Text, names string, values []any) {
	n := nodeOf(g)
	writer := valuejson.Writer{Text: n.spare[:0], Channel: channel.Number}
	n.spare, n.reached = nil, 0
	writer.Variables(names, values)
	w.show(g, showing{goroutine.Site(at), writer.Text}, true)
}

//go:norace
func (w *world) show(g *goroutine.G, s showing, ahead bool) {
	n := nodeOf(g)
	w.mutex.Lock()
	n.hide()
	n.now.site, n.now.vars, n.ahead = s.site, s.vars, ahead
	late := n.owes
	w.arrived(n)
	w.mutex.Unlock()
	if late {
		g.Note(&trace.Record{Kind: trace.Variables, Site: s.site, Payload: s.vars})
	}
}

// hide forgets where the goroutine is.
//
//go:norace
func (n *node) hide() {
	switch {
	case n.now.vars == nil:
	case !n.ahead:
		n.spare = n.now.vars
	case len(n.aside) == maxAside:
		n.aside = n.aside[1:]
		fallthrough
	default:
		n.aside = race.Append(n.aside, showing{n.now.site, n.now.vars})
	}
	n.now.site, n.now.vars = 0, nil
}

// reach is called as the goroutine comes to the operation at a site, and again for each further part of that.
//
//go:norace
func (w *world) reach(g *goroutine.G, at uint32) {
	n := nodeOf(g)
	if n.reached == at {
		return
	}
	n.reached = at
	if n.now.site == at {
		n.ahead = false
		return
	}
	for i := len(n.aside) - 1; i >= 0; i-- {
		if s := n.aside[i]; s.site == at {
			n.aside, n.ahead = n.aside[:i], false
			w.show(g, s, false)
			return
		}
	}
}

// arrived completes the state of a goroutine that was cut on its way to the operation that it is now at.
//
//go:norace
func (w *world) arrived(n *node) {
	if n.owes {
		n.cut.site, n.cut.vars = n.now.site, clone(n.now.vars)
		w.settle(n)
	}
}
