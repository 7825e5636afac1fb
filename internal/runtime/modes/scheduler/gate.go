package scheduler

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/modes/scheduler/core"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// scheduled is the scheduler's state for one goroutine, and its [goroutine.Watcher].
type scheduled struct {
	core      core.Goroutine
	scheduler *scheduler
	g         *goroutine.G // which another goroutine may reuse once this one has ended
	goID      uint64
	slot      int // in the scheduler's goroutines
	parker    goroutine.Parker

	waitsForeign bool   // its operation has a channel that uninstrumented code made
	awaitsTest   uint64 // the count of its events, plus 1, when it was last seen to wait in package testing
}

// lock locks the mutex, and returns g's state. first is the site of g's Start, if it is new.
//
//go:norace
func (s *scheduler) lock(g *goroutine.G, first site.Text) *scheduled {
	s.mutex.Lock()
	own, ok := g.Watcher.(*scheduled)
	if !ok {
		own = &scheduled{scheduler: s, g: g, goID: g.ID, slot: len(s.goroutines)}
		s.core.Start(&own.core, g.Number, first, &own.parker)
		g.Watcher, s.goroutines = own, race.Append(s.goroutines, own)
	}
	return own
}

//go:norace
func (s *scheduler) forget(g *scheduled) {
	last := len(s.goroutines) - 1
	s.goroutines[g.slot], s.goroutines[last].slot = s.goroutines[last], g.slot
	s.goroutines[last] = nil
	s.goroutines = s.goroutines[:last]
}

// awaitTurn releases the mutex until the core has given g the turn.
//
//go:norace
func (g *scheduled) awaitTurn() {
	s := g.scheduler
	g.parker.Prepare(false)
	s.mutex.Unlock()
	race.Disable()
	select {
	case s.arrived <- struct{}{}:
	default:
	}
	race.Enable()
	g.parker.Park()
	s.mutex.Lock()
}

// Identify implements [gate.Controller].
func (s *scheduler) Identify(gate.Birth) uint64 { return 0 }

// Before implements [gate.Controller].
//
//go:norace
func (s *scheduler) Before(g *goroutine.G, at site.Text, options []gate.Option) gate.Decision {
	var kind trace.Kind
	if len(options) > 0 {
		kind = options[0].Kind
	}
	if s.order.Patient || kind == trace.Sleep || kind == trace.Arm || kind == trace.Quit || kind == trace.TestEnd {
		takeSignals()
	}
	own := s.lock(g, at)
	defer s.mutex.Unlock()
	if !s.core.Arrive(&own.core, g.Seq, at, options) {
		return gate.Decision{}
	}
	own.waitsForeign = false
	for i := range options {
		o := options[i].Object
		own.waitsForeign = own.waitsForeign || o != nil && o.Class == trace.ClassChannel && !o.Made
	}
	own.awaitTurn()
	return gate.Decision{Seed: own.core.Seed()}
}

// Logged implements [goroutine.Watcher].
//
//go:norace
func (g *scheduled) Logged(r trace.Record, o *object.Object) {
	s := g.scheduler
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.core.Logged(&g.core, &r, o)
	if r.Kind == trace.End {
		s.forget(g)
	}
}

// After implements [gate.Controller].
//
//go:norace
func (s *scheduler) After(g *goroutine.G) {
	own := s.lock(g, "")
	defer s.mutex.Unlock()
	if s.core.Leave(&own.core, g.Seq) {
		own.awaitTurn()
	}
}

// Now implements [gate.Clock].
//
//go:norace
func (s *scheduler) Now() time.Time {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.order.RealTime <= 0 {
		return s.start.Add(s.core.Now())
	}
	now := time.Now()
	return now.Add(s.core.RealNow(now.Sub(s.start)))
}

// Set implements [gate.Clock].
//
//go:norace
func (s *scheduler) Set(alarm *gate.Alarm, when time.Time) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.core.Set(alarm, when.Sub(s.start))
}

// Clear implements [gate.Clock].
//
//go:norace
func (s *scheduler) Clear(alarm *gate.Alarm) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.core.Clear(alarm)
}

// Random implements [gate.Random].
//
//go:norace
func (s *scheduler) Random() uint64 {
	g, _ := goroutine.Current()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if own, ok := g.Watcher.(*scheduled); ok {
		return s.core.Random(&own.core)
	}
	return s.order.Values
}

// Secret implements [gate.Random].
//
//go:norace
func (s *scheduler) Secret(at site.Text, buffer []byte) {
	g, _ := goroutine.Current()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if own, ok := g.Watcher.(*scheduled); ok && len(buffer) > 0 {
		s.core.Secret(&own.core, at, buffer)
	}
}

// Shuffle implements [gate.Random].
//
//go:norace
func (s *scheduler) Shuffle(g *goroutine.G) uint64 { return g.Watcher.(*scheduled).core.Seed() }
