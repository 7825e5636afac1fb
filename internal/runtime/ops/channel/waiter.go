package channel

import (
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
)

// A Debugger is the channel of the debugger alternative. The parked goroutine
// sends on it, because the race detector takes a send for an access by the
// sender, and a receive for none.
type Debugger = chan<- struct{}

// The states of a parking.
//
// A parking has no lock. Its goroutine owns it, and its G, except from a successful seize to the matching decide.
// For that time the goroutine is out of its native select and only polls the state, and the peer that seized it is the
// sole owner. The debugger channel is unbuffered and a seize never blocks on it, so Go lets at most one peer in for
// each entry into the select, and none once a native case has been taken.
//
//	idle, served -> waiting    the goroutine, when its waiters are queued and before it unlocks their records
//	waiting -> idle            the goroutine, when a native case has ended the wait
//	waiting -> any other       the peer that has seized it, as its last write to the parking
//	requested -> waiting       the goroutine, when it has run the request
//	delegated -> waiting       the goroutine, which hands the parking back to the same peer
//	repark -> waiting          a compare-and-swap, by the goroutine to park again or by a peer to seize it once more
//
// Each change is a release and each poll an acquire, which hands over all the other fields with it.
// A peer finds a parking through a waiter in a queue, under that record's lock. The goroutine takes the same lock to
// unlink a waiter before it reuses it, unless the peer that served it has done so. So no peer can take a later wait for this one.
//
// There is one exception. A wait on nothing but one confined channel can be ended only under that record's
// lock, so serveLone serves it with no seize, and takes the debugger alternative afterwards to wake it.
const (
	idle      = iota // not waiting, or woken by a native case
	waiting          // in the native select, about to be, or out of it and awaiting a decision
	repark           // taken out of the native select in order to enter it again
	requested        // as repark, with a request to run first
	served           // a peer has finished with it; see parking.winner
	delegated        // it must do something on its own goroutine; see delegate
)

// A parking is a goroutine's means of waiting. What every wait writes comes first, in two cache lines.
type parking struct {
	state   race.Uint64
	waiters []waiter // one for each case with a channel
	cells   *cell    // spare

	// These are set by the peer that serves it.
	winner   *waiter    // nil if the operation must be tried again
	after    *race.Edge // the peer's past
	armsNext bool       // it was the first of several senders, and must arm the next as it leaves
	closed   bool       // the winner is a receive, and its channel was closed

	listens        bool // it receives from debugger instead, so that a stack dump says what it waits to do
	sends          bool // one of its cases does
	awaitsDecision bool // it sleeps on decision
	one            [1]waiter

	g                     *goroutine.G
	debugger              chan struct{}
	lastSend, lastReceive lookup
	request               func()
	nextHeld              *parking   // see hold
	before                *race.Edge // the goroutine's past

	// After runDelegated, the goroutine locks decision twice and so sleeps until the next decide unlocks it.
	decision race.Mutex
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
	unarmed        race.Uint64 // 1 if the case is left out of the native select; written under the record's lock, read without
}

// A cell holds a waiter's value where peers can reach it, since stacks move.
// value is a heap allocation of the element's type, and is zero while the cell is spare.
type cell struct {
	element Element
	value   unsafe.Pointer
	next    *cell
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
		case repark, requested:
			tries = max(tries, race.Spins) // it may be next in line for this very thread
		default:
			return false
		}
		race.Pause(tries)
	}
}

// intercept seizes a goroutine that was told to park again and has yet to run. That proves nothing about its cases.
//
//go:norace
func (p *parking) intercept() bool {
	return p.state.Load() == repark && p.state.CompareAndSwap(repark, waiting)
}

// takeAlternative makes one try at the debugger alternative.
//
//go:norace
func (p *parking) takeAlternative() (taken bool) {
	race.Disable()
	if p.listens { // if that is out of date, nobody is there to meet
		select {
		case p.debugger <- struct{}{}:
			taken = true
		default:
		}
	} else {
		select {
		case <-p.debugger:
			taken = true
		default:
		}
	}
	race.Enable()
	return taken
}

// decide tells the goroutine why it was seized.
//
//go:norace
func (p *parking) decide(state uint64) {
	if race.Enabled && p.awaitsDecision {
		p.awaitsDecision = false
		defer p.decision.Unlock()
	}
	p.state.Publish(state)
}

// serve ends the claim of w. Unless done is set, its goroutine must try its operation again.
//
//go:norace
func (w *waiter) serve(done bool) {
	p := w.parking
	p.winner = nil
	if done {
		p.winner = w
	}
	w.unlink()
	p.decide(served)
}

// Interrupt has g run request through its debugger alternative, and reports
// whether g was parked in a channel operation and so does. g keeps its place
// meanwhile, and its peers wait for it. g must not be in a synctest bubble,
// and request must not panic or use an instrumented channel operation.
//
//go:norace
func Interrupt(g *goroutine.G, request func()) bool {
	p, _ := g.Parking.(*parking)
	// A peer may be holding it while that peer waits for another that has been interrupted, so this cannot wait for long.
	for tries := 0; p != nil && tries < race.Spins+4; tries++ {
		if state := p.state.Load(); state == waiting && p.takeAlternative() {
			p.request = request
			p.decide(requested)
			return true
		} else if state == idle || state == served {
			break
		}
		race.Pause(tries)
	}
	return false
}

// newParking returns a parking with a cell for each of the cases.
//
//go:norace
func newParking(g *goroutine.G, cases []*Case) *parking {
	p := &parking{g: g, debugger: make(chan struct{})}
	p.waiters = p.one[:0]
	for _, c := range cases {
		if c.record != nil {
			p.cells = &cell{c.element, c.element.allocate(), p.cells}
		}
	}
	return p
}

const maxSpareCells = 8

// takeCell returns a spare cell for the element, or a new one.
//
//go:norace
func (p *parking) takeCell(element Element) *cell {
	spare := &p.cells
	for count := 0; *spare != nil; count++ {
		c := *spare
		if same(c.element, element) {
			*spare = c.next
			return c
		}
		spare = &c.next
		if count > maxSpareCells+len(p.waiters) {
			*spare = nil
		}
	}
	return &cell{element: element, value: element.allocate()}
}
