package timing

import (
	"time"
	"weak"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// A callback is a function that a timer or a context will run on a goroutine of its own.
type callback struct {
	timer *timer
	f     func()
	setUp race.SpinLock // held until timer is set, since the real timer may fire before that
	// If it is a context's:
	done  <-chan struct{} // in a replay
	scope *Scope
}

// newCallbackTimer logs the first Arm, before the callback can run. real is nil for a context's. The caller must leave the gate.
//
//go:norace
func newCallbackTimer(g *goroutine.G, at site.Text, d time.Duration, real *time.Timer) *timer {
	t := &timer{site: at, cause: goroutine.Call(at), bubble: g.Bubble, object: new(object.Object)}
	if recorded := gate.Before(g, trace.Arm, at, nil); recorded != nil {
		t.recorded, t.muted, t.real = recorded.Object, g.Bubble == 0, weak.Make(real)
	}
	if real != nil && clockOf(g) != nil {
		t.goVirtual(real)
	}
	g.Declare(t.object, object.Declaration{Class: trace.ClassTimer, Site: at, Made: true})
	t.logFirstArm(g, d)
	return t
}

// AfterFunc is [time.AfterFunc].
//
//go:norace
func AfterFunc(at site.Text, d time.Duration, f func()) *time.Timer {
	g := gate.Current(at)
	c := &callback{f: f}
	// A controller may hold g, and a clock takes the timer over, so under those it is parked first. Otherwise it must not be: an idle
	// thread that had seen the parked timer would sleep for as long, and Go notices no deadlock while a thread waits for a timer.
	parked, first := gate.Controlled() || clockOf(g) != nil, d
	if parked {
		first = never
	}
	c.setUp.Lock()
	real := time.AfterFunc(first, c.fire)
	c.timer = newCallbackTimer(g, at, d, real)
	c.timer.register(real)
	announce(g, real)
	c.setUp.Unlock()
	if c.timer.muted {
		c.replayFirings(gate.Script().Firings(c.timer.recorded))
	} else if parked && c.timer.alarm == nil {
		real.Reset(d)
	}
	gate.After(g)
	return real
}

// AfterDone is context.AfterFunc, which it is given as register.
//
//go:norace
func AfterDone(at site.Text, ctx Context, f func(), register func(func()) func() bool) (stop func() bool) {
	if ctx == nil {
		return register(f)
	}
	g := gate.Current(at)
	c := &callback{timer: newCallbackTimer(g, at, 0, nil), f: f}
	gate.After(g)
	done := ctx.Done()
	c.scope = scopeOf(ctx, done)
	if !c.timer.muted {
		return stopper{c.timer, c.scope, register(c.fire)}.stop
	}
	c.done = done
	c.replayFirings(gate.Script().Firings(c.timer.recorded))
	return stopper{c.timer, c.scope, register(c.fireAfterBranch)}.stop
}

type stopper struct {
	timer *timer
	scope *Scope
	real  func() bool
}

//go:norace
func (s stopper) stop() bool {
	g := gate.Current(s.timer.site)
	var step gate.Step
	step.Recorded = gate.Before(g, trace.Stop, s.timer.site, s.timer.object)
	pending := s.real()
	if !pending {
		s.scope.noteCancel(g)
	}
	step.Resume(g, trace.Stop, s.timer.site, s.timer.object)
	defer step.End()
	pending = conclude(&step, pending)
	s.timer.spent = s.timer.spent || pending
	return pending
}

// fire runs on the goroutine that Go starts for the callback.
//
//go:norace
func (c *callback) fire() {
	c.setUp.Lock()
	timer := c.timer
	c.setUp.Unlock()
	if timer.isReplayed() {
		return // uninstrumented code has reset the timer, and the recording says what came of that
	}
	gate.RunToEnd(c.start(), c.timer.site, c.f)
}

// isReplayed reports whether the recording still decides when the callback runs, as it does until a debugger branches.
//
//go:norace
func (t *timer) isReplayed() bool { return t.muted && gate.Installed.Recording != nil }

// replayFirings starts the next of a muted callback's goroutines, which waits at the gate for its turn.
//
//go:norace
func (c *callback) replayFirings(left int) {
	if left > 0 {
		go c.replayFiring(left)
	}
}

//go:norace
func (c *callback) replayFiring(left int) {
	g := c.start()
	c.replayFirings(left - 1)
	if c.done != nil {
		letExpire(g, gate.Script().ExpiredBy(c.timer.recorded))
		<-c.done
	}
	gate.RunToEnd(g, c.timer.site, c.f)
}

//go:norace
func (c *callback) start() *goroutine.G {
	t := c.timer
	g, id := goroutine.Current()
	g.Begin(goroutine.Life{ID: id, Number: gate.Identify(gate.Origin{Site: t.site, Timer: t.recorded}), Bubble: t.bubble, Cause: t.cause})
	gate.Before(g, trace.Start, t.site, t.object)
	passTime(g)
	c.scope.noteCancel(g)
	t.object.Lock()
	t.trigger.armed.Acquire()
	event := gate.StartEvent(g, t.site)
	event.Cause = trace.Ref{Object: t.object.Number, Order: t.armedAt}
	g.Log(t.object, &event)
	replayed := t.isReplayed()
	if replayed {
		t.replayedFiring(time.Time{})
		t.stopReal()
	}
	t.object.Unlock()
	if !replayed && c.scope != nil {
		c.scope.noteExpiry(g)
	}
	gate.After(g)
	return g
}

// fireAfterBranch stands in for a context's callback in a replay, which starts that itself until a debugger ends it.
//
//go:norace
func (c *callback) fireAfterBranch() {
	if gate.AwaitBranch() && !c.timer.spent {
		c.fire()
	}
}
