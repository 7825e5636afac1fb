package loopback

import (
	"syscall"

	"github.com/ddgen/ddgen/internal/base/netfault"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// At each dial, write and read the schedule is asked for a fault. No fault loses, repeats or reorders bytes in the middle of a stream.
//
// A partition needs nodes, and a process does not say what its nodes are. So each end of a connection belongs to a party: an accepted one
// to its listener, and a dialed one to that of its goroutine; see [gate.Network]. A partition sets one party apart, or a dialer together
// with some listener, which may be the same node's. However wrong that guess is, a real network could hold up just those connections.

// The faults that can strike each operation.
const (
	slowing netfault.Set = 1<<netfault.Delay | 1<<netfault.Stall | 1<<netfault.Partition | 1<<netfault.OneWay
	onDial               = slowing | 1<<netfault.Refusal
	onWrite              = slowing | 1<<netfault.Reset
)

// draw asks the schedule for a fault at one of g's events, which is its latest if later is 0, and its next if that is 1.
//
//go:norace
func draw(g *goroutine.G, possible netfault.Set, later uint64) netfault.Fault {
	return gate.Installed.Network.Disturb(g, g.Seq-1+later, possible)
}

//go:norace
func note(g *goroutine.G, fault netfault.Fault, companion string) {
	g.Note(&trace.Record{Kind: trace.Fault, Value: int64(fault), Payload: []byte(companion)})
}

// readSize returns how many bytes a read may take, of those that it asks for.
//
//go:norace
func (c *Conn) readSize(g *goroutine.G, asked int) int {
	size := 0
	for i := 0; i < c.arrived.Len() && size < asked; i++ {
		size = min(asked, size+len(*c.arrived.At(i)))
	}
	if size == 1 {
		return size
	}
	fault := draw(g, 1<<netfault.ShortRead, 1)
	if fault == 0 {
		return size
	}
	note(g, fault, "")
	return 1 + fault.Among(size-1)
}

//go:norace
func (c *Conn) writeDisturbed(g *goroutine.G, bytes []byte) (n int, err error) {
	possible := onWrite
	if c.accepted && c.asked {
		possible |= 1 << netfault.LostAnswer
	}
	c.asked = false
	switch fault := c.disturb(g, possible); fault.Kind() {
	case netfault.LostAnswer:
		c.sever()
		return len(bytes), nil
	case netfault.Reset:
		n = c.put(bytes[:max(0, fault.Among(2*len(bytes))-len(bytes))]) // half of the time, none gets through
		c.sever()
		c.pending = 0
		return n, syscall.ECONNRESET
	}
	return c.put(bytes), nil
}

// sever resets both ends at once, as something between them may.
//
//go:norace
func (c *Conn) sever() {
	for _, end := range [...]*Conn{c, c.peer} {
		if !end.broken {
			end.reset()
		}
	}
}

// disturb draws a fault for the dial or the write that g has just logged. If that is one that lasts, it begins now.
//
//go:norace
func (c *Conn) disturb(g *goroutine.G, possible netfault.Set) netfault.Fault {
	fault, companion := draw(g, possible, 0), ""
	var ender gate.Ringer
	switch fault.Kind() {
	case 0:
		return 0
	case netfault.Delay, netfault.Stall:
		c.holds++
		ender = (*hold)(c)
	case netfault.Partition, netfault.OneWay:
		p := &partition{struck: c, inside: [2]uint64{c.party, c.party}, oneWay: fault.Kind() == netfault.OneWay, sparesRoot: fault.Among(1<<16) < 1<<15}
		if l := c.companion(fault); l != nil {
			p.inside[1], companion = l.party(), l.name
		}
		world.partitions, ender = race.Append(world.partitions, p), p
	}
	note(g, fault, companion)
	if clock := gate.Installed.Clock; ender != nil {
		clock.Set(&gate.Alarm{Ringer: ender}, clock.Now().Add(fault.Duration()))
	}
	return fault
}

// companion returns the listener that a partition sets apart together with a dialer, or nil.
//
//go:norace
func (c *Conn) companion(fault netfault.Fault) *Listener {
	var others []*Listener
	for _, l := range world.listeners {
		if l.party() == c.party { // it is a server's end, or a handler has dialed
			return nil
		} else if !l.closed && l.party() != c.peer.party {
			others = race.Append(others, l)
		}
	}
	return race.Append(others, nil)[fault.Among(len(others)+1)]
}

// party stays the same when a listener is opened again.
//
//go:norace
func (l *Listener) party() uint64 { return wire.MixString(uint64(l.address.port), l.address.path) | 1 }

// isHeld reports whether a fault keeps what c sends from arriving.
//
//go:norace
func (c *Conn) isHeld() bool {
	for _, p := range world.partitions {
		if p.cuts(c) {
			return true
		}
	}
	return c.holds > 0
}

// resume follows the end of a fault. It also wakes a dial, which waits as a write does.
//
//go:norace
func (c *Conn) resume() {
	c.deliver()
	c.writer.wake()
}

// A hold is a connection as the alarm sees it that ends a delay or a stall.
type hold Conn

// Ring implements [gate.Ringer].
//
//go:norace
func (h *hold) Ring() {
	mutex.Lock()
	defer mutex.Unlock()
	h.holds--
	(*Conn)(h).resume()
}

// A partition holds up all that would cross between its inside and the rest. When it heals, that arrives, as TCP sends it again.
type partition struct {
	struck     *Conn     // at whose dial or write it began
	inside     [2]uint64 // parties
	oneWay     bool      // what goes in does arrive
	sparesRoot bool      // main and the tests still reach all nodes, as a client on the right side would
}

//go:norace
func (p *partition) has(c *Conn) bool { return c.party == p.inside[0] || c.party == p.inside[1] }

//go:norace
func (p *partition) isBeyond(c *Conn) bool {
	return !p.has(c) && (!p.sparesRoot || c.party != gate.RootParty)
}

//go:norace
func (p *partition) cuts(from *Conn) bool {
	switch {
	case from == p.struck:
		return true
	case from.peer == p.struck:
		return !p.oneWay
	}
	return p.has(from) && p.isBeyond(from.peer) || !p.oneWay && p.has(from.peer) && p.isBeyond(from)
}

// Ring implements [gate.Ringer].
//
//go:norace
func (p *partition) Ring() {
	mutex.Lock()
	defer mutex.Unlock()
	world.partitions = remove(world.partitions, p)
	conns := make([]*Conn, len(world.conns)) // the list may shrink meanwhile
	race.Copy(conns, world.conns)
	for _, c := range conns {
		c.resume()
	}
}
