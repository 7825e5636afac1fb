// Package tests gives the goroutines that package testing starts their parents and identities.
package tests

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/ops/timing"
	"github.com/ddgen/ddgen/logging/trace"
)

// A T is a *testing.T. The runtime does not import that package, so that it can be instrumented.
type T interface {
	Name() string
	Cleanup(func())
	Failed() bool
	Helper()
	Parallel()
}

// A Test is the record of a test or a subtest.
type Test struct {
	t          T
	g          *goroutine.G
	site       site.Text
	parent     *Test
	hasContext bool
	// released is the order of the event after which its parent could go on.
	// Of its subtests, handedBack is the last such event, and latest the last of any kind.
	released, handedBack, latest uint64
}

// All tests begin and end on one object, whose lock guards the rest.
var (
	all     object.Object
	root    Test
	running container.Map[Test] // by goroutine
)

//go:norace
func declared(g *goroutine.G, at site.Text) *object.Object {
	all.Lock()
	if all.Number == 0 {
		g.Declare(&all, object.Declaration{Class: trace.ClassTests, Site: at})
	}
	all.Unlock()
	return &all
}

// Begin makes the calling goroutine the test t, unless it is known already.
//
//go:norace
func Begin(at site.Text, t T) {
	g, id := goroutine.Current()
	if g.ID == id {
		return
	}
	number := gate.Identify(gate.Origin{Site: at, Name: t.Name(), Test: true})
	g.Begin(goroutine.Life{ID: id, Number: number, Bubble: stacks.OwnHeading().Bubble})
	noteDeadline(g, t)
	(&Test{site: at, parent: &root}).start(g, t)
}

//go:norace
func noteDeadline(g *goroutine.G, t T) {
	test, timed := t.(interface{ Deadline() (time.Time, bool) })
	if gate.Installed.TestDeadline == nil || !timed || g.Bubble != 0 { // the method panics in a bubble
		return
	}
	if deadline, set := test.Deadline(); set {
		gate.Installed.TestDeadline(deadline)
	}
}

//go:norace
func (test *Test) start(g *goroutine.G, t T) {
	test.g, test.t = g, t
	gate.Before(g, trace.Start, test.site, nil)
	event := gate.StartEvent(g, test.site)
	event.Payload = []byte(t.Name())
	declared(g, test.site).Lock()
	if test.parent == &root && root.latest != 0 {
		event.Cause = trace.Ref{Object: all.Number, Order: root.latest}
	}
	running.Put(g.Number, test)
	g.Log(&all, &event)
	all.Unlock()
	gate.After(g)
	t.Cleanup(test.end) // the first to be added runs last
}

//go:norace
func (test *Test) end() {
	if g, _ := goroutine.Current(); g != test.g {
		return // a subtest panicked, and runs its parents' cleanups
	}
	panicked := gate.Unwinding() == gate.Panic
	failed := test.t.Failed() || panicked
	var step gate.Step
	step.Begin(test.g, trace.TestEnd, test.site, &all)
	step.Cause(test.latest)
	if failed {
		step.Event.Value = 1
	}
	step.Event.Time = goroutine.Now()
	running.Put(test.g.Number, nil)
	test.release(&step)
	gate.End(test.g, test.site, panicked)
}

//go:norace
func (test *Test) release(step *gate.Step) {
	test.parent.latest = step.Order()
	if test.released == 0 {
		test.released, test.parent.handedBack = step.Order(), step.Order()
	}
	step.Finish()
}

// JoinAll puts g's next event after the tests, which have all ended.
//
//go:norace
func JoinAll(g *goroutine.G) {
	all.Lock()
	last := all.Latest()
	all.Unlock()
	if last.Order != 0 {
		g.NoteCause(last)
	}
}

// A Subtest is a call of t.Run.
type Subtest struct {
	test   Test
	child  gate.Child
	caller *goroutine.G
}

// BeginRun comes before t.Run.
//
//go:norace
func BeginRun(at site.Text) *Subtest {
	s := &Subtest{test: Test{site: at}, child: gate.Spawn(at), caller: gate.Current(at)}
	declared(s.caller, at).Lock()
	s.test.parent = running.Get(s.caller.Number)
	if s.test.parent == nil {
		s.test.parent = new(Test)
	}
	all.Unlock()
	s.caller.BlockOn(trace.Join, goroutine.Site(at), &all)
	return s
}

// Start makes the calling goroutine the subtest t.
//
//go:norace
func (s *Subtest) Start(t T) { s.test.start(s.child.Begin(), t) }

// Join comes after t.Run.
//
//go:norace
func (s *Subtest) Join() {
	var step gate.Step
	step.Begin(s.caller, trace.Join, s.test.site, &all)
	step.Cause(s.test.released)
	step.Finish()
}

// Parallel is t.Parallel.
//
//go:norace
func Parallel(at site.Text, t T) {
	g := gate.Current(at)
	var pause, resume gate.Step
	pause.Begin(g, trace.Parallel, at, declared(g, at))
	test := running.Get(g.Number)
	if test == nil { // uninstrumented code started it
		test = &Test{parent: new(Test)}
	}
	test.release(&pause)
	g.BlockOn(trace.Resume, goroutine.Site(at), &all)
	t.Parallel()
	resume.Begin(g, trace.Resume, at, &all)
	resume.Cause(test.parent.handedBack)
	resume.Finish()
}

// Context records ctx, which is t's, so that a wait for it is known to end only with the test.
// It does so at the first call on the test's own goroutine, which is the same call in every run.
//
//go:norace
func Context(at site.Text, t T, ctx timing.Context) {
	g := gate.Current(at)
	all.Lock()
	test := running.Get(g.Number)
	all.Unlock()
	if test == nil || test.t != t || test.hasContext || ctx.Err() != nil {
		return
	}
	test.hasContext = true
	if scope := timing.Derive(at, background{}, nil, func(timing.Context, bool) timing.Context { return ctx }); scope != nil {
		t.Cleanup(func() { scope.Cancel(ctx, func() {}) }) // package testing has cancelled it by then
	}
}

// background stands for the parent of a test's context, which never ends.
type background struct{}

func (background) Deadline() (time.Time, bool) { return time.Time{}, false }
func (background) Done() <-chan struct{}       { return nil }
func (background) Err() error                  { return nil }
func (background) Value(any) any               { return nil }
