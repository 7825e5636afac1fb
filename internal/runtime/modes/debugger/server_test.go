package debugger

import (
	"fmt"
	"net"
	"testing"

	"github.com/ddgen/ddgen/internal/base/protocol"
)

func TestBadRequests(t *testing.T) {
	const ended, incomplete, unknown = "the goroutine has ended", "the request is incomplete", "the process cannot do that; a newer ddgen may have to build it"
	f := debug(t, echo)
	f.step()
	f.step()
	in := f.channel("in").Number
	for _, test := range []struct {
		request protocol.Request
		want    string
	}{
		{protocol.Request{}, unknown},
		{protocol.Request{Op: 200}, unknown},
		{protocol.Request{Op: protocol.Seek}, unknown},
		{protocol.Request{Op: protocol.SetLevel, Level: 9}, "the process does not know that level"},
		{protocol.Request{Op: protocol.Step, Goroutine: 1 << 60}, ended},
		{protocol.Request{Op: protocol.Choose}, ended},
		{protocol.Request{Op: protocol.Stack}, ended},
		{protocol.Request{Op: protocol.Variables}, ended},
		{protocol.Request{Op: protocol.Choose, Goroutine: 1, Index: 5}, "it has no case 6 that sends or receives"},
		{protocol.Request{Op: protocol.Print, Goroutine: 1}, incomplete},
		{protocol.Request{Op: protocol.Set, Goroutine: 1}, incomplete},
		{protocol.Request{Op: protocol.Insert, Object: in}, incomplete},
		{protocol.Request{Op: protocol.Extract, Object: in, Index: -1}, "in has no message 0: it holds 0"},
		{protocol.Request{Op: protocol.Forward, Object: in}, errGone.Error()},
	} {
		_, err := f.handle(&test.request)
		same(t, fmt.Sprintf("%+v", test.request), fmt.Sprint(err), test.want)
	}
	f.do(protocol.Request{Op: protocol.SetLevel, Level: protocol.FreeRun})
	_, err := f.handle(&protocol.Request{Op: protocol.Extract, Object: in})
	same(t, "a change at the level free", err, protocol.ErrFreeRun)
	f.expect("main before send in 21", "main.1 before recv in")
}

// A console is the other end of a connection to a debugger.
type console struct {
	net.Conn
	t         *testing.T
	hello     protocol.Hello
	inControl chan bool // gets what serve returns
}

func connect(t *testing.T, d *debugger) *console {
	ours, theirs := net.Pipe()
	c := &console{Conn: ours, t: t, inControl: make(chan bool, 1)}
	t.Cleanup(func() { c.Close() })
	go func() { c.inControl <- d.serve(theirs, 0) }()
	same(t, "reading the greeting", protocol.Read(c, &c.hello), nil)
	return c
}

func (c *console) call(op protocol.Op) (reply protocol.Reply) {
	same(c.t, "writing", protocol.Write(c, &protocol.Request{ID: 5, Op: op}), nil)
	same(c.t, "reading", protocol.Read(c, &reply), nil)
	same(c.t, "the reply's id", reply.ID, uint64(5))
	return reply
}

func TestOneConsoleAtATime(t *testing.T) {
	d := newDebugger()
	first, early := connect(t, d), connect(t, d)
	same(t, "a list before a halt", first.call(protocol.ListGoroutines).Error, "the program is not halted")
	same(t, "a halt", first.call(protocol.Halt).Error, "")
	same(t, "busy, before and after the first request", []bool{early.hello.Busy, connect(t, d).hello.Busy}, []bool{false, true})
	same(t, "another's halt", early.call(protocol.Halt).Error, errBusy.Error())
	same(t, "another's ping", early.call(protocol.Ping).Error, "")
	early.Close()
	same(t, "the other was in control", <-early.inControl, false)

	_, _ = first.Write([]byte{1, 0, 0, 0, 0xff}) // a malformed request ends the connection
	same(t, "the first was in control", <-first.inControl, true)
}

func TestHaltEndsAContinue(t *testing.T) {
	c := connect(t, newDebugger())
	same(t, "writing", protocol.Write(c, &protocol.Request{ID: 1, Op: protocol.Continue}), nil)
	same(t, "writing", protocol.Write(c, &protocol.Request{ID: 2, Op: protocol.Halt}), nil)
	for id := uint64(1); id <= 2; id++ {
		var reply protocol.Reply
		same(t, "reading", protocol.Read(c, &reply), nil)
		same(t, "the reply", reply, protocol.Reply{ID: id, Stop: protocol.Stop{Reason: protocol.Asked, Idle: true}})
	}
}
