package debugger

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
)

// A connection leads to a console.
type connection interface {
	io.ReadWriteCloser
	SetDeadline(time.Time) error
}

// A server serves one connection.
type server struct {
	point      *point
	connection connection
	lease      time.Duration // 0 is for ever
	writing    sync.Mutex
	halts      atomic.Int64  // that wait their turn; the end of the connection counts as one
	nudge      chan struct{} // follows each of them
}

// The bounds of a connection.
const (
	defaultLease, maxLease = 10 * time.Second, 10 * time.Minute
	maxWaiting             = 64 // requests
)

var errBusy = errors.New("another console is in control of this process")

// serve returns when the connection has ended, and reports whether it was in control.
func (p *point) serve(c connection, lease time.Duration) (inControl bool) {
	defer c.Close()
	s := &server{point: p, connection: c, lease: lease, nudge: make(chan struct{}, 1)}
	hello := p.hello
	p.locked(func() { hello.Busy = p.attached })
	if protocol.Write(c, &hello) != nil {
		return false
	}
	requests := make(chan *protocol.Request, maxWaiting)
	goroutine.GoHidden(func() { s.read(requests) })
	for r := range requests {
		if !inControl {
			p.locked(func() { inControl, p.attached = !p.attached, true })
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
			s.point.locked(func() { reply.Stop.Events = s.point.events })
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
	select {
	case s.nudge <- struct{}{}:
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
func (p *point) detach() {
	p.locked(func() {
		p.attached, p.level, p.hits = false, protocol.PseudoRealTime, nil
		p.setBreakpoints(nil)
		p.resume()
		p.catchUp()
	})
}

func (s *server) handle(r *protocol.Request) (reply protocol.Reply, err error) {
	p := s.point
	var replays, isHalted bool
	p.locked(func() { replays, isHalted = p.inner != nil, p.mode == halted })
	switch {
	case r.Op == protocol.ListSites:
		reply.Sites, err = listSites()
	case r.Op == protocol.SetBreakpoints:
		p.locked(func() { p.setBreakpoints(r.Breakpoints) })
	case r.Op == protocol.Halt && replays:
		p.settle()
	case r.Op == protocol.Halt:
		reply.Stop = p.halt(protocol.Asked)
	case replays && (r.Op == protocol.Continue || r.Op == protocol.Seek || r.Op == protocol.Scan):
		err = p.checkLimits(r.Limits)
		if err == nil {
			reply.Stop = s.seek(r)
		}
	case r.Op == protocol.Continue:
		reply.Stop = s.proceed(r.Watch)
	case !replays && !isHalted:
		err = errors.New("the program is not halted")
	default:
		return s.handleHalted(r, replays)
	}
	return reply, err
}

func (p *point) checkLimits(limits []protocol.Count) error {
	for _, limit := range limits {
		if limit.Goroutine >= p.goroutines {
			return fmt.Errorf("the recording has no goroutine %d", limit.Goroutine)
		}
	}
	return nil
}

// queries answer with the mutex held.
var queries = map[protocol.Op]func(*point, *protocol.Request) (protocol.Reply, error){
	protocol.SetLevel:       (*point).setLevel,
	protocol.ListGoroutines: func(p *point, r *protocol.Request) (protocol.Reply, error) { return p.listGoroutines(r), nil },
	protocol.ListObjects:    func(p *point, r *protocol.Request) (protocol.Reply, error) { return p.listObjects(r), nil },
	protocol.ListSockets:    (*point).listSockets,
	protocol.Stack:          (*point).stack,
	protocol.Variables:      (*point).variables,
	protocol.Print:          (*point).print,
}

func (s *server) handleHalted(r *protocol.Request, replays bool) (reply protocol.Reply, err error) {
	p := s.point
	a := p.byNumber.Get(r.Goroutine)
	switch query := queries[r.Op]; {
	case query != nil:
		p.locked(func() { reply, err = query(p, r) })
	case r.Op == protocol.Set || r.Op == protocol.Insert || r.Op == protocol.Extract || r.Op == protocol.Forward:
		return p.change(r)
	case r.Op == protocol.Branch:
		reply.Branched = p.branch()
	case r.Op != protocol.Step && r.Op != protocol.Choose || r.Op == protocol.Step && replays:
		err = errors.New("the process cannot do that; a newer ddgen may have to build it")
	case r.Op == protocol.Step && r.Goroutine == 0:
		reply.Stop = p.step(r.Skip)
	case a == nil:
		err = checkStill(a)
	case r.Op == protocol.Step:
		reply.Stop = p.stepOne(a)
	default:
		var c choice
		p.locked(func() { c, err = p.planChoice(a, r.Index) })
		if err == nil && !r.Check {
			reply.Branched = p.branch()
			reply.Stop, err = p.choose(c)
		}
	}
	return reply, err
}

func (p *point) setLevel(r *protocol.Request) (protocol.Reply, error) {
	if r.Level > protocol.FreeRun {
		return protocol.Reply{}, errors.New("the process does not know that level")
	}
	p.level = r.Level
	switch {
	case r.Level == protocol.PseudoRealTime || p.inner != nil:
		p.stopClocks()
	case r.Level == protocol.FullControl:
		p.startClocks()
	default:
		p.catchUp()
	}
	return protocol.Reply{}, nil
}

func (p *point) stack(r *protocol.Request) (protocol.Reply, error) {
	a := p.byNumber.Get(r.Goroutine)
	if a == nil {
		return protocol.Reply{}, checkStill(a)
	}
	g := stacks.All().ByID()[a.goID]
	if g == nil {
		return protocol.Reply{}, nil
	}
	_, frames, _ := strings.Cut(g.Text, "\n")
	return protocol.Reply{Text: frames}, nil
}

func (p *point) variables(r *protocol.Request) (protocol.Reply, error) {
	a := p.byNumber.Get(r.Goroutine)
	return protocol.Reply{Variables: p.printScope(a).Variables()}, checkStill(a)
}

func (p *point) print(r *protocol.Request) (reply protocol.Reply, err error) {
	if r.Expr == nil {
		return reply, errIncomplete
	}
	a := p.byNumber.Get(r.Goroutine)
	reply.Text, err = p.printScope(a).Print(r.Expr)
	if err != nil && checkStill(a) != nil {
		err = checkStill(a)
	}
	return reply, err
}
