package debugger

import (
	"os"
	"reflect"
	"runtime"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file is the program's side of the point, in the order in which an operation comes by.

// Identify implements [gate.Controller].
func (p *point) Identify(birth gate.Birth) uint64 {
	p.mutex.Lock()
	inner := p.inner
	p.mutex.Unlock()
	if inner == nil {
		return 0
	}
	return inner.Identify(birth)
}

func (p *point) variablesOf(g *goroutine.G) gate.Variables {
	if a := p.byNumber.Get(g.Number); a != nil {
		return &a.stack
	}
	return nil
}

// Offering implements [gate.SelectObserver].
func (p *point) Offering(g *goroutine.G, s gate.Select) {
	a, looking := p.byNumber.Get(g.Number), p.looking.Load() != 0
	if a == nil {
		return
	}
	a.offering, a.offers = true, a.offers[:0]
	for i := range s.NumCase() {
		var o offer
		c := s.Case(i)
		if looking {
			o.message, o.ready = c.Look()
		}
		if c.Sends() {
			o.message = c.Message()
		}
		a.offers = append(a.offers, o)
	}
}

// Before implements [gate.Controller].
func (p *point) Before(g *goroutine.G, at site.Text, options []gate.Option) gate.Decision {
	p.mutex.Lock()
	a := p.actorOf(g)
	p.arrive(a, at, options)
	if p.admits(a) {
		a.state, a.begun = operating, true
	} else {
		p.sleep(a, held)
	}
	inner, preferred, scanning, abandoned := p.inner, a.preferred, p.scanning, a.abandoned
	if a.stack.Pending() {
		a.stack.Resume()
	}
	p.mutex.Unlock()
	if abandoned {
		g.End()
		runtime.Goexit()
	}
	if inner == nil {
		return gate.Decision{Index: max(preferred-1, 0), Preferred: preferred > 0}
	}
	decision := inner.Before(g, at, options)
	if decision.Record != nil {
		a.recorded = p.timeOf(decision.Record)
		if scanning && !a.offering {
			p.locked(func() { p.check(a, options[decision.Index], reflect.Value{}, false) })
		}
	}
	return decision
}

func (p *point) arrive(a *actor, at site.Text, options []gate.Option) {
	p.progress++
	a.status, a.dawdles = "", false
	if a.begun && a.preferred != 0 { // that case was not ready after all
		a.preferred, a.reported, a.begun = 0, 0, false
		if !a.insists && p.mode != running {
			a.passes++
		}
		return
	}
	if p.inner != nil && a.g.Seq > a.events { // a loop has been restored from a checkpoint
		a.jumped = true
		p.counts.set(a.number, a.g.Seq)
	}
	a.events, a.at, a.options, a.begun = a.g.Seq, at, append(a.options[:0], options...), false
	a.frame, a.message = a.stack.Reach(at), reflect.Value{}
	for _, option := range options {
		p.thingOf(option.Object, option.Site)
	}
	if p.inner == nil && p.attached && !a.editor {
		p.checkArrival(a)
	}
}

// admits reports whether an actor at the gate may go on, and counts that.
func (p *point) admits(a *actor) bool {
	switch {
	case a.editor:
	case p.inner != nil:
		return (!p.limited || a.events < p.limits.of(a.number)) && (p.pending == nil || a.events < p.pending.limits.of(a.number))
	case a.passes > 0:
		a.passes--
	case p.mode != running:
		return (p.mode == stepping || a.stepping) && !protocol.IsInteraction(a.kind())
	}
	return true
}

// Waiting implements [goroutine.Observer].
func (p *point) Waiting(g *goroutine.G, at uint32, wants []byte) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	a := p.actorOf(g)
	if !a.begun && len(wants) > 0 { // a test waits before it comes to the gate
		a.at, a.frame = goroutine.SiteText(at), nil
		a.options = append(a.options[:0], gate.Option{Kind: trace.Kind(wants[0]), Site: a.at})
	}
	p.progress++
	a.state, a.since = blocked, p.progress
	p.rest(a)
}

// Logging implements [goroutine.Observer].
//
//go:norace
func (p *point) Logging(g *goroutine.G, _ *object.Object, _ trace.Record) {
	g.Clock = max(g.Clock, clock.Lamport(p.floor.Load()))
}

// Logged implements [goroutine.Observer].
func (p *point) Logged(g *goroutine.G, o *object.Object, r trace.Record) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	a := p.actorOf(g)
	if p.inner != nil {
		p.counts.set(a.number, g.Seq)
	}
	p.events, p.progress, p.lamport = p.events+1, p.progress+1, max(p.lamport, r.Lamport)
	if !a.begun { // a replay does some events without the gate
		a.options = a.options[:0]
	}
	a.events, a.state, a.begun, a.preferred, a.status = g.Seq, operating, false, 0, ""
	if p.mode == stepping || a.stepping { // another goroutine may have woken it
		a.clock.Start(now())
	}
	at := a.siteOf(&r)
	t := p.thingOf(o, at)
	if t != nil {
		t.count(a, at, &r)
	}
	if o != nil || a.recorded != 0 {
		p.synchronize(a, t)
	}
	if o != nil && o.Made && r.Order == 1 {
		a.made++
		if t != nil && !a.jumped {
			t.setOrigin(a, &r)
		}
	}
	if protocol.IsInteraction(r.Kind) {
		a.latest = deed{Option: gate.Option{Kind: r.Kind, Site: at, Object: o}, closed: r.Flags&trace.Closed != 0}
	}
	switch r.Kind {
	case trace.Start:
		p.name(a, &r)
	case trace.Go:
		child := p.enroll(uint64(r.Value), a.clock)
		child.jumped = a.jumped
		child.id, child.function, child.stepping = a.childID(child.number), p.decoded(at).Name, a.stepping
	case trace.Call:
		a.calls = append(a.calls, at)
	case trace.Return:
		a.calls = a.calls[:max(len(a.calls)-1, 0)]
	case trace.End:
		p.dismiss(a)
	case trace.Quit:
		if p.socket != "" {
			_ = os.Remove(p.socket) // whoever lists the sockets removes it otherwise
		}
	}
}

// siteOf returns the site of the actor's event r.
func (a *actor) siteOf(r *trace.Record) site.Text {
	switch {
	case len(a.options) == 0:
		return goroutine.SiteText(r.Site)
	case (r.Kind == trace.Send || r.Kind == trace.Recv) && r.Value < int64(len(a.options)):
		return a.options[r.Value].Site
	}
	return a.at
}

// After implements [gate.Controller].
func (p *point) After(g *goroutine.G) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	a := p.byNumber.Get(g.Number)
	if inner := p.inner; inner != nil {
		if a != nil && p.limited && p.replay.WaiveExit(g) {
			a.mayExit = !p.unfinished
		}
		p.mutex.Unlock()
		inner.After(g)
		p.mutex.Lock()
	}
	if a != nil && !a.offering {
		p.depart(a, false)
	}
}

// Completed implements [gate.SelectObserver].
func (p *point) Completed(g *goroutine.G, done gate.Case) {
	var message reflect.Value
	if done != nil {
		message = done.Message()
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	a := p.actorOf(g)
	a.message, a.latest.message = message, message
	hit := len(p.breakpoints) > 0 && (p.inner == nil || p.scanning) && !a.editor && a.reported != a.events && p.check(a, a.latest.Option, message, true)
	p.depart(a, hit && !p.scanning && p.level != protocol.FreeRun)
	clear(a.offers)
	a.offering, a.offers = false, a.offers[:0]
}

// depart lets an actor go back to the program's code, unless that must wait.
func (p *point) depart(a *actor, hit bool) {
	p.commitAlarms(a)
	switch {
	case a.editor || a.latest.Kind == trace.Quit:
	case p.inner != nil:
		if p.pausesForEdit(a) || a.mayExit {
			p.sleep(a, paused)
		}
	case hit || p.mode == halted && !a.stepping:
		p.sleep(a, paused)
	}
	a.state = computing
	if a.stack.Pending() {
		a.stack.Resume()
	}
}
