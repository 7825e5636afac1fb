package snapshotter

import (
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/internal/runtime/valuejson"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file makes the world a [goroutine.Observer].

//go:norace
func nodeOf(g *goroutine.G) *node { return (*node)(g.Node) }

//go:norace
func (w *world) Arrive(g *goroutine.G, at site.Text) {
	if w.sweepDue.Load() != 0 && w.sweepDue.CompareAndSwap(1, 0) {
		w.mutex.Lock()
		w.sweepIfDue()
		w.mutex.Unlock()
	}
	n := nodeOf(g)
	w.reach(g, goroutine.Site(at))
	if n.frozen.Load() != 0 {
		w.mutex.Lock()
		w.settle(n) // it has no variables to show, or has shown them
		w.mutex.Unlock()
		n.sit()
	}
	if due.Load() != 0 && busy.Load() == 0 && due.CompareAndSwap(1, 0) {
		_, _ = ask(g, request{trigger: byMessages}) // it cannot fail: nobody is within a snapshot
	}
}

//go:norace
func (w *world) Depart(g *goroutine.G) { nodeOf(g).sit() }

// sit waits while the goroutine is frozen.
//
//go:norace
func (n *node) sit() {
	if n.frozen.Load() != 0 {
		n.restart.Lock()
		defer n.restart.Unlock()
	}
}

//go:norace
func (w *world) Waiting(g *goroutine.G, at uint32, wants []byte) {
	n := nodeOf(g)
	w.mutex.Lock()
	if cap(n.now.wants) < len(wants) {
		n.now.wants = make([]byte, len(wants))
	}
	n.now.wants, n.now.blocked = n.now.wants[:len(wants)], true
	race.Copy(n.now.wants, wants)
	if n.now.site != at { // what it showed was for an operation that encloses this one
		n.hide()
		n.now.site = at
	}
	w.arrived(n)
	w.mutex.Unlock()
}

//go:norace
func (w *world) Sending(g *goroutine.G, kind reflect.Type, p unsafe.Pointer) {
	writer := valuejson.Writer{Channel: channel.Number}
	writer.Value(reflect.NewAt(kind, p).Elem())
	nodeOf(g).outgoing = writer.Text
}

// Meeting keeps a protocol from coming between the halves of a rendezvous.
//
//go:norace
func (w *world) Meeting(receiver *goroutine.G, o *object.Object) {
	w.mutex.Lock()
	w.shadowOf(o, 0).meeting = true
	o.Color = max(o.Color, w.colorOf(nodeOf(receiver)))
}

//go:norace
func (w *world) colorOf(n *node) uint64 {
	if w.agreed != 0 && n.color < w.current && goroutine.Now() >= w.agreed {
		return w.current
	}
	return n.color
}

//go:norace
func (w *world) Logging(g *goroutine.G, o *object.Object, r trace.Record) {
	if o == nil || o.Class != trace.ClassChannel || o.Node == nil || !(*shadow)(o.Node).meeting {
		w.mutex.Lock()
	}
	if r.Kind == trace.Start {
		w.start(g, r)
		if n := nodeOf(g); n.owes && w.taking && !w.formed && n.born+1 == w.current && o == nil {
			n.cut.seq = 1 // its start concerns nobody, and its variables come only after that
			return
		}
	}
	n, s := nodeOf(g), w.shadowOf(o, r.Site)
	if s == nil || !s.meeting || r.Kind == trace.Send { // both halves are on one side of an agreed time too
		g.Color = max(g.Color, w.colorOf(n))
	}
	if o != nil {
		g.Color = max(g.Color, o.Color)
	}
	if s != nil {
		g.Color = max(g.Color, s.color)
		w.mark(s, g.Color)
	}
	w.turn(n, g.Color)
}

//go:norace
func (w *world) start(g *goroutine.G, r trace.Record) {
	n := w.unstarted.Get(g.Number)
	if n != nil {
		w.unstarted.Put(g.Number, nil)
	} else { // nothing white announced it, so it is no part of a snapshot under way
		n = &node{number: g.Number, start: r.Site, born: w.current, color: w.current, adopted: r.Flags&trace.Foreign != 0}
		w.add(n, w.root)
		w.garbage++
	}
	n.g, g.Node = g, unsafe.Pointer(n)
}

// shadowOf returns nil for no object, and for the classes that have no shadow.
//
//go:norace
func (w *world) shadowOf(o *object.Object, at uint32) *shadow {
	if o == nil || o.Class > trace.ClassOnce {
		return nil
	}
	if o.Node == nil {
		s := &shadow{object: o, made: at, foreign: o.Class == trace.ClassChannel && !o.Made}
		o.Node, w.all = unsafe.Pointer(s), race.Append(w.all, s)
		w.shadows.Put(o.Number, s)
		w.garbage++
	}
	return (*shadow)(o.Node)
}

//go:norace
func (w *world) Logged(g *goroutine.G, o *object.Object, r trace.Record) {
	n, s := nodeOf(g), w.shadowOf(o, r.Site)
	// None of the program's own code runs between the events of a Cond.Wait.
	within := r.Kind == trace.CondWait || r.Kind == trace.CondWake || n.inWait && r.Site == n.now.site
	n.now.seq, n.now.blocked, n.inWait = g.Seq, false, r.Kind == trace.CondWait
	if !within {
		n.hide()
	}
	if n.cut.seq < g.Seq {
		w.settle(n)
	}
	switch {
	case r.Kind == trace.Go:
		child := &node{number: uint64(r.Value), start: r.Site, born: n.color, color: n.color}
		w.unstarted.Put(child.number, child)
		w.add(child, n)
	case r.Kind == trace.End:
		w.end(n)
	case s != nil:
		w.apply(n, s, &r)
	case o != nil && o.Class == trace.ClassTests:
		w.testing = true
	case o != nil && o.Class == trace.ClassTimer && !o.HasChannel:
		w.countCallback(o, r.Kind == trace.Arm)
	}
	if w.needsSweep() {
		w.sweepDue.Store(1)
	}
	if s != nil && s.meeting {
		s.meeting = r.Kind == trace.Send
		if s.meeting {
			return
		}
	}
	w.mutex.Unlock()
}

//go:norace
func (w *world) countCallback(o *object.Object, pending bool) {
	if o.Node != nil {
		w.callbacks--
	}
	o.Node, w.callbacksChanged = nil, true
	if pending {
		o.Node = unsafe.Pointer(o)
		w.callbacks++
	}
}

// These need no work: the color has flowed by the time of Logging.

func (*world) Observing(*goroutine.G, *object.Object) {}
func (*world) Queuing(*goroutine.G, *object.Object)   {}
func (*world) Following(*goroutine.G, trace.Ref)      {}
