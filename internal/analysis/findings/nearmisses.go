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

func (h *nearMisses) observe(e *history.Event) {
	if e.State == nil {
		if e.Kind == trace.End {
			delete(h.holding, e.Goroutine)
		}
		return
	}
	switch e.Kind {
	case trace.Lock, trace.RLock:
		h.acquire(e)
	case trace.Unlock, trace.RUnlock:
		held := h.holding[e.Goroutine]
		for i, candidate := range slices.Backward(held) {
			if candidate.lock == e.Object {
				h.holding[e.Goroutine] = slices.Delete(held, i, i+1)
				break
			}
		}
	case trace.Send:
		h.send(e)
	case trace.Close:
		h.close(e)
	}
	if e.State.Final() {
		delete(h.senders, e.Object)
		if _, needed := h.rereads[e.Object]; !needed {
			delete(h.writes, e.Object)
		}
	}
}

func (h *nearMisses) acquire(e *history.Event) {
	if e.State.Handed { // it is a semaphore, and nobody can be said to hold it
		return
	}
	inner, held := hold{e.Ref, e.Object}, h.holding[e.Goroutine]
	if e.Kind == trace.Lock && e.Object.Class() == trace.ClassRWMutex {
		h.writes[e.Object] = e.Ref
	}
	if len(held) > 0 && !strings.Contains(e.Site.Source, ".Try") {
		for _, outer := range held {
			if outer.lock != e.Object {
				h.nest(outer, inner, held)
			} else if _, known := h.rereads[e.Object]; !known && e.Kind == trace.RLock {
				h.rereads[e.Object], h.reread = nesting{outer: outer, inner: inner}, append(h.reread, e.Object)
			}
		}
	}
	if len(held) == maxHeld {
		held, h.overflown = slices.Delete(held, 0, 1), true
	}
	h.holding[e.Goroutine] = append(held, inner)
}

func (h *nearMisses) nest(outer, inner hold, held []hold) {
	guards := func(lock history.Object) bool {
		return lock != outer.lock && slices.ContainsFunc(held, func(x hold) bool { return x.lock == lock && x.Kind == trace.Lock })
	}
	key := [2]history.Object{outer.lock, inner.lock}
	known := h.orders[key]
	at := slices.IndexFunc(known, func(n nesting) bool { return n.outer.Site == outer.Site && n.inner.Site == inner.Site })
	switch {
	case at >= 0:
		before := len(known[at].guards)
		known[at].guards = slices.DeleteFunc(known[at].guards, func(lock history.Object) bool { return !guards(lock) })
		if len(known[at].guards) == before {
			return
		}
	case len(h.orders) == maxOrders:
		h.overflown = true
		return
	default:
		n := nesting{outer: outer, inner: inner}
		for _, x := range held {
			if guards(x.lock) {
				n.guards = append(n.guards, x.lock)
			}
		}
		at, known = len(known), append(known, n)
		h.orders[key] = known
	}
	for _, opposite := range h.orders[[2]history.Object{inner.lock, outer.lock}] {
		sites := [2]*trace.Site{opposite.inner.Site, inner.Site}
		if h.pairs[sites] == 0 && known[at].collides(opposite) {
			h.pairs[sites]++
			h.inverted = append(h.inverted, [2]nesting{opposite, known[at]})
		}
	}
}

// collides reports whether n and its opposite could each wait for the other.
func (n nesting) collides(opposite nesting) bool {
	return (n.outer.Kind == trace.Lock || opposite.inner.Kind == trace.Lock) &&
		(n.inner.Kind == trace.Lock || opposite.outer.Kind == trace.Lock) &&
		!slices.ContainsFunc(n.guards, func(lock history.Object) bool { return slices.Contains(opposite.guards, lock) })
}

func (h *nearMisses) send(e *history.Event) {
	// Whatever waits for a goroutine that uninstrumented code started, such as an errgroup, does so out of sight.
	if !e.IsMessage() || e.Goroutine.Origin == history.Adopted {
		return
	}
	senders := h.senders[e.Object]
	if at := slices.IndexFunc(senders, func(r history.Ref) bool { return r.Goroutine == e.Goroutine }); at >= 0 {
		senders[at] = e.Ref
		return
	}
	if len(senders) == maxSenders {
		senders = slices.Delete(senders, 0, 1)
	}
	h.senders[e.Object] = append(senders, e.Ref)
}

func (h *nearMisses) close(e *history.Event) {
	if e.Has(trace.Panicked) || e.Goroutine.Origin == history.Adopted {
		return
	}
	for _, send := range h.senders[e.Object] {
		sites := [2]*trace.Site{send.Site, e.Site}
		switch {
		case send.Goroutine == e.Goroutine || h.pairs[sites] == maxSamples:
		case len(h.closings) >= maxClosings && h.pairs[sites] > 0:
		case len(h.closings) >= 2*maxClosings:
			h.overflown = true
		default:
			h.pairs[sites]++
			h.closings = append(h.closings, closing{send, e.Ref, e.Object})
		}
	}
}
