package debugger

import (
	"cmp"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ddgen/ddgen/internal/base/endpoint"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/quiesce"
)

// A connection leads to a console.
type connection interface {
	io.ReadWriteCloser
	SetDeadline(time.Time) error
}

// A server serves one connection.
type server struct {
	debugger   *debugger
	connection connection
	lease      time.Duration // how long the console may be silent; 0 is for ever
	writing    sync.Mutex
	halts      atomic.Int64  // that wait their turn; the end of the connection counts as one
	nudge      chan struct{} // wakes a movement after each of them
}

// The bounds of a connection.
const (
	defaultLease, maxLease = 10 * time.Second, 10 * time.Minute
	maxWaiting             = 64 // requests
)

var errBusy = errors.New("another console is in control of this process")

// serve returns when the connection has ended, and reports whether it was in control.
func (d *debugger) serve(c connection, lease time.Duration) (inControl bool) {
	defer c.Close()
	s := &server{debugger: d, connection: c, lease: lease, nudge: make(chan struct{}, 1)}
	hello := d.hello
	d.locked(func() { hello.Busy = d.attached })
	if protocol.Write(c, &hello) != nil {
		return false
	}
	requests := make(chan *protocol.Request, maxWaiting)
	goroutine.GoHidden(func() { s.read(requests) })
	for r := range requests {
		if !inControl {
			d.locked(func() { inControl, d.attached = !d.attached, true })
		}
		if r.Op == protocol.Halt {
			s.halts.Add(-1)
		}
		reply, err := protocol.Reply{}, errBusy
		if inControl {
			reply, err = s.handle(r)
		}
		reply.ID = r.ID
		if err != nil {
			reply.Error = err.Error()
		}
		s.send(&reply)
	}
	return inControl
}

func (s *server) read(requests chan<- *protocol.Request) {
	defer close(requests)
	defer s.interrupt()
	// Until its first request a connection is in nobody's way, and so has no lease.
	for first := true; ; first = false {
		if s.lease > 0 && !first && s.connection.SetDeadline(time.Now().Add(s.lease)) != nil {
			return
		}
		r := new(protocol.Request)
		if protocol.Read(s.connection, r) != nil || len(requests) == maxWaiting {
			s.connection.Close() // which ends any write that is stuck
			return
		}
		switch r.Op {
		case protocol.Ping:
			if r.Lease > 0 && s.lease > 0 {
				s.lease = min(r.Lease, maxLease)
			}
			reply := protocol.Reply{ID: r.ID}
			s.debugger.locked(func() { reply.Stop.Events = s.debugger.events })
			s.send(&reply)
			continue
		case protocol.Halt:
			s.interrupt()
		}
		requests <- r
	}
}

func (s *server) interrupt() {
	s.halts.Add(1)
	notify(s.nudge)
}

// notify wakes the receiver of a channel that has a buffer, now or at its next receive.
func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (s *server) interrupted() bool { return s.halts.Load() > 0 }

func (s *server) send(reply *protocol.Reply) {
	s.writing.Lock()
	defer s.writing.Unlock()
	err := protocol.Write(s.connection, reply)
	if errors.Is(err, protocol.ErrTooLarge) {
		err = protocol.Write(s.connection, &protocol.Reply{ID: reply.ID, Error: "the answer is too large: " + err.Error()})
	}
	if err != nil {
		s.connection.Close()
	}
}

// detach lets the program run on as if no console had been there.
func (d *debugger) detach() {
	d.locked(func() {
		d.attached, d.unfolded, d.level, d.hits = false, false, protocol.PseudoRealTime, nil
		d.setBreakpoints(nil)
		d.resume()
		d.catchUp()
	})
}

func (s *server) handle(r *protocol.Request) (reply protocol.Reply, err error) {
	d := s.debugger
	var replays, isHalted bool
	d.locked(func() { replays, isHalted = d.inner != nil, d.mode == halted })
	switch {
	case r.Op == protocol.ListSites:
		reply.Sites, err = listSites()
	case r.Op == protocol.SetBreakpoints:
		d.locked(func() {
			d.unfolded = r.Unfold
			d.setBreakpoints(r.Breakpoints)
		})
	case r.Op == protocol.Halt && replays:
		d.settle()
	case r.Op == protocol.Halt:
		reply.Stop = d.halt(protocol.Asked)
	case replays && (r.Op == protocol.Continue || r.Op == protocol.Seek || r.Op == protocol.Scan):
		reply.Stop, err = s.seek(r)
	case r.Op == protocol.Continue:
		reply.Stop = s.runToHalt(r.Watch)
	case !replays && !isHalted:
		err = errors.New("the program is not halted")
	default:
		return d.handleHalted(r, replays)
	}
	return reply, err
}

func (d *debugger) handleHalted(r *protocol.Request, replays bool) (reply protocol.Reply, err error) {
	gs := d.byNumber.Get(r.Goroutine)
	switch {
	case r.Op == protocol.Set || r.Op == protocol.Insert || r.Op == protocol.Extract || r.Op == protocol.Forward:
		return d.change(r)
	case r.Op == protocol.Branch:
		d.branch()
	case r.Op != protocol.Step && r.Op != protocol.Choose || r.Op == protocol.Step && replays:
		d.locked(func() { reply, err = d.query(r, gs) })
	case r.Op == protocol.Step && r.Goroutine == 0:
		reply.Stop = d.step(r.Skip)
	case gs == nil:
		err = checkStill(gs)
	case r.Op == protocol.Step:
		reply.Stop = d.stepOne(gs)
	default:
		var c choice
		d.locked(func() { c, err = d.planChoice(gs, r.Index) })
		if err == nil && !r.Check {
			d.branch()
			reply.Stop, err = d.choose(c)
		}
	}
	return reply, err
}

// query answers a request that moves nothing, about a goroutine that may be nil. It is called with the mutex held.
func (d *debugger) query(r *protocol.Request, gs *goroutineState) (reply protocol.Reply, err error) {
	switch r.Op {
	case protocol.SetLevel:
		err = d.setLevel(r.Level)
	case protocol.ListGoroutines:
		reply = d.listGoroutines(r)
	case protocol.ListObjects:
		reply = d.listObjects(r)
	case protocol.ListSockets:
		reply.Sockets, reply.Omitted = endpoint.List(maxListed)
	case protocol.Stack:
		if gs == nil {
			err = checkStill(gs)
		} else if g := quiesce.Look().Stack(gs.goID); g != nil {
			_, reply.Text, _ = strings.Cut(g.Text, "\n")
		}
	case protocol.Variables:
		reply.Variables, err = d.printScope(gs).Variables(), checkStill(gs)
	case protocol.Print:
		if r.Expr == nil {
			return reply, errIncomplete
		}
		reply.Text, err = d.printScope(gs).Print(r.Expr)
		if err != nil {
			err = cmp.Or(checkStill(gs), err)
		}
	default:
		err = errors.New("the process cannot do that; a newer ddgen may have to build it")
	}
	return reply, err
}

func (d *debugger) setLevel(level protocol.Level) error {
	if level > protocol.FreeRun {
		return errors.New("the process does not know that level")
	}
	d.level = level
	switch {
	case level == protocol.PseudoRealTime || d.inner != nil:
		d.stopClocks()
	case level == protocol.FullControl:
		d.startClocks()
	default:
		d.catchUp()
	}
	return nil
}
