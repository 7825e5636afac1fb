package scheduler

import (
	"cmp"
	"time"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/callers"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// live ties a [scheduled] to its goroutine in the running program.
type live struct {
	scheduler *scheduler
	g         *goroutine.G // which another goroutine may reuse once this one has ended
	goID      uint64
	parker    goroutine.Parker

	waitsForeign bool   // its operation has a channel that uninstrumented code made
	socket       uint64 // the number of the connection or listener that its operation is on, or 0
	left         uint64 // the count of its events when it last left the gate
	awaitsTest   uint64 // the count of its events, plus 1, when it was last seen to wait in package testing
}

// lock locks the mutex, and returns g's state. first is the site of g's Start, if it is new.
//
//go:norace
func (s *scheduler) lock(g *goroutine.G, first site.Text) *scheduled {
	s.mutex.Lock()
	own, ok := g.Watcher.(*scheduled)
	if !ok {
		own = &scheduled{live: live{scheduler: s, g: g, goID: g.ID}}
		g.Watcher = own
		s.enter(own, g.Number, first)
	}
	return own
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
func (s *scheduler) Identify(gate.Origin) uint64 { return 0 }

// Before implements [gate.Controller].
//
//go:norace
func (s *scheduler) Before(g *goroutine.G, at site.Text, options []gate.Option) gate.Decision {
	kind := firstKind(options)
	if s.config.Patient || kind == trace.Sleep || kind == trace.Arm || kind == trace.Quit || kind == trace.TestEnd {
		takeSignals()
	}
	p := placeOf(at)
	own := s.lock(g, at)
	defer s.mutex.Unlock()
	own.waitsForeign, own.socket = false, 0
	for i := range options {
		switch o := options[i].Object; {
		case o == nil:
		case o.Class == trace.ClassChannel && !o.Made:
			own.waitsForeign = true
		case kind.IsNetwork():
			own.socket = o.Number
		}
	}
	if s.arrive(own, g.Seq, p, options) {
		own.awaitTurn()
	}
	s.socketsUsed, s.pipesUsed = s.socketsUsed || kind.IsNetwork(), s.pipesUsed || kind.IsPipe()
	return gate.Decision{Seed: own.seed}
}

// placeOf is called by the goroutine that has come to the site.
//
//go:norace
func placeOf(at site.Text) place {
	p := place{at: at, library: at.InLibrary()}
	if p.library {
		if call := callers.Nearest(); call != nil {
			p.call = call.Site
		}
	}
	return p
}

// Logged implements [goroutine.Watcher].
//
//go:norace
func (g *scheduled) Logged(r trace.Record, o *object.Object) {
	g.scheduler.mutex.Lock()
	defer g.scheduler.mutex.Unlock()
	g.scheduler.logged(g, &r, o)
}

// After implements [gate.Controller].
//
//go:norace
func (s *scheduler) After(g *goroutine.G) {
	own := s.lock(g, "")
	if s.leave(own, g.Seq) {
		own.awaitTurn()
	}
	turn := 0
	if s.lastToGoOn != own && own.lastKind != trace.End && own.left != g.Seq { // with no new event, its operation is not over
		s.lastToGoOn, s.turnsNoted = own, s.turnsNoted+1
		turn = s.turnsNoted
	}
	own.left = g.Seq
	s.mutex.Unlock()
	if turn != 0 {
		g.Note(&trace.Record{Kind: trace.Turn, Value: int64(turn)})
	}
}

// Now implements [gate.Clock].
//
//go:norace
func (s *scheduler) Now() time.Time {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	virtual := s.readClock()
	if s.config.RealTime <= 0 {
		return s.start.Add(virtual)
	}
	now := time.Now().Add(s.clock.skipped)
	s.clock.lag = now.Sub(s.start) - virtual
	return now
}

// Set implements [gate.Clock].
//
//go:norace
func (s *scheduler) Set(alarm *gate.Alarm, when time.Time) {
	origin := cmp.Or(alarm.Reset, alarm.Site)
	if p := placeOf(origin); p.library {
		origin = p.call
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.setAlarm(alarm, when.Sub(s.start), origin)
}

// Clear implements [gate.Clock].
//
//go:norace
func (s *scheduler) Clear(alarm *gate.Alarm) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	alarm.Setting = 0
}

// Random implements [gate.Random].
//
//go:norace
func (s *scheduler) Random() uint64 {
	g, _ := goroutine.Current()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if own, ok := g.Watcher.(*scheduled); ok {
		return s.random(own)
	}
	return s.config.Values
}

// Secret implements [gate.Random].
//
//go:norace
func (s *scheduler) Secret(at site.Text, buffer []byte) {
	g, _ := goroutine.Current()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if own, ok := g.Watcher.(*scheduled); ok && len(buffer) > 0 {
		s.secret(own, at, buffer)
	}
}

// Shuffle implements [gate.Random].
//
//go:norace
func (s *scheduler) Shuffle(g *goroutine.G) uint64 { return g.Watcher.(*scheduled).seed }
