package snapshotter

import (
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/valuejson"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file makes the model a [goroutine.Observer].

//go:norace
func modelOf(g *goroutine.G) *goroutineModel { return (*goroutineModel)(g.Node) }

//go:norace
func (m *model) Arrive(g *goroutine.G, at site.Text) {
	if m.sweepDue.Load() != 0 && m.sweepDue.CompareAndSwap(1, 0) {
		m.mutex.Lock()
		m.sweepIfDue()
		m.mutex.Unlock()
	}
	gm := modelOf(g)
	m.reach(g, goroutine.Site(at))
	if gm.isInLibrary() { // it may hold a lock there, such as the logger's, that a predicate needs
		return
	}
	if gm.frozen.Load() != 0 {
		m.mutex.Lock()
		m.stopAwaiting(gm) // it has no variables to show, or has shown them
		m.mutex.Unlock()
		gm.waitWhileFrozen()
	}
	if m.due.Load() != 0 && m.busy.Load() == 0 && m.due.CompareAndSwap(1, 0) {
		_, _ = m.take(g, request{trigger: byMessages}) // it cannot fail: nobody is within a snapshot
	}
}

//go:norace
func (m *model) Depart(g *goroutine.G) {
	if gm := modelOf(g); gm.frozen.Load() != 0 && gm.user && !gm.isInLibrary() {
		gm.waitWhileFrozen()
	}
}

//go:norace
func (gm *goroutineModel) waitWhileFrozen() {
	if gm.frozen.Load() != 0 {
		gm.restart.Lock()
		defer gm.restart.Unlock()
	}
}

//go:norace
func (m *model) Waiting(g *goroutine.G, at uint32, wants []byte) {
	gm := modelOf(g)
	m.mutex.Lock()
	if cap(gm.now.wants) < len(wants) {
		gm.now.wants = make([]byte, len(wants))
	}
	gm.now.wants, gm.now.blocked = gm.now.wants[:len(wants)], true
	gm.see(at)
	race.Copy(gm.now.wants, wants)
	if gm.now.site != at { // what it showed was for an operation that encloses this one
		gm.leaveSite()
		gm.now.site = at
	}
	m.completeCut(gm)
	m.mutex.Unlock()
}

//go:norace
func (m *model) Sending(g *goroutine.G, kind reflect.Type, p unsafe.Pointer) {
	writer := valuejson.Writer{Channel: channel.Number}
	writer.Value(reflect.NewAt(kind, p).Elem())
	modelOf(g).outgoing = writer.Text
}

// Meeting keeps a protocol from coming between the halves of a rendezvous.
//
//go:norace
func (m *model) Meeting(receiver *goroutine.G, o *object.Object) {
	m.mutex.Lock()
	m.objectModelOf(o, 0).inRendezvous = true
	o.Color = max(o.Color, m.colorOf(modelOf(receiver)))
}

//go:norace
func (m *model) colorOf(gm *goroutineModel) uint64 {
	if m.agreed != 0 && gm.color < m.current && goroutine.Now() >= m.agreed {
		return m.current
	}
	return gm.color
}

// Logging takes the mutex, unless a rendezvous holds it already, and lets color flow between the goroutine and the object.
//
//go:norace
func (m *model) Logging(g *goroutine.G, o *object.Object, r trace.Record) {
	if o == nil || o.Class != trace.ClassChannel || o.Node == nil || !(*objectModel)(o.Node).inRendezvous {
		m.mutex.Lock()
	}
	if r.Kind == trace.Start {
		m.start(g, r)
		if gm := modelOf(g); gm.late && m.taking && !m.assembled && gm.born+1 == m.current && o == nil {
			gm.cut.seq = 1 // its start concerns nobody, and its variables come only after that
			return
		}
	}
	gm, om := modelOf(g), m.objectModelOf(o, r.Site)
	if om == nil || !om.inRendezvous || r.Kind == trace.Send { // both halves are on one side of an agreed time too
		g.Color = max(g.Color, m.colorOf(gm))
	}
	if o != nil {
		g.Color = max(g.Color, o.Color)
	}
	if om != nil {
		g.Color = max(g.Color, om.color)
		m.colorObject(om, g.Color)
	}
	m.colorGoroutine(gm, g.Color)
}

//go:norace
func (m *model) start(g *goroutine.G, r trace.Record) {
	gm := m.unstarted.Get(g.Number)
	if gm != nil {
		m.unstarted.Put(g.Number, nil)
	} else { // nothing white announced it, so it is no part of a snapshot under way
		gm = &goroutineModel{number: g.Number, start: r.Site, born: m.current, color: m.current, adopted: r.Flags&trace.Foreign != 0}
		m.add(gm, m.root)
		m.garbage++
	}
	gm.g, g.Node = g, unsafe.Pointer(gm)
}

// objectModelOf returns nil for no object, and for the classes that the model does not follow.
//
//go:norace
func (m *model) objectModelOf(o *object.Object, at uint32) *objectModel {
	if o == nil || o.Class > trace.ClassOnce {
		return nil
	}
	if o.Node == nil {
		om := &objectModel{object: o, made: at, foreign: o.Class == trace.ClassChannel && !o.Made}
		o.Node, m.objectList = unsafe.Pointer(om), race.Append(m.objectList, om)
		m.objects.Put(o.Number, om)
		m.garbage++
	}
	return (*objectModel)(o.Node)
}

// Logged applies the event to the model. It releases the mutex, except after the first half of a rendezvous.
//
//go:norace
func (m *model) Logged(g *goroutine.G, o *object.Object, r trace.Record) {
	gm, om := modelOf(g), m.objectModelOf(o, r.Site)
	// None of the program's own code runs between the events of a Cond.Wait.
	within := r.Kind == trace.CondWait || r.Kind == trace.CondWake || gm.inCondWait && r.Site == gm.now.site
	gm.now.seq, gm.now.blocked, gm.inCondWait = g.Seq, false, r.Kind == trace.CondWait
	if !within {
		gm.leaveSite()
	}
	if r.Kind == trace.Start { // it has the site of the go statement
		gm.user = !goroutine.Origin(r.Site).Library
	} else if r.Kind != trace.End {
		gm.see(r.Site)
	}
	if gm.late && gm.cut.seq < g.Seq {
		m.passCut(gm, &r)
	}
	switch {
	case r.Kind == trace.Go:
		child := &goroutineModel{number: uint64(r.Value), start: r.Site, born: gm.color, color: gm.color, user: !goroutine.Origin(r.Site).Library}
		m.unstarted.Put(child.number, child)
		m.add(child, gm)
	case r.Kind == trace.End:
		m.end(gm)
	case om != nil:
		m.apply(gm, om, &r)
	case o != nil && o.Class == trace.ClassTests:
		m.testing = true
	case o != nil && o.Class == trace.ClassTimer && !o.HasChannel:
		m.countCallback(o, r.Kind == trace.Arm, goroutine.Origin(r.Site).Library)
	}
	if m.needsSweep() {
		m.sweepDue.Store(1)
	}
	if om != nil && om.inRendezvous {
		om.inRendezvous = r.Kind == trace.Send
		if om.inRendezvous {
			return
		}
	}
	m.mutex.Unlock()
}

// countCallback follows a timer of time.AfterFunc. While it is pending, its Node points to the count that it is in.
//
//go:norace
func (m *model) countCallback(o *object.Object, pending, inLibrary bool) {
	count := &m.callbacks
	if inLibrary {
		count = &m.libraryCallbacks
	}
	counted := (*int)(o.Node)
	if counted != nil {
		*counted--
	}
	o.Node, m.callbacksChanged = nil, m.callbacksChanged || !inLibrary || counted == &m.callbacks
	if pending {
		o.Node = unsafe.Pointer(count)
		*count++
	}
}
