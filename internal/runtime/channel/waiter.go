package channel

import (
	"runtime"
	"time"
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/race"
)

// A Debugger is the channel of the debugger alternative. The parked goroutine
// sends on it, because the race detector takes a send for an access by the
// sender, and a receive for none.
type Debugger = chan<- struct{}

// The states of a parking.
const (
	idle      = iota // not waiting, or woken by a native case
	waiting          // in the native select, about to be, or just out of it
	roused           // taken out of the native select in order to enter it again
	requested        // as roused, with a request to serve first
	served           // a peer has finished with it; see parking.winner
	errand           // it must put its value in the buffer itself; see fetch
)

// A parking is a goroutine's means of waiting.
type parking struct {
	g        *goroutine.G
	debugger chan struct{}
	state    race.Uint64
	deciding race.Mutex // held from taking the debugger alternative until state says why
	waiters  []waiter   // one for each case with a channel
	cells    *cell      // spare
	request  func()

	// These are set by the peer that serves it.
	winner  *waiter // nil if the operation must be tried again
	relieve bool    // it was the first of several senders

	before, after *race.Edge // the goroutine's past, and its peer's
}

// A waiter is one case of a parked goroutine.
type waiter struct {
	parking        *parking
	queue          *waiters
	previous, next *waiter
	record         *record
	cell           *cell
	site           uint32
	index          int32       // of the case
	unarmed        race.Uint64 // 1 if the case is left out of the native select
}

// A cell holds a waiter's value where peers can reach it, since stacks move.
type cell struct {
	element Element
	value   unsafe.Pointer
	next    *cell
}

// waiters is a queue in order of arrival.
type waiters struct{ first, last *waiter }

//go:norace
func (q *waiters) add(w *waiter) {
	w.queue, w.previous, w.next = q, q.last, nil
	if q.last == nil {
		q.first = w
	} else {
		q.last.next = w
	}
	q.last = w
}

//go:norace
func (w *waiter) unlink() {
	q := w.queue
	if q == nil {
		return
	}
	if w.previous == nil {
		q.first = w.next
	} else {
		w.previous.next = w.next
	}
	if w.next == nil {
		q.last = w.previous
	} else {
		w.next.previous = w.previous
	}
	w.queue, w.previous, w.next = nil, nil, nil
}

// claim takes the first waiter that is still waiting out of the queue and out
// of its native select. The caller must then call serve on its parking.
//
//go:norace
func (s *state) claim(q *waiters, g *goroutine.G) *waiter {
	for w := q.first; w != nil; {
		next := w.next
		if !w.parking.reachableBy(g) {
			s.shared = true // they can only meet natively
		} else if w.unlink(); w.parking.seize() {
			return w
		}
		w = next
	}
	return nil
}

// reachableBy reports whether g may touch p's debugger channel, which is fatal from outside its bubble.
//
//go:norace
func (p *parking) reachableBy(g *goroutine.G) bool { return p.g.Bubble == 0 || p.g.Bubble == g.Bubble }

// seize takes the debugger alternative of p's select, unless something else ends the wait first.
// The caller must then call decide.
//
// It never blocks on the channel. So the alternative is never ready when p
// enters its select, and success proves that none of p's armed cases was.
//
//go:norace
func (p *parking) seize() bool {
	for tries := 0; ; tries++ {
		switch p.state.Load() {
		case waiting:
			if p.takeAlternative() {
				return true
			}
		case roused, requested:
		default:
			return false
		}
		pause(tries)
	}
}

//go:norace
func (p *parking) takeAlternative() (taken bool) {
	p.deciding.Lock()
	race.Disable()
	select {
	case <-p.debugger:
		taken = true
	default:
		p.deciding.Unlock()
	}
	race.Enable()
	return taken
}

// decide tells the goroutine why it was seized.
//
//go:norace
func (p *parking) decide(state uint64) {
	p.state.Store(state)
	p.deciding.Unlock()
}

// pause waits for a goroutine that is a few instructions from what is wanted of it.
// It may be running, or lack a thread, or its thread may lack a processor.
//
//go:norace
func pause(tries int) {
	if tries < spins {
		return
	}
	if g, _ := goroutine.Current(); tries < spins+yields || g.Bubble != 0 {
		runtime.Gosched()
		return
	}
	race.Disable()
	time.Sleep(10 * time.Microsecond)
	race.Enable()
}

const spins, yields = 50, 8

// serve ends a claim. winner is the case that was done for the goroutine, or nil.
//
//go:norace
func (p *parking) serve(winner *waiter) {
	p.winner = winner
	p.decide(served)
}

// arm adds a waiting sender to its native select or takes it out. Its record must be locked.
//
// Of the senders that wait on a full buffer, only the first is armed once an
// instrumented receiver has been seen: a receive would let Go move the value of
// any armed one into the buffer, unobserved.
//
//go:norace
func (w *waiter) arm(armed bool) {
	if w.armed() == armed {
		return
	}
	if w.setArmed(armed); w.parking.seize() {
		w.parking.decide(roused)
	}
}

//go:norace
func (w *waiter) armed() bool { return w.unarmed.Load() == 0 }

//go:norace
func (w *waiter) setArmed(armed bool) {
	if !armed {
		w.unarmed.Store(1)
	} else if !w.armed() {
		w.unarmed.Store(0)
	}
}

// mayDisarm reports whether whoever leaves the queue before w will be able to arm it.
//
//go:norace
func (s *state) mayDisarm(w *waiter) bool {
	return w.parking.g.Bubble == 0 || w.parking.g.Bubble == s.bubble
}

// Interrupt has g run request through its debugger alternative, and reports
// whether g was parked in a channel operation and so does. g keeps its place
// meanwhile, and its peers wait for it. g must not be in a synctest bubble.
//
//go:norace
func Interrupt(g *goroutine.G, request func()) bool {
	p, _ := g.Parking.(*parking)
	if p == nil || !p.seize() {
		return false
	}
	p.request = request
	p.decide(requested)
	return true
}

//go:norace
func parkingOf(g *goroutine.G) *parking {
	p, _ := g.Parking.(*parking)
	if p == nil {
		p = &parking{g: g, debugger: make(chan struct{})}
		g.Parking = p
	}
	return p
}

const maxSpareCells = 8

//go:norace
func (p *parking) takeCell(element Element) *cell {
	spare := &p.cells
	for count := 0; *spare != nil; count++ {
		c := *spare
		if c.element == element {
			*spare = c.next
			return c
		}
		if spare = &c.next; count > maxSpareCells+len(p.waiters) {
			*spare = nil
		}
	}
	return &cell{element: element, value: element.allocate()}
}

//go:norace
func (p *parking) returnCell(c *cell) {
	c.element.clear(c.value)
	c.next, p.cells = p.cells, c
}
