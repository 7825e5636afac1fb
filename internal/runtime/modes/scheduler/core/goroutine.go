package core

import (
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Goroutine is one of the program's. [Scheduler.Start] fills it in.
type Goroutine struct {
	waker  Waker
	id     uint64 // the same in every schedule, as its number is not
	number uint64
	test   bool // it runs a top-level test

	// What it is about to do, while it is among the ready:
	atGate   bool
	at       site.Text
	options  []gate.Option // none if it has only to go on after an operation
	seq      uint64
	since    int  // the step at which it arrived, or -1 until a step has seen it
	passedAt int  // the step at which it was last passed over, which puts it behind the others
	final    bool // it is about to end the program, or its last test

	turns, spawns, draws, secrets uint64 // how many it has had of each
	seed                          uint64
	lastKind                      trace.Kind
	local                         int  // operations since it last waited for its turn
	idleness                      int  // the weight of its events in a row that changed nothing, up to polling
	readsClock                    bool // among those
}

// A Waker wakes a goroutine that has been given the turn.
type Waker interface{ Unpark() }

// Start enters a goroutine that is about to have its first event, at a site.
//
//go:norace
func (s *Scheduler) Start(g *Goroutine, number uint64, first site.Text, waker Waker) {
	g.number, g.waker = number, waker
	if id := s.children.Get(number); id != nil {
		g.id = *id
		s.children.Put(number, nil)
		return
	}
	key := siteKey(first)
	if s.arrivals.Get(key) == nil {
		s.arrivals.Put(key, new(uint64))
	}
	count := s.arrivals.Get(key)
	*count++
	g.id, g.test = wire.Mix(key, *count), true // until its Start shows otherwise
}

// maxLocal keeps a loop of operations that concern no one else from holding the turn for ever.
const maxLocal = 16

// Arrive says that g has come to an operation after seq events, and reports whether it must park until it is given the turn.
//
//go:norace
func (s *Scheduler) Arrive(g *Goroutine, seq uint64, at site.Text, options []gate.Option) (park bool) {
	var kind trace.Kind
	if len(options) > 0 {
		kind = options[0].Kind
	}
	switch kind {
	case trace.Make, trace.Go, trace.End, trace.Now, trace.Random, trace.Input, trace.Context, trace.CondWake, trace.OnceDone, trace.Mark:
		g.local++
		if s.current == g && g.local < maxLocal {
			return false
		}
	}
	g.final = kind == trace.Quit
	if kind == trace.TestEnd && g.test {
		s.tests--
		g.final = s.tests == 0
	}
	s.enqueue(g, seq, at, options)
	return true
}

// Leave is Arrive for the end of an operation. A goroutine that has blocked in it has lost the turn.
//
//go:norace
func (s *Scheduler) Leave(g *Goroutine, seq uint64) (park bool) {
	switches := s.order.Fine && g.idleness == 0 && g.lastKind != trace.Start && g.lastKind != trace.TestEnd
	if g.lastKind == trace.End || g.lastKind == trace.Quit || s.current == g && !switches {
		return false
	}
	g.final = false
	s.enqueue(g, seq, g.at, nil)
	return true
}

//go:norace
func (s *Scheduler) enqueue(g *Goroutine, seq uint64, at site.Text, options []gate.Option) {
	g.atGate, g.at, g.options, g.seq, g.since, g.local = true, at, options, seq, -1, 0
	s.ready = race.Append(s.ready, g)
}

// Logged tells of g's event on an object, which may be nil.
//
//go:norace
func (s *Scheduler) Logged(g *Goroutine, r *trace.Record, o *object.Object) {
	g.lastKind = r.Kind
	switch r.Kind {
	case trace.Start:
		g.test = g.test && o != nil && o.Class == trace.ClassTests
		if g.test {
			s.tests++
		}
	case trace.Go:
		g.spawns++
		id := wire.Mix(g.id, g.spawns)
		s.children.Put(uint64(r.Value), &id)
	}
	if weight := idleness(r); weight > 0 {
		g.idleness = min(g.idleness+weight, polling)
		g.readsClock = g.readsClock || r.Kind == trace.Now
	} else {
		g.idleness, g.readsClock = 0, false
	}
}

// polling is the idleness at which a goroutine gives way.
const polling = 1000

// idleness says how strongly an event suggests a polling loop. It is 0 for one that changes something.
// Locking says little, since what the program does under a lock cannot be seen.
//
//go:norace
func idleness(r *trace.Record) int {
	const weak, strong = 1, 10
	switch r.Kind {
	case trace.Load, trace.Default, trace.Busy, trace.Now, trace.Len, trace.Err:
		return strong
	case trace.Range, trace.Random, trace.Input, trace.Lock, trace.Unlock, trace.RLock, trace.RUnlock, trace.Once, trace.Call, trace.Return, trace.Mark:
		return weak
	}
	if r.Kind == trace.Recv && r.Flags&trace.Closed != 0 || r.Kind == trace.Sleep && r.Value <= 0 {
		return strong
	}
	return 0
}

// Seed returns the seed by which g orders the cases of its latest select, or the keys of its latest map.
//
//go:norace
func (g *Goroutine) Seed() uint64 { return g.seed }

// IsHeld reports whether g waits for the turn, or is the main goroutine and waits for a test.
//
//go:norace
func (s *Scheduler) IsHeld(g *Goroutine) bool { return g.atGate || g.number == 1 && s.tests > 0 }

// Waiting returns how many goroutines wait for the turn.
//
//go:norace
func (s *Scheduler) Waiting() int { return len(s.ready) }

// TurnIsOver reports whether the goroutine that was given the turn is back at the gate.
//
//go:norace
func (s *Scheduler) TurnIsOver() bool { return s.current != nil && s.current.atGate }

//go:norace
func (g *Goroutine) party() schedule.Party {
	return schedule.Party{Goroutine: g.number, Seq: g.seq, Site: g.at}
}
