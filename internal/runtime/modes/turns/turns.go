// Package turns is the mode in which the replay of a search's run takes the turns that the search gave. Start with [New].
//
// A replay keeps the order of the events on each object, and lets the code between them run as it comes. But what a search finds may
// depend on that code too: on a data race, or on the state of package testing. So here one goroutine at a time runs it, in the recorded order.
package turns

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/quiesce"
	"github.com/ddgen/ddgen/replay"
)

// A conductor stands before a replay's controller.
type conductor struct {
	gate.Controller
	turns []replay.Turn

	mutex      race.Mutex // guards the rest
	goroutines []waiter   // by number
	own        goroutine.Parker
	awaited    *waiter // for which the conductor is parked, or nil
}

type waiter struct {
	left   []uint64 // the Seq of each turn that it has yet to take
	parker goroutine.Parker
	parked bool
}

// New returns the hooks that make a replay take its recording's turns, or none if that has none.
// Nothing else may hold goroutines back, and the replay must be of all events.
func New(replayed gate.Hooks) gate.Hooks {
	script := replayed.Recording.Script()
	if len(script.Turns) == 0 {
		return gate.Hooks{}
	}
	c := &conductor{Controller: replayed.Controller, turns: script.Turns, goroutines: make([]waiter, script.Goroutines)}
	for _, turn := range c.turns {
		c.goroutines[turn.Goroutine].left = append(c.goroutines[turn.Goroutine].left, turn.Seq)
	}
	processors := quiesce.UseOneProcessor()
	return gate.Hooks{
		Controller: c, GOMAXPROCS: func(int) int { return processors },
		Start: []func(){func() { goroutine.GoHidden(c.run) }},
	}
}

// run gives each turn when the one before it has come to rest.
//
//go:norace
func (c *conductor) run() {
	var yielder quiesce.Yielder
	for _, turn := range c.turns {
		next := &c.goroutines[turn.Goroutine]
		c.mutex.Lock()
		if !next.parked {
			c.awaited = next
			c.own.Prepare(false)
			c.mutex.Unlock()
			c.own.Park()
			c.mutex.Lock()
		}
		c.mutex.Unlock()
		yielder.Yield(c)
		c.mutex.Lock()
		next.parked = false
		next.parker.Unpark()
		c.mutex.Unlock()
	}
}

// TurnIsOver implements [quiesce.Turn].
func (*conductor) TurnIsOver() bool { return false }

// LongestCall implements [quiesce.Turn].
func (*conductor) LongestCall() time.Duration { return 20 * time.Millisecond }

// Before implements [gate.Controller]. A turn is still to be taken here only if the replay's operation has not left the gate where the search's did.
//
//go:norace
func (c *conductor) Before(g *goroutine.G, at site.Text, options []gate.Option) gate.Decision {
	c.await(g)
	return c.Controller.Before(g, at, options)
}

// After implements [gate.Controller].
//
//go:norace
func (c *conductor) After(g *goroutine.G) {
	c.await(g)
	c.Controller.After(g)
}

// await returns once g has taken all the turns that it had after so many events.
//
//go:norace
func (c *conductor) await(g *goroutine.G) {
	if g.Number >= uint64(len(c.goroutines)) {
		return
	}
	for own := &c.goroutines[g.Number]; len(own.left) > 0 && own.left[0] <= g.Seq; own.left = own.left[1:] {
		c.mutex.Lock()
		own.parker.Prepare(false)
		own.parked = true
		if c.awaited == own {
			c.awaited = nil
			c.own.Unpark()
		}
		c.mutex.Unlock()
		own.parker.Park()
	}
}
