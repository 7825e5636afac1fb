package loopback

import (
	"syscall"
	"time"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
)

// A Listener takes the dials of one address.
type Listener struct {
	address  Address
	only6    bool // it listens at every IPv6 address, and at none of IPv4
	name     string
	closed   bool
	backlog  container.Queue[*Conn]
	accepter waiter
}

// Listen fails only if the address is in use. A port of 0 is chosen here.
//
//go:norace
func Listen(address Address, only6 bool) (*Listener, error) {
	mutex.Lock()
	defer mutex.Unlock()
	l := &Listener{address: address, only6: only6}
	for tries := 0; address.port == 0 && !address.isUnix && tries < numListening; tries++ {
		l.address.port = firstListening + world.ports.listening%numListening
		world.ports.listening++
		if !l.clashes() {
			break
		}
	}
	if !address.isUnix && l.clashes() { // the system has given a Unix socket its path
		return nil, syscall.EADDRINUSE
	}
	world.listeners = race.Append(world.listeners, l)
	return l, nil
}

//go:norace
func (l *Listener) clashes() bool {
	for _, other := range world.listeners {
		if !other.closed && (other.covers(l.address) || l.covers(other.address)) {
			return true
		}
	}
	return false
}

// covers reports whether a dial of to would come to l.
//
//go:norace
func (l *Listener) covers(to Address) bool {
	switch own := l.address; {
	case own.isUnix != to.isUnix || own.port != to.port:
		return false
	case !own.isAny():
		return own == to
	case own.is4():
		return to.is4()
	}
	return !l.only6 || !to.is4()
}

// find returns the latest listener that is open at an address. known says whether the program has ever listened at its port.
//
//go:norace
func find(to Address) (open *Listener, known bool) {
	for _, l := range world.listeners {
		known = known || !to.isUnix && l.address.port == to.port
		if !l.closed && l.covers(to) {
			open = l
		}
	}
	return open, known || open != nil
}

// Serves reports whether a dial of one of this machine's addresses is for [Dial]. If not, it may lead to another program.
//
//go:norace
func Serves(to Address) bool {
	mutex.Lock()
	defer mutex.Unlock()
	_, known := find(to)
	return known
}

// Address has the port that was chosen.
//
//go:norace
func (l *Listener) Address() Address { return l.address }

// SetName gives the address as reports are to spell it.
//
//go:norace
func (l *Listener) SetName(name string) { l.name = name }

// Accept waits for a connection. One goroutine at a time may call it.
//
//go:norace
func (l *Listener) Accept() (*Conn, error) {
	g := enter()
	defer mutex.Unlock()
	gate.Installed.Network.Join(g, l.party())
	for {
		if err := l.accepter.failure(l.closed); err != nil {
			return nil, err
		} else if l.backlog.Len() > 0 {
			return l.backlog.Pop(), nil
		}
		l.accepter.wait(g)
	}
}

// SetDeadline takes the zero time for none. A listener has no use for one to write.
//
//go:norace
func (l *Listener) SetDeadline(at site.Text, due time.Time, read, _ bool) {
	mutex.Lock()
	defer mutex.Unlock()
	if read && !l.closed {
		l.accepter.setDeadline(at, due)
	}
}

// Close resets the connections that have not been accepted.
//
//go:norace
func (l *Listener) Close() {
	mutex.Lock()
	defer mutex.Unlock()
	l.closed = true
	l.accepter.setDeadline("", time.Time{})
	l.accepter.wake()
	for l.backlog.Len() > 0 {
		l.backlog.Pop().close(true)
	}
}
