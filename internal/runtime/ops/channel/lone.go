package channel

import (
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/memory"
)

// Do does a lone send or receive, however long it must wait for that, and reports whether a receive found the channel open.
// It is [operation.run] for one case, with the usual course of things laid out in one frame.
//
//go:norace
func Do(at site.Text, channel unsafe.Pointer, element Element, onStack unsafe.Pointer, send bool) (open bool) {
	value := memory.Hide(onStack) // the calls through Element keep no pointer, but would make it seem to escape
	if channel == nil || gate.Controlled() {
		return performLone(at, channel, element, value, send)
	}
	g, id := goroutine.Current()
	if g.ID != id || goroutine.Observers != nil {
		g = gate.Current(at)
	}
	p, _ := g.Parking.(*parking)
	var number uint32
	var r *record
	if last := p.lastLone(send); last != nil && last.serves(at, channel) {
		number, r = last.site, last.record
	} else {
		number, r = last.resolve(g, at, channel)
	}
	if !r.TryLock() {
		r.Lock()
	}
	s := &r.State
	// With no peer waiting on a confined channel, the buffer alone decides.
	alone := s.confined && g.Bubble == 0 && s.peers(send).first == nil
	if alone && send && s.stamps.Len() < s.capacity {
		(*header)(channel).put(element, value)
		logBuffered(r, g, number, 0)
		r.Unlock()
		return false
	}
	if alone && !send && s.stamps.Len() > 0 {
		(*header)(channel).take(element, value)
		logTaken(r, g, number, 0, element, value)
		r.Unlock()
		return true
	}

	var local Case // a literal would be built apart and copied
	local.at, local.channel, local.element, local.value, local.send = at, channel, element, value, send
	local.record, local.site = r, number
	c := memory.Hidden(&local)
	for !alone || p == nil {
		switch c.try(g) {
		case completed:
			r.Unlock()
			c.wakeServed()
			return c.open
		case sendOnClosed:
			c.panicOnClosed(g, []*record{r})
		}
		if p != nil {
			break
		}
		r.Unlock() // allocating may mean helping the collector, which no lock should wait for
		p, alone = newParking(g, []*Case{c}), false
		g.Parking = p
		r.Lock()
	}
	// The rest is prepare, park and finish for one case; see wait.go.
	g.BlockOn(c.kind(), c.site, &r.Object)
	p.waiters, p.sends = p.waiters[:1], send
	w := &p.waiters[0]
	w.join(p, c)
	p.begin()
	r.Unlock()
	if race.Enabled {
		p.before = race.Release()
	}
	if race.Enabled || w.armed() {
		return c.await(p, false)
	}
	p.parkUnarmed()
	if p.state.Load() != served || p.winner == nil || p.armsNext {
		return c.await(p, true)
	}
	if !send {
		element.move(c.value, w.cell.value)
	}
	p.retire(w)
	return !p.closed
}

// A lookup remembers what a goroutine's latest lone send or receive resolved to, since a loop repeats it.
// Only that goroutine uses it. The watch proves that the address is still the same channel's.
type lookup struct {
	at     site.Text
	site   uint32
	record *record
	watch  memory.Watch // the record's, which is not read before it is locked, since another processor may have it
}

// lastLone returns nil until the goroutine has waited once, and so has a parking.
//
//go:norace
func (p *parking) lastLone(send bool) *lookup {
	switch {
	case p == nil:
		return nil
	case send:
		return &p.lastSend
	}
	return &p.lastReceive
}

//go:norace
func (l *lookup) serves(at site.Text, channel unsafe.Pointer) bool {
	return unsafe.StringData(string(l.at)) == unsafe.StringData(string(at)) && len(l.at) == len(at) && l.watch.Watches(channel)
}

// resolve finds the site's number and the channel's record, and remembers them unless l is nil.
//
//go:norace
func (l *lookup) resolve(g *goroutine.G, at site.Text, channel unsafe.Pointer) (uint32, *record) {
	number, r := goroutine.Site(at), recordOf(g, at, channel)
	if l != nil {
		*l = lookup{at, number, r, r.Watch()}
	}
	return number, r
}

// performLone is the general way, kept out of line so that the frame of Do stays small.
//
//go:norace
//go:noinline
func performLone(at site.Text, channel unsafe.Pointer, element Element, value unsafe.Pointer, send bool) (open bool) {
	local := Case{at: at, channel: channel, element: element, value: value, send: send}
	c := memory.Hidden(&local)
	perform(at, []*Case{c}, nil, true)
	return c.open
}

// await takes over the wait of a lone case that has joined its queue. seized says that
// the goroutine has parked already, and that a peer has taken its debugger alternative.
//
//go:norace
func (c *Case) await(p *parking, seized bool) (open bool) {
	var local operation
	local.g, local.at, local.cases, local.blocks = p.g, c.at, []*Case{c}, true
	op := memory.Hidden(&local)
	if p.finish(op, p.park(op, seized)) == None {
		op.run()
	}
	return c.open
}
