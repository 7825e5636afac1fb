package debugger

import (
	"cmp"
	"os"
	"reflect"
	"runtime"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/ids"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file is the program's side of the debugger, in the order in which an operation comes by.

// Identify implements [gate.Controller]. A run's history counts the goroutines of uninstrumented
// code in the order of their numbers, so each gets its number and its id under one hold of the mutex.
func (d *debugger) Identify(origin gate.Origin) uint64 {
	d.mutex.Lock()
	inner, id := d.inner, ""
	if !origin.Test && origin.Name != "" {
		id = d.adoptedID(origin)
	}
	if inner != nil { // a replay gives out its numbers in any order, so the id could be wrong
		d.mutex.Unlock()
		return inner.Identify(origin)
	}
	defer d.mutex.Unlock()
	gs := d.add(gate.NewNumber(), d.clock)
	gs.id = cmp.Or(id, gs.id)
	return gs.number
}

func (d *debugger) variablesOf(g *goroutine.G) gate.Variables {
	if gs := d.byNumber.Get(g.Number); gs != nil {
		return &gs.stack
	}
	return nil
}

// Offering implements [gate.SelectObserver].
func (d *debugger) Offering(g *goroutine.G, s gate.Select) {
	gs := d.byNumber.Get(g.Number)
	if gs == nil {
		return
	}
	gs.offering, gs.offers = true, gs.offers[:0]
	for i := range s.NumCase() {
		var o offer
		c := s.Case(i)
		if d.needsReadiness.Load() != 0 {
			o.message, o.ready = c.Look()
		}
		if c.Sends() {
			o.message = c.Message()
		}
		gs.offers = append(gs.offers, o)
	}
}

// Before implements [gate.Controller].
func (d *debugger) Before(g *goroutine.G, at site.Text, options []gate.Option) gate.Decision {
	way := routeTo(at)
	d.mutex.Lock()
	gs := d.stateOf(g)
	d.arrive(gs, at, way, options)
	if d.admits(gs) {
		gs.state, gs.begun = operating, true
	} else {
		d.park(gs, held)
	}
	inner, preferred, scanning, abandoned := d.inner, gs.preferred, d.scanning, gs.abandoned
	if gs.stack.Pending() {
		gs.stack.Resume()
	}
	d.mutex.Unlock()
	if abandoned {
		g.End()
		runtime.Goexit()
	}
	if inner == nil {
		return gate.Decision{Index: max(preferred-1, 0), Preferred: preferred > 0}
	}
	gs.inReplayer.Store(true)
	decision := inner.Before(g, at, options)
	gs.inReplayer.Store(false)
	if decision.Record != nil {
		gs.recorded = d.timeOf(decision.Record)
		if scanning && !gs.offering {
			d.locked(func() { d.check(gs, options[decision.Index], reflect.Value{}, false) })
		}
	}
	return decision
}

// arrive notes what a goroutine at the gate is about to do, and checks the breakpoints.
func (d *debugger) arrive(gs *goroutineState, at site.Text, way route, options []gate.Option) {
	d.progress++
	gs.status, gs.overdue = "", false
	if gs.begun && gs.preferred != 0 { // that case was not ready after all
		gs.preferred, gs.reported, gs.begun = 0, 0, false
		if !gs.insists && d.mode != running {
			gs.passes++
		}
		return
	}
	if d.inner != nil && gs.g.Seq > gs.events { // a loop has been restored from a checkpoint
		gs.jumped = true
		d.counts.set(gs.number, gs.g.Seq)
	}
	gs.events, gs.at, gs.options, gs.begun = gs.g.Seq, at, append(gs.options[:0], options...), false
	gs.frame, gs.message, gs.hit = gs.stack.Reach(at), reflect.Value{}, false
	for _, option := range options {
		d.track(option.Object, option.Site)
	}
	d.place(gs, way)
	if d.inner == nil && d.attached && !gs.editor {
		d.checkArrival(gs)
	}
}

// admits reports whether a goroutine at the gate may go on, and uses up one of its passes if it takes that.
func (d *debugger) admits(gs *goroutineState) bool {
	switch {
	case gs.editor:
	case d.inner != nil:
		return (!d.limited || gs.events < d.limits.of(gs.number)) && (d.pending == nil || gs.events < d.pending.limits.of(gs.number))
	case gs.passes > 0:
		gs.passes--
	case d.mode == running:
	case d.isFolded(gs):
		passes := d.passes(gs)
		d.allowance--
		return passes
	default:
		return (d.mode == stepping || gs.stepping) && !d.endsStep(gs) && !gs.hit
	}
	return true
}

// Waiting implements [goroutine.Observer].
func (d *debugger) Waiting(g *goroutine.G, at uint32, wants []byte) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	gs := d.stateOf(g)
	if !gs.begun && len(wants) > 0 { // a test waits before it comes to the gate
		gs.at, gs.frame, gs.library.call, gs.library.folded = goroutine.SiteText(at), nil, "", false
		gs.options = append(gs.options[:0], gate.Option{Kind: trace.Kind(wants[0]), Site: gs.at})
	}
	d.progress++
	gs.state, gs.since = blocked, d.progress
	d.endStep(gs)
}

// Logging implements [goroutine.Observer].
//
//go:norace
func (d *debugger) Logging(g *goroutine.G, _ *object.Object, _ trace.Record) {
	g.Clock = max(g.Clock, clock.Lamport(d.floor.Load()))
}

// Logged implements [goroutine.Observer].
func (d *debugger) Logged(g *goroutine.G, o *object.Object, r trace.Record) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	gs := d.stateOf(g)
	if d.inner != nil {
		d.counts.set(gs.number, g.Seq)
	}
	d.events, d.progress, d.lamport = d.events+1, d.progress+1, max(d.lamport, r.Lamport)
	if !gs.begun { // a replay does some events without the gate
		gs.options = gs.options[:0]
	}
	gs.events, gs.state, gs.begun, gs.preferred, gs.status = g.Seq, operating, false, 0, ""
	if d.mode == stepping || gs.stepping { // another goroutine may have woken it
		gs.clock.Start(now())
	}
	at := gs.siteOf(&r)
	inLibrary := d.decoded(at).Library
	if inLibrary && gs.library.folded {
		gs.library.passed++
	}
	if !inLibrary || !d.isFolded(gs) {
		d.shown++
	}
	obj := d.track(o, at)
	if obj != nil {
		obj.count(gs, cmp.Or(gs.library.call, at), &r)
	}
	if o != nil || gs.recorded != 0 {
		d.synchronize(gs, obj)
	}
	if o != nil && o.Made && r.Order == 1 {
		d.noteMade(gs, o, obj, &r)
	}
	if protocol.IsInteraction(r.Kind) {
		if !gs.latest.Site.InLibrary() {
			gs.lastOwn = gs.latest
		}
		gs.latest = operation{Option: gate.Option{Kind: r.Kind, Site: at, Object: o}, closed: r.Flags&trace.Closed != 0, call: gs.library.call}
	}
	switch r.Kind {
	case trace.Start:
		d.name(gs, o, &r)
	case trace.Go:
		d.addChild(gs, uint64(r.Value), d.decoded(at))
	case trace.Call:
		gs.calls = append(gs.calls, at)
	case trace.Return:
		gs.calls = gs.calls[:max(len(gs.calls)-1, 0)]
	case trace.End:
		d.remove(gs)
	case trace.Quit:
		if d.socket != "" {
			_ = os.Remove(d.socket) // whoever lists the sockets removes it otherwise
		}
	}
}

// addChild tracks the goroutine that parent's go statement at a site is about to start.
func (d *debugger) addChild(parent *goroutineState, number uint64, at *site.Site) {
	child := d.add(number, parent.clock)
	child.function, child.stepping, child.jumped = protocol.NameAt(at), parent.stepping, parent.jumped
	count, id := &parent.spawns, ids.Child
	if at.Library {
		count, id = &parent.librarySpawns, ids.LibraryChild
	}
	*count++
	if !parent.jumped {
		child.id = id(parent.id, *count)
	}
}

// siteOf returns the site of the goroutine's event r.
func (gs *goroutineState) siteOf(r *trace.Record) site.Text {
	switch {
	case len(gs.options) == 0:
		return goroutine.SiteText(r.Site)
	case protocol.IsTransfer(r.Kind) && r.Value < int64(len(gs.options)):
		return gs.options[r.Value].Site
	}
	return gs.at
}

// After implements [gate.Controller].
func (d *debugger) After(g *goroutine.G) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	gs := d.byNumber.Get(g.Number)
	if inner := d.inner; inner != nil {
		if gs != nil {
			gs.inReplayer.Store(true)
			if d.limited && d.replay.WaiveExit(g) {
				gs.mayExit = !d.unfinished
			}
		}
		d.mutex.Unlock()
		inner.After(g)
		d.mutex.Lock()
	}
	if gs == nil { // it has had its End
		return
	}
	gs.inReplayer.Store(false)
	if !gs.offering { // otherwise Completed follows
		d.depart(gs, false)
	}
}

// Completed implements [gate.SelectObserver].
func (d *debugger) Completed(g *goroutine.G, done gate.Case) {
	var message reflect.Value
	if done != nil {
		message = done.Message()
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	gs := d.stateOf(g)
	gs.message, gs.latest.message = message, message
	hit := len(d.breakpoints) > 0 && (d.inner == nil || d.scanning) && !gs.editor && gs.reported != gs.events && d.check(gs, gs.latest.Option, message, true)
	d.depart(gs, hit && !d.scanning && d.level != protocol.FreeRun)
	clear(gs.offers)
	gs.offering, gs.offers = false, gs.offers[:0]
}

// depart lets a goroutine go back to the program's code, unless that must wait.
func (d *debugger) depart(gs *goroutineState, hit bool) {
	d.commitAlarms(gs)
	gs.hit = hit
	switch {
	case gs.editor || gs.latest.Kind == trace.Quit:
	case d.inner != nil:
		if d.pausesForEdit(gs) || gs.mayExit {
			d.park(gs, paused)
		}
	case hit || d.mode == halted && !gs.stepping && !d.passes(gs):
		d.park(gs, paused)
	}
	gs.state = computing
	if gs.stack.Pending() {
		gs.stack.Resume()
	}
}
