package debugger

import (
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/base/ids"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/internal/runtime/ops/timing"
	"github.com/ddgen/ddgen/logging/trace"
)

// These tests debug programs that run in the test's own process. The helpers do what rewritten code does.

func at(name string) site.Text {
	return site.Site{Package: "main", Function: "main", File: "main.go", Line: 1, Name: name}.Encode()
}

type pipe struct {
	name string
	c    chan int
}

// pipes keeps every channel alive, since the debugger forgets those that have been collected.
var pipes sync.Map

func newPipe(name string, capacity int) pipe {
	p := pipe{name, make(chan int, capacity)}
	pipes.Store(p, true)
	channel.Made(at(name), channel.Address(p.c), false)
	return p
}

func (p pipe) send(values ...int) {
	for _, v := range values {
		channel.Do(at(p.name), channel.Address(p.c), channel.ElementOf[int](), unsafe.Pointer(&v), true)
	}
}

func (p pipe) receive() (v int) {
	channel.Do(at(p.name), channel.Address(p.c), channel.ElementOf[int](), unsafe.Pointer(&v), false)
	return v
}

func (p pipe) close() { channel.Close(at(p.name), channel.Address(p.c)) }

// A fixture is a program under a debugger. The test's goroutine plays the server's.
type fixture struct {
	*testing.T
	*server
	running sync.WaitGroup
}

func (f *fixture) spawn(name string, body func()) {
	child := gate.Spawn(at(name))
	f.running.Go(func() { child.Run(body) })
}

// debug starts main, halted at its beginning. It must be able to end once the debugger lets go.
func debug(t *testing.T, main func(*fixture), prepare ...func(*debugger)) *fixture {
	d := newDebugger()
	d.mode, d.attached = halted, true
	f := &fixture{T: t, server: &server{debugger: d, nudge: make(chan struct{}, 1)}}
	hooks := d.hooks(gate.Hooks{}, nil, true)
	for _, p := range prepare {
		p(d)
	}
	gate.Install(hooks)
	t.Cleanup(func() {
		f.finish()
		gate.Install(gate.Hooks{})
	})
	f.running.Go(func() {
		gate.BeginMain()
		gate.RunToEnd(gate.Identified(), "", func() { main(f) })
	})
	f.do(protocol.Request{Op: protocol.Halt})
	return f
}

// finish lets the program run to its end.
func (f *fixture) finish() {
	f.debugger.locked(func() { f.debugger.limited = false })
	f.debugger.detach()
	f.running.Wait()
	f.debugger.settle() // a timer's goroutine has its End after its function has returned
}

func (f *fixture) do(r protocol.Request) protocol.Reply {
	f.Helper()
	reply, err := f.handle(&r)
	if err != nil {
		f.Fatalf("%+v: %v", r, err)
	}
	return reply
}

func (f *fixture) step() { f.do(protocol.Request{Op: protocol.Step}) }

// runTo continues to the first send on a channel.
func (f *fixture) runTo(name string) protocol.Stop {
	f.do(protocol.Request{Op: protocol.SetBreakpoints, Breakpoints: []protocol.Breakpoint{
		{Number: 1, Kinds: []trace.Kind{trace.Send}, Channels: []protocol.Channel{{Name: name}}},
	}})
	return f.do(protocol.Request{Op: protocol.Continue}).Stop
}

func (f *fixture) goroutines() []protocol.Goroutine {
	return f.do(protocol.Request{Op: protocol.ListGoroutines}).Goroutines
}

func (f *fixture) goroutine(id string) protocol.Goroutine {
	f.Helper()
	all := f.goroutines()
	i := slices.IndexFunc(all, func(g protocol.Goroutine) bool { return g.ID == id })
	if i < 0 {
		f.Fatalf("no goroutine %s among %+v", id, all)
	}
	return all[i]
}

func (f *fixture) channel(name string) protocol.Object {
	all := f.do(protocol.Request{Op: protocol.ListObjects}).Objects
	return all[slices.IndexFunc(all, func(o protocol.Object) bool { return o.Name() == name })]
}

var stateNames = [...]string{"running", "before", "blocked", "after", "outside"}

// expect checks what each goroutine is at.
func (f *fixture) expect(want ...string) {
	f.Helper()
	var got []string
	for _, g := range f.goroutines() {
		words := []string{g.ID, stateNames[g.State]}
		if g.State == protocol.Outside {
			words = append(words, g.Status)
		}
		for _, o := range g.Options {
			words = append(words, o.Kind.String(), o.Name, o.Message)
		}
		got = append(got, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	same(f.T, "the goroutines", got, want)
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func echo(f *fixture) {
	in, out := newPipe("in", 0), newPipe("out", 0)
	f.spawn("echo", func() { out.send(2 * in.receive()) })
	in.send(21)
	out.receive()
}

func TestStep(t *testing.T) {
	f := debug(t, echo)
	f.expect("main before start")
	f.step()
	f.expect("main before go echo")
	f.step()
	f.expect("main before send in 21", "main.1 before recv in")
	f.do(protocol.Request{Op: protocol.Step, Goroutine: f.goroutine("main.1").Number})
	f.expect("main before send in 21", "main.1 blocked recv in")
	f.step()
	f.expect("main before recv out", "main.1 before send out 42")
	f.step()
	f.expect()
}

func TestBreakpoints(t *testing.T) {
	sends, receives := []trace.Kind{trace.Send}, []trace.Kind{trace.Recv}
	for name, test := range map[string]struct {
		breakpoint protocol.Breakpoint
		want       []string
	}{
		"any send":     {protocol.Breakpoint{Kinds: sends}, []string{"a 1", "b 2", "a 3"}},
		"by name":      {protocol.Breakpoint{Kinds: sends, Channels: []protocol.Channel{{Name: "a"}}}, []string{"a 1", "a 3"}},
		"by id":        {protocol.Breakpoint{Kinds: sends, Channels: []protocol.Channel{{ID: "main:2"}}}, []string{"b 2"}},
		"a receive":    {protocol.Breakpoint{Kinds: receives}, []string{"a 1"}},
		"by type":      {protocol.Breakpoint{Kinds: receives, Type: "int"}, []string{"a 1"}},
		"another type": {protocol.Breakpoint{Kinds: sends, Type: "string"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := debug(t, func(*fixture) {
				a, b := newPipe("a", 2), newPipe("b", 2)
				a.send(1)
				b.send(2)
				a.send(3)
				a.receive()
				a.close()
			})
			test.breakpoint.Number = 1
			last := protocol.Breakpoint{Number: 2, Kinds: []trace.Kind{trace.Close}}
			f.do(protocol.Request{Op: protocol.SetBreakpoints, Breakpoints: []protocol.Breakpoint{test.breakpoint, last}})
			var got []string
			for {
				hit := f.do(protocol.Request{Op: protocol.Continue}).Stop.Hits[0]
				if hit.Breakpoint == last.Number {
					break
				}
				got = append(got, hit.Operation.Name+" "+hit.Operation.Message)
			}
			same(t, "the hits", got, test.want)
		})
	}
}

func TestWaitOnPipeIsNoDeadlock(t *testing.T) {
	reader, writer := io.Pipe()
	timeout := time.AfterFunc(time.Hour, func() { writer.Close() }) // as an uninstrumented library sets one
	defer timeout.Reset(0)
	f := debug(t, func(*fixture) { _, _ = io.ReadAll(reader) })
	f.step()
	f.expect("main outside select")
	same(t, "deadlocked", f.debugger.deadlocked(), false)
}

func TestHaltFindsEachGoroutine(t *testing.T) {
	var uninstrumented sync.WaitGroup
	uninstrumented.Add(1)
	defer uninstrumented.Done()
	var idle pipe
	f := debug(t, func(f *fixture) {
		idle = newPipe("idle", 0)
		f.spawn("outsider", uninstrumented.Wait)
		idle.receive()
	})
	same(t, "the reason", f.do(protocol.Request{Op: protocol.Continue}).Stop.Reason, protocol.Deadlocked)
	f.expect("main blocked recv idle", "main.1 outside sync.WaitGroup.Wait")
	select {
	case idle.c <- 1:
		t.Error("uninstrumented code has woken a halted goroutine")
	default:
	}
	f.do(protocol.Request{Op: protocol.Insert, Object: f.channel("idle").Number, Value: integer(1)})
	f.expect("main after", "main.1 outside sync.WaitGroup.Wait")
}

func integer(n int) *eval.Node { return &eval.Node{Form: eval.IntLit, Text: fmt.Sprint(n)} }

func TestEdits(t *testing.T) {
	for name, test := range map[string]struct {
		op       protocol.Op
		from, to string
		index    int
		want     string // what is taken and what the channels then hold, or the error
	}{
		"insert":               {protocol.Insert, "empty", "", 0, " [1 2 3] [9]"},
		"insert, full":         {protocol.Insert, "full", "", 0, "full is full: its buffer holds 3"},
		"insert, closed":       {protocol.Insert, "closed", "", 0, "closed is closed"},
		"insert, unbuffered":   {protocol.Insert, "unbuffered", "", 0, "unbuffered has no buffer, and no goroutine is at a receive from it"},
		"extract":              {protocol.Extract, "full", "", 0, "1 [2 3] []"},
		"extract the middle":   {protocol.Extract, "full", "", 1, "2 [1 3] []"},
		"extract beyond":       {protocol.Extract, "full", "", 3, "full has no message 4: it holds 3"},
		"extract, empty":       {protocol.Extract, "empty", "", 0, "empty has no message"},
		"extract, closed":      {protocol.Extract, "closed", "", 1, "only the first message can leave closed, as it is closed or has a waiting sender"},
		"extract from senders": {protocol.Extract, "unbuffered", "", 0, "7 [1 2 3] []"},
		"forward":              {protocol.Forward, "full", "empty", 2, "3 [1 2] [3]"},
		"forward to itself":    {protocol.Forward, "full", "full", 0, "1 [2 3 1] []"},
		"forward, closed":      {protocol.Forward, "full", "closed", 0, "closed is closed"},
	} {
		t.Run(name, func(t *testing.T) {
			var unbuffered pipe
			f := debug(t, func(*fixture) {
				full, _, closed := newPipe("full", 3), newPipe("empty", 1), newPipe("closed", 2)
				unbuffered = newPipe("unbuffered", 0)
				full.send(1, 2, 3)
				closed.send(4, 5)
				closed.close()
				unbuffered.send(7)
			})
			f.runTo("unbuffered")
			r := protocol.Request{Op: test.op, Object: f.channel(test.from).Number, Index: test.index, Value: integer(9)}
			if test.to != "" {
				r.Target = f.channel(test.to).Number
			}
			reply, err := f.handle(&r)
			got := fmt.Sprint(reply.Text+" ", f.channel("full").Messages, f.channel("empty").Messages)
			if err != nil {
				same(t, "what a refusal leaves", got, " [1 2 3] []")
				got = err.Error()
			}
			same(t, "the outcome", got, test.want)
			if reply.Text != "7" { // main is still to send that
				go func() { <-unbuffered.c }()
			}
		})
	}
}

func TestChooseASender(t *testing.T) {
	var order []int
	f := debug(t, func(f *fixture) {
		c := newPipe("c", 0)
		f.spawn("first", func() { c.send(1) })
		f.spawn("second", func() { c.send(2) })
		newPipe("ready", 1).send(0)
		order = append(order, c.receive(), c.receive())
	})
	for range 4 {
		f.step()
	}
	f.expect("main before recv c", "main.1 blocked send c 1", "main.2 blocked send c 2")
	f.do(protocol.Request{Op: protocol.Choose, Goroutine: f.goroutine("main.2").Number, Index: -1})
	f.finish()
	same(t, "the order", order, []int{2, 1})
}

func TestChooseInAnEmptySelect(t *testing.T) {
	_, err := newDebugger().planChoice(&goroutineState{state: blocked, offering: true}, -1)
	same(t, "the error", fmt.Sprint(err), "it has no case 1 that sends or receives")
}

// The ids are those that a run's history has for such goroutines; see package ids.
func TestIDs(t *testing.T) {
	var descend func(f *fixture, hold pipe, depth int)
	descend = func(f *fixture, hold pipe, depth int) {
		if depth == 0 {
			hold.receive()
			return
		}
		f.spawn("descend", func() { descend(f, hold, depth-1) })
	}
	var hold pipe
	f := debug(t, func(f *fixture) {
		hold = newPipe("hold", 0)
		descend(f, hold, 9)
		f.running.Add(2)
		adopted := func() {
			defer f.running.Done()
			gate.RunToEnd(gate.Current(at("")), "", func() { hold.receive() })
		}
		go adopted()
		timing.AfterFunc(at("timer"), time.Nanosecond, func() {
			defer f.running.Done()
			hold.receive()
		})
		hold.receive()
	})
	f.do(protocol.Request{Op: protocol.Continue})
	var got []string
	for _, g := range f.goroutines() {
		got = append(got, g.ID)
	}
	slices.Sort(got)
	same(t, "the ids", got, []string{"main", "main.1f", "main:2.1", ids.Child("main.1.1.1.1.1.1.1.1", 1)})
	close(hold.c)
}

// A passingReplayer lets every event happen.
type passingReplayer struct {
	gate.Controller
	replayControl
}

func (passingReplayer) Before(*goroutine.G, site.Text, []gate.Option) gate.Decision {
	return gate.Decision{}
}
func (passingReplayer) After(*goroutine.G)          {}
func (passingReplayer) Pause()                      {}
func (passingReplayer) Resume()                     {}
func (passingReplayer) Hasten(int) bool             { return false }
func (passingReplayer) WaiveExit(*goroutine.G) bool { return false }

func TestSeek(t *testing.T) {
	f := debug(t, func(*fixture) { newPipe("c", 9).send(1, 2, 3, 4) }, func(d *debugger) {
		d.inner, d.replay, d.limited, d.numberLimit = passingReplayer{}, passingReplayer{}, true, 2
	})
	events := func(n uint64) []protocol.Count { return []protocol.Count{{Goroutine: 1, Events: n}} }

	stop := f.do(protocol.Request{Op: protocol.Seek, Limits: events(3), Awaited: events(3), Goroutine: 1}).Stop
	same(t, "a seek", stop, protocol.Stop{Reason: protocol.Arrived, Events: 3})
	f.expect("main before send c 2")

	stop = f.do(protocol.Request{Op: protocol.Seek, Limits: events(4), Awaited: events(5)}).Stop
	same(t, "a seek beyond its limits", stop, protocol.Stop{Reason: protocol.Stuck, Events: 4, Counts: events(4)})

	f.do(protocol.Request{Op: protocol.SetBreakpoints, Breakpoints: []protocol.Breakpoint{{Number: 7, Kinds: []trace.Kind{trace.Send}}}})
	stop = f.do(protocol.Request{Op: protocol.Scan, Limits: events(6), Awaited: events(6)}).Stop
	same(t, "the hits of a scan", stop.Hits, []protocol.Hit{
		{Breakpoint: 7, Goroutine: 1, Seq: 4, Done: true}, {Breakpoint: 7, Goroutine: 1, Seq: 5, Done: true},
	})

	_, err := f.handle(&protocol.Request{Op: protocol.Seek, Limits: []protocol.Count{{Goroutine: 1 << 60, Events: 1}}})
	same(t, "a limit for no goroutine", fmt.Sprint(err), "the recording has no goroutine 1152921504606846976")
}
