// Package remote is the console's end of the connection to the debugger in a process.
package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/ddgen/ddgen/internal/base/protocol"
)

// DefaultLease is how long an attached process waits for a console that says nothing.
const DefaultLease = 10 * time.Second

// ErrGone is the error of every call once the connection has ended.
var ErrGone = errors.New("the process has ended, or its connection is lost")

var errSilent = errors.New("it does not answer")

// A Process is one that can be controlled. Its methods may be called concurrently.
type Process struct {
	Hello protocol.Hello

	connection io.ReadWriteCloser
	writing    sync.Mutex
	life       context.Context // its cause is why the connection has ended
	end        context.CancelCauseFunc

	mutex   sync.Mutex
	lastID  uint64
	waiting map[uint64]chan protocol.Reply
	onHits  func([]protocol.Hit)
}

// Connect reads the process's greeting from connection, which it then owns. That does not disturb the process.
//
// With a lease, the process runs on if it hears nothing for that long, and counts as
// gone if it says nothing for that long. Both hold from the first call on.
func Connect(connection io.ReadWriteCloser, lease time.Duration) (*Process, error) {
	p := &Process{connection: connection, waiting: map[uint64]chan protocol.Reply{}}
	p.life, p.end = context.WithCancelCause(context.Background())
	reader := bufio.NewReader(connection)
	timeout := time.AfterFunc(max(lease, DefaultLease), func() { connection.Close() })
	err := protocol.Read(reader, &p.Hello)
	if !timeout.Stop() {
		err = errSilent
	} else if err == nil && p.Hello.Version != protocol.Version {
		err = fmt.Errorf("it speaks version %d of the control protocol, and this ddgen version %d; use the ddgen that built it", p.Hello.Version, protocol.Version)
	}
	if err != nil {
		connection.Close()
		return nil, err
	}
	go p.read(reader)
	if lease > 0 {
		go p.renew(lease)
	}
	return p, nil
}

func (p *Process) read(reader io.Reader) {
	for {
		var reply protocol.Reply
		if err := protocol.Read(reader, &reply); err != nil {
			p.Abort(err)
			return
		}
		p.mutex.Lock()
		waiter, onHits := p.waiting[reply.ID], p.onHits
		delete(p.waiting, reply.ID)
		p.mutex.Unlock()
		if waiter != nil {
			waiter <- reply
		} else if onHits != nil {
			onHits(reply.Stop.Hits)
		}
	}
}

func (p *Process) renew(lease time.Duration) {
	for ticks := time.Tick(lease / 5); ; {
		select {
		case <-p.Gone():
			return
		case <-ticks:
		}
		p.mutex.Lock()
		inControl := p.lastID != 0
		p.mutex.Unlock()
		if inControl {
			timeout := time.AfterFunc(lease, func() { p.Abort(errSilent) })
			_, _ = p.Begin(protocol.Request{Op: protocol.Ping, Lease: lease})() // a failure ends the connection
			timeout.Stop()
		}
	}
}

// Abort is [Process.Close] for a reason.
func (p *Process) Abort(cause error) {
	p.end(cause)
	p.connection.Close()
}

// Cause returns why the connection has ended, or nil while it lasts.
func (p *Process) Cause() error { return context.Cause(p.life) }

// Close ends the connection. An attached process then runs on, and one that the console started ends.
func (p *Process) Close() { p.Abort(errSilent) }

// OnHits has f called with the hits that do not halt the process, before the reply to their movement.
func (p *Process) OnHits(f func([]protocol.Hit)) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.onHits = f
}

// Gone is closed once the connection has ended.
func (p *Process) Gone() <-chan struct{} { return p.life.Done() }

// Begin sends a request, and returns a function, to be called once, that waits for its reply. A refusal is an error too.
func (p *Process) Begin(request protocol.Request) func() (protocol.Reply, error) {
	answer := make(chan protocol.Reply, 1)
	p.mutex.Lock()
	p.lastID++
	request.ID, p.waiting[p.lastID] = p.lastID, answer
	p.mutex.Unlock()
	p.writing.Lock()
	err := protocol.Write(p.connection, &request)
	p.writing.Unlock()
	if errors.Is(err, protocol.ErrTooLarge) {
		answer <- protocol.Reply{Error: err.Error()}
	} else if err != nil {
		p.Abort(err)
	}
	return func() (reply protocol.Reply, err error) {
		select {
		case reply = <-answer:
		case <-p.Gone():
			if len(answer) == 0 {
				return reply, ErrGone
			}
			reply = <-answer
		}
		if reply.Error != "" {
			err = errors.New(reply.Error)
		}
		return reply, err
	}
}
