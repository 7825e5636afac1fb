package loopback

import (
	"syscall"
	"time"

	"github.com/ddgen/ddgen/internal/base/netfault"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
)

// A Dial is the making of one connection. Its zero value is ready.
type Dial struct {
	conn        Conn
	interrupted bool
}

// Connect returns the dialer's end, or ErrClosed after [Dial.Interrupt]. from may lack an address or a port, and due may be zero.
//
//go:norace
func (d *Dial) Connect(at site.Text, from, to Address, due time.Time) (*Conn, error) {
	g := enter()
	defer mutex.Unlock()
	c := &d.conn
	c.Remote, c.Local = to.dialed()
	if !from.isAny() && from != (Address{isUnix: true}) {
		c.Local = from
	}
	c.Local.port = from.port
	if from.port == 0 && !to.isUnix {
		c.Local.port = firstDialing + world.ports.dialing%numDialing
		world.ports.dialing++
	}
	c.party, c.peer = gate.Installed.Network.Party(g), &Conn{Local: c.Remote, Remote: c.Local, peer: c, accepted: true}
	l, _ := find(c.Remote)
	if l == nil {
		return nil, syscall.ECONNREFUSED
	}
	c.peer.party, world.conns = l.party(), race.Append(world.conns, c)
	if c.disturb(g, onDial).Kind() == netfault.Refusal {
		world.conns = remove(world.conns, c)
		return nil, syscall.ECONNREFUSED
	}
	var err error
	c.writer.setDeadline(at, due)
	for err = c.writer.failure(d.interrupted); err == nil && (c.isHeld() || c.peer.isHeld()); err = c.writer.failure(d.interrupted) {
		c.writer.wait(g)
	}
	c.writer.setDeadline("", time.Time{})
	l, _ = find(c.Remote) // it may have been closed meanwhile
	if err == nil && l == nil {
		err = syscall.ECONNREFUSED
	}
	if err != nil {
		world.conns = remove(world.conns, c)
		return nil, err
	}
	world.conns = race.Append(world.conns, c.peer)
	l.backlog.Push(c.peer)
	l.accepter.wake()
	return c, nil
}

// Interrupt ends the dial, as its context does. Any goroutine may call it.
//
//go:norace
func (d *Dial) Interrupt() {
	mutex.Lock()
	defer mutex.Unlock()
	d.interrupted = true
	d.conn.writer.wake()
}
