package loopback

import (
	"io"
	"syscall"
	"time"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/site"
)

// A Conn is one end of a connection. One goroutine at a time may read from it, and one write.
type Conn struct {
	Local, Remote Address
	peer          *Conn
	party         uint64 // that it belongs to, for a partition
	accepted      bool   // it is the server's end
	asked         bool   // it has read since it last wrote

	sent    container.Queue[segment] // that have yet to arrive at the peer
	arrived container.Queue[[]byte]  // from the peer
	unread  int                      // of the bytes that it has written
	holds   int                      // delays and stalls that keep what it sends from arriving

	closed, writeShut bool
	readShut          bool          // it has shut that itself, or the peer's end of file has arrived
	broken            bool          // it has been reset
	pending           syscall.Errno // the error that has yet to tell of that
	aborts            bool          // it lingers for no time, so that closing it resets the peer

	reader, writer waiter
}

// A segment is bytes, or an end of file, or a reset.
type segment struct {
	bytes []byte // which never change, so that the race detector may see them copied
	reset bool
}

// So many bytes can be written before a write waits for the reader. Linux takes about as many, though it varies.
const tcpCapacity, unixCapacity = 4 << 20, 208 << 10

// Read waits for at least one byte. buffer must not be empty.
//
//go:norace
func (c *Conn) Read(buffer []byte) (int, error) {
	g := enter()
	defer mutex.Unlock()
	for {
		if err := c.reader.failure(c.closed); err != nil {
			return 0, err
		}
		switch {
		case c.arrived.Len() > 0:
			return c.take(buffer[:c.readSize(g, len(buffer))]), nil
		case c.pending != 0 && !c.readShut:
			return 0, c.takeError()
		case c.readShut || c.broken:
			transfers.Load()
			return 0, io.EOF
		}
		c.reader.wait(g)
	}
}

//go:norace
func (c *Conn) take(buffer []byte) (n int) {
	transfers.Load()
	for n < len(buffer) && c.arrived.Len() > 0 {
		first := c.arrived.At(0)
		copied := copy(buffer[n:], *first)
		n, *first = n+copied, (*first)[copied:]
		if len(*first) == 0 {
			c.arrived.Pop()
		}
	}
	c.asked = true
	c.peer.unread -= n
	c.peer.writer.wake()
	return n
}

//go:norace
func (c *Conn) takeError() error {
	err := c.pending
	c.pending = 0
	if err == 0 {
		return syscall.EPIPE
	}
	return err
}

// Write begins a write, and takes as much as it can without waiting. [Conn.WriteRest] takes the rest.
//
//go:norace
func (c *Conn) Write(bytes []byte) (int, error) {
	g := enter()
	defer mutex.Unlock()
	if err := c.writeError(); err != nil || len(bytes) == 0 {
		return 0, err
	}
	return c.writeDisturbed(g, bytes)
}

// WriteRest waits until it has taken all bytes.
//
//go:norace
func (c *Conn) WriteRest(bytes []byte) (n int, err error) {
	g := enter()
	defer mutex.Unlock()
	for {
		if err := c.writeError(); err != nil {
			return n, err
		}
		n += c.put(bytes[n:])
		if n == len(bytes) {
			return n, nil
		}
		c.writer.wait(g)
	}
}

//go:norace
func (c *Conn) writeError() error {
	if err := c.writer.failure(c.closed); err != nil {
		return err
	}
	switch {
	case c.Local.isUnix && (c.broken || c.peer.closed && c.readShut):
		return syscall.EPIPE
	case c.broken || c.writeShut:
		return c.takeError()
	}
	return nil
}

// put sends as many of the bytes as there is room for.
//
//go:norace
func (c *Conn) put(bytes []byte) int {
	room := tcpCapacity - c.unread
	if c.Local.isUnix {
		room = unixCapacity - c.unread
	}
	bytes = bytes[:min(len(bytes), room)]
	if len(bytes) > 0 {
		c.unread += len(bytes)
		c.send(segment{bytes: append([]byte(nil), bytes...)})
	}
	return len(bytes)
}

//go:norace
func (c *Conn) send(s segment) {
	transfers.Add(1)
	c.sent.Push(s)
	c.deliver()
}

// deliver lets all that c has sent arrive, unless a fault holds it up.
//
//go:norace
func (c *Conn) deliver() {
	for c.sent.Len() > 0 && !c.isHeld() {
		c.peer.receive(c.sent.Pop())
	}
	if c.closed && c.sent.Len() == 0 && c.peer.closed && c.peer.sent.Len() == 0 {
		world.conns = remove(remove(world.conns, c), c.peer)
	}
}

//go:norace
func (c *Conn) receive(s segment) {
	switch {
	case c.broken:
	case s.reset:
		c.reset()
	case s.bytes == nil:
		c.readShut = true
	case c.closed:
		c.broken = true
		c.send(segment{reset: true})
	default:
		c.arrived.Push(s.bytes)
	}
	c.reader.wake()
}

// reset leaves the bytes that have arrived to be read, as Linux does.
//
//go:norace
func (c *Conn) reset() {
	c.broken, c.pending = true, syscall.ECONNRESET
	if c.readShut {
		c.pending = syscall.EPIPE
	}
	c.reader.wake()
	c.writer.wake()
}

// Shut ends reading or writing.
//
//go:norace
func (c *Conn) Shut(writing bool) error {
	mutex.Lock()
	defer mutex.Unlock()
	switch {
	case c.closed:
		return ErrClosed
	case !c.Local.isUnix && (c.broken || c.writeShut && c.peer.writeShut):
		return syscall.ENOTCONN
	case !writing:
		c.readShut = true
		c.reader.wake()
	case !c.writeShut:
		c.writeShut = true
		c.writer.wake()
		c.send(segment{})
	}
	return nil
}

// SetLinger says whether Close is to reset the peer.
//
//go:norace
func (c *Conn) SetLinger(seconds int) {
	mutex.Lock()
	defer mutex.Unlock()
	c.aborts = seconds == 0
}

// Close resets the peer if there are unread bytes.
//
//go:norace
func (c *Conn) Close() {
	mutex.Lock()
	defer mutex.Unlock()
	c.close(c.aborts || c.arrived.Len() > 0)
}

//go:norace
func (c *Conn) close(reset bool) {
	if c.closed {
		return
	}
	c.closed, c.writeShut, c.arrived = true, true, container.Queue[[]byte]{}
	for _, w := range [...]*waiter{&c.reader, &c.writer} {
		w.setDeadline("", time.Time{})
		w.wake()
	}
	c.send(segment{reset: reset})
}

// SetDeadline takes the zero time for none.
//
//go:norace
func (c *Conn) SetDeadline(at site.Text, due time.Time, read, write bool) {
	mutex.Lock()
	defer mutex.Unlock()
	if read && !c.closed {
		c.reader.setDeadline(at, due)
	}
	if write && !c.closed {
		c.writer.setDeadline(at, due)
	}
}
