package findings

import (
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// nearMisses gathers the near misses of a process that passed.
type nearMisses struct {
	*process
	holding   map[*history.Goroutine][]hold
	orders    map[[2]history.Object][]nesting // by outer and inner lock
	inverted  [][2]nesting
	rereads   map[history.Object]nesting
	reread    []history.Object // the keys of rereads, in order
	writes    map[history.Object]history.Ref
	senders   map[history.Object][]history.Ref // the last sends of a few goroutines
	closings  []closing
	pairs     map[[2]*trace.Site]int // how many candidates each pair of sites has
	overflown bool
}

type hold struct {
	history.Ref
	lock history.Object
}

// A nesting is a lock that was taken while another was held.
type nesting struct {
	outer, inner hold
	guards       []history.Object // the other locks that were held for writing, every time
}

// A closing is a send and a later close of its channel by another goroutine.
type closing struct {
	send, close history.Ref
	channel     history.Object
}

// These bound the cost. The report notes when one of the last three is passed.
const (
	maxSenders  = 4  // of a channel, whose last sends are held against its close
	maxSamples  = 8  // closings for each pair of sites
	maxHeld     = 16 // locks of a goroutine that are held against its next
	maxOrders   = 1 << 18
	maxClosings = 128
)

func newNearMisses(p *process) *nearMisses {
	return &nearMisses{
		process: p, holding: map[*history.Goroutine][]hold{}, orders: map[[2]history.Object][]nesting{},
		rereads: map[history.Object]nesting{}, writes: map[history.Object]history.Ref{},
		senders: map[history.Object][]history.Ref{}, pairs: map[[2]*trace.Site]int{},
	}
}

func (m *nearMisses) observe(e *history.Event) {
	if e.State == nil {
		if e.Kind == trace.End {
			delete(m.holding, e.Goroutine)
		}
		return
	}
	switch e.Kind {
	case trace.Lock, trace.RLock:
		m.acquire(e)
	case trace.Unlock, trace.RUnlock:
		held := m.holding[e.Goroutine]
		for i, candidate := range slices.Backward(held) {
			if candidate.lock == e.Object {
				m.holding[e.Goroutine] = slices.Delete(held, i, i+1)
				break
			}
		}
	case trace.Send:
		m.send(e)
	case trace.Close:
		m.close(e)
	}
	if e.State.Final() {
		delete(m.senders, e.Object)
		if _, needed := m.rereads[e.Object]; !needed {
			delete(m.writes, e.Object)
		}
	}
}

func (m *nearMisses) acquire(e *history.Event) {
	if e.State.Handed { // it is a semaphore, and nobody can be said to hold it
		return
	}
	inner, held := hold{e.Ref, e.Object}, m.holding[e.Goroutine]
	if e.Kind == trace.Lock && e.Object.Class() == trace.ClassRWMutex {
		m.writes[e.Object] = e.Ref
	}
	if len(held) > 0 && !strings.Contains(e.Site.Actual().Source, ".Try") {
		for _, outer := range held {
			if outer.Folded && inner.Folded { // how libraries nest their own locks is their affair
				continue
			}
			if outer.lock != e.Object {
				m.nest(outer, inner, held)
			} else if _, known := m.rereads[e.Object]; !known && e.Kind == trace.RLock {
				m.rereads[e.Object], m.reread = nesting{outer: outer, inner: inner}, append(m.reread, e.Object)
			}
		}
	}
	if len(held) == maxHeld {
		held, m.overflown = slices.Delete(held, 0, 1), true
	}
	m.holding[e.Goroutine] = append(held, inner)
}

func (m *nearMisses) nest(outer, inner hold, held []hold) {
	guards := func(lock history.Object) bool {
		return lock != outer.lock && slices.ContainsFunc(held, func(x hold) bool { return x.lock == lock && x.Kind == trace.Lock })
	}
	key := [2]history.Object{outer.lock, inner.lock}
	known := m.orders[key]
	at := slices.IndexFunc(known, func(n nesting) bool { return n.outer.Site == outer.Site && n.inner.Site == inner.Site })
	switch {
	case at >= 0:
		before := len(known[at].guards)
		known[at].guards = slices.DeleteFunc(known[at].guards, func(lock history.Object) bool { return !guards(lock) })
		if len(known[at].guards) == before {
			return
		}
	case len(m.orders) == maxOrders:
		m.overflown = true
		return
	default:
		n := nesting{outer: outer, inner: inner}
		for _, x := range held {
			if guards(x.lock) {
				n.guards = append(n.guards, x.lock)
			}
		}
		at, known = len(known), append(known, n)
		m.orders[key] = known
	}
	for _, opposite := range m.orders[[2]history.Object{inner.lock, outer.lock}] {
		sites := [2]*trace.Site{opposite.inner.Site, inner.Site}
		if m.pairs[sites] == 0 && known[at].collides(opposite) {
			m.pairs[sites]++
			m.inverted = append(m.inverted, [2]nesting{opposite, known[at]})
		}
	}
}

// collides reports whether n and its opposite could each wait for the other.
func (n nesting) collides(opposite nesting) bool {
	return (n.outer.Kind == trace.Lock || opposite.inner.Kind == trace.Lock) &&
		(n.inner.Kind == trace.Lock || opposite.outer.Kind == trace.Lock) &&
		!slices.ContainsFunc(n.guards, func(lock history.Object) bool { return slices.Contains(opposite.guards, lock) })
}

func (m *nearMisses) send(e *history.Event) {
	// Whatever waits for a goroutine that uninstrumented code started does so out of sight.
	if !e.IsMessage() || e.Folded || e.Goroutine.Origin == history.Adopted {
		return
	}
	senders := m.senders[e.Object]
	if at := slices.IndexFunc(senders, func(r history.Ref) bool { return r.Goroutine == e.Goroutine }); at >= 0 {
		senders[at] = e.Ref
		return
	}
	if len(senders) == maxSenders {
		senders = slices.Delete(senders, 0, 1)
	}
	m.senders[e.Object] = append(senders, e.Ref)
}

func (m *nearMisses) close(e *history.Event) {
	if e.Has(trace.Panicked) || e.Goroutine.Origin == history.Adopted {
		return
	}
	for _, send := range m.senders[e.Object] {
		sites := [2]*trace.Site{send.Site, e.Site}
		switch {
		case send.Goroutine == e.Goroutine || send.Site.Library && e.Site.Library || m.pairs[sites] == maxSamples:
		case len(m.closings) >= maxClosings && m.pairs[sites] > 0:
		case len(m.closings) >= 2*maxClosings:
			m.overflown = true
		default:
			m.pairs[sites]++
			m.closings = append(m.closings, closing{send, e.Ref, e.Object})
		}
	}
}
