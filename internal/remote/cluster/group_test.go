package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/base/endpoint"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/remote"
	"github.com/ddgen/ddgen/internal/remote/agent"
)

// A fake is a process's control point. A Continue lasts until a Halt comes or the test ends it.
type fake struct {
	busy      bool
	answer    func(protocol.Request) protocol.Reply // may be nil
	continued chan uint64                           // the id of each Continue

	connection net.Conn
	mutex      sync.Mutex
	moving     uint64
	requests   []protocol.Request
}

func (f *fake) serve(pid int) {
	_ = protocol.Write(f.connection, &protocol.Hello{Version: protocol.Version, PID: pid, Args: []string{"bin/kv"}, Started: int64(pid), Busy: f.busy})
	for {
		var r protocol.Request
		if protocol.Read(f.connection, &r) != nil {
			return
		}
		f.mutex.Lock()
		f.requests = append(f.requests, r)
		if r.Op == protocol.Continue {
			f.moving = r.ID
			f.mutex.Unlock()
			f.continued <- r.ID
			continue
		}
		f.mutex.Unlock()
		if r.Op == protocol.Halt {
			f.arrive(protocol.Stop{})
		}
		var reply protocol.Reply
		if f.answer != nil {
			reply = f.answer(r)
		}
		reply.ID = r.ID
		_ = protocol.Write(f.connection, &reply)
	}
}

// arrive ends the Continue that is under way, if one is.
func (f *fake) arrive(stop protocol.Stop) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.moving != 0 {
		_ = protocol.Write(f.connection, &protocol.Reply{ID: f.moving, Stop: stop})
		f.moving = 0
	}
}

// got returns the requests with an operation, without their ids.
func (f *fake) got(op protocol.Op) (requests []protocol.Request) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, r := range f.requests {
		r.ID = 0
		if r.Op == op {
			requests = append(requests, r)
		}
	}
	return requests
}

// attachTo gives the fakes the process ids 1, 2 and so on, and so the names kv, kv~2 and so on.
func attachTo(t *testing.T, selectors []string, fakes ...*fake) (*Group, error) {
	survey := &agent.Survey{}
	for i := range fakes {
		survey.Processes = append(survey.Processes, agent.Process{Agent: "m" + strconv.Itoa(i+1), Program: "kv", PID: i + 1})
	}
	g, err := attach(survey, selectors, func(p agent.Process) (io.ReadWriteCloser, error) {
		f := fakes[p.PID-1]
		ours, theirs := net.Pipe()
		f.connection, f.continued = theirs, make(chan uint64, 8)
		go f.serve(p.PID)
		return ours, nil
	})
	if err == nil {
		t.Cleanup(g.Close)
	}
	return g, err
}

func group(t *testing.T, fakes ...*fake) *Group {
	t.Helper()
	g, err := attachTo(t, nil, fakes...)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func call(t *testing.T, g *Group, r protocol.Request) protocol.Reply {
	t.Helper()
	reply, err := g.Begin(r)()
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func TestRequestsFindTheirProcess(t *testing.T) {
	answer := func(protocol.Request) protocol.Reply {
		return protocol.Reply{Goroutines: []protocol.Goroutine{{Number: 1, ID: "main"}}, Objects: []protocol.Object{{Number: 7, ID: "main:1"}}}
	}
	a, b := &fake{answer: answer}, &fake{answer: answer}
	g := group(t, a, b)
	all := call(t, g, protocol.Request{Op: protocol.ListGoroutines})
	same(t, "ids", []string{all.Goroutines[0].ID, all.Goroutines[1].ID, all.Objects[1].ID}, []string{"kv/main", "kv~2/main", "kv~2/main:1"})

	call(t, g, protocol.Request{Op: protocol.Stack, Goroutine: all.Goroutines[1].Number})
	same(t, "the first's", a.got(protocol.Stack), nil)
	same(t, "the second's", b.got(protocol.Stack), []protocol.Request{{Op: protocol.Stack, Goroutine: 1}})

	// Each has a goroutine 1, and the first's must not be taken for the second's.
	call(t, g, protocol.Request{Op: protocol.Insert, Goroutine: all.Goroutines[0].Number, Object: all.Objects[1].Number})
	same(t, "an insert", b.got(protocol.Insert), []protocol.Request{{Op: protocol.Insert, Object: 7}})

	_, err := g.Begin(protocol.Request{Op: protocol.Forward, Object: all.Objects[0].Number, Target: all.Objects[1].Number})()
	wantError(t, err, "another process")
}

func TestABreakpointMayNameItsProcess(t *testing.T) {
	a, b := &fake{}, &fake{}
	all := protocol.Breakpoint{Number: 1, Function: "net/http.Get"}
	call(t, group(t, a, b), protocol.Request{Op: protocol.SetBreakpoints, Breakpoints: []protocol.Breakpoint{
		all,
		{Number: 2, Channels: []protocol.Channel{{Name: "kv~2/updates"}}},
		{Number: 3, Channels: []protocol.Channel{{ID: "kv/main:1"}, {Name: "writes"}}},
		{Number: 4, File: "node.go", Line: 3, Process: "kv"},
	}})
	same(t, "the first's", a.got(protocol.SetBreakpoints)[0].Breakpoints, []protocol.Breakpoint{
		all, {Number: 3, Channels: []protocol.Channel{{ID: "main:1"}, {Name: "writes"}}}, {Number: 4, File: "node.go", Line: 3, Process: "kv"},
	})
	same(t, "the second's", b.got(protocol.SetBreakpoints)[0].Breakpoints, []protocol.Breakpoint{
		all, {Number: 2, Channels: []protocol.Channel{{Name: "updates"}}}, {Number: 3, Channels: []protocol.Channel{{Name: "writes"}}},
	})
}

func TestContinue(t *testing.T) {
	a, b, c := &fake{}, &fake{}, &fake{}
	g := group(t, a, b, c)
	begin := func(running ...*fake) func() (protocol.Reply, error) {
		wait := g.Begin(protocol.Request{Op: protocol.Continue})
		for _, f := range running {
			<-f.continued
		}
		return wait
	}
	expect := func(wait func() (protocol.Reply, error), reason protocol.Reason) protocol.Stop {
		t.Helper()
		reply, err := wait()
		if err != nil || reply.Stop.Reason != reason {
			t.Fatalf("got %+v, %v; want reason %d", reply.Stop, err, reason)
		}
		return reply.Stop
	}
	hit := protocol.Stop{Reason: protocol.AtBreakpoint, Hits: []protocol.Hit{{Breakpoint: 1, Goroutine: 1, Name: "main"}}}

	wait := begin(a, b, c)
	b.arrive(hit)
	same(t, "the hit", expect(wait, protocol.AtBreakpoint).Hits[0].Name, "kv~2/main")

	wait = begin(a, b, c)
	call(t, g, protocol.Request{Op: protocol.Halt})
	expect(wait, protocol.Asked)

	// A process's own deadlock halts the others only once.
	stuck := protocol.Stop{Reason: protocol.Deadlocked, Events: 5}
	wait = begin(a, b, c)
	a.arrive(stuck)
	expect(wait, protocol.Deadlocked)
	lost := make(chan string, 1)
	g.Note = func(format string, args ...any) {
		line := fmt.Sprintf(format, args...)
		if strings.HasPrefix(line, "lost") {
			lost <- line
		}
	}
	wait = begin(a, b, c)
	a.arrive(stuck)
	c.connection.Close()
	same(t, "the note", <-lost, "lost kv~3 (pid 3 on m3): it has ended or hung up; the others run on")
	b.arrive(hit)
	expect(wait, protocol.AtBreakpoint)
	same(t, "missing", g.Missing(), []string{"kv~3 (pid 3 on m3): it has ended or hung up"})

	wait = begin(a, b)
	a.connection.Close()
	b.connection.Close()
	if _, err := wait(); !errors.Is(err, remote.ErrGone) {
		t.Errorf("with nobody left: %v", err)
	}
}

func TestAStepSkipsOnlyToTheFirstTimerOfAll(t *testing.T) {
	for name, test := range map[string]struct {
		second protocol.Stop
		skip   time.Duration
	}{
		"both wait":          {protocol.Stop{Idle: true, Timer: time.Second}, time.Second},
		"one has no timer":   {protocol.Stop{Idle: true}, time.Minute},
		"one has more to do": {protocol.Stop{Timer: time.Second}, protocol.NoSkip},
	} {
		standing := func(stop protocol.Stop) *fake {
			return &fake{answer: func(r protocol.Request) protocol.Reply {
				if r.Op == protocol.Step {
					stop.Events++
				}
				return protocol.Reply{Stop: stop}
			}}
		}
		a, b := standing(protocol.Stop{Idle: true, Timer: time.Minute}), standing(test.second)
		g := group(t, a, b)
		call(t, g, protocol.Request{Op: protocol.Halt})
		call(t, g, protocol.Request{Op: protocol.Step})
		want := []protocol.Request{{Op: protocol.Step, Skip: test.skip}}
		same(t, name, [][]protocol.Request{a.got(protocol.Step), b.got(protocol.Step)}, [][]protocol.Request{want, want})
	}
}

func TestAHaltWaitsForAReadThatIsUnderWay(t *testing.T) {
	end := func(local, remote string) endpoint.Endpoint {
		return endpoint.Endpoint{Network: "tcp", Local: local, Remote: remote}
	}
	writer := &fake{answer: func(protocol.Request) protocol.Reply {
		return protocol.Reply{Sockets: []endpoint.State{
			{Endpoint: end("10.0.0.1:5", "10.0.0.2:80"), Dialed: true, Written: 10},
			{Endpoint: end("10.0.0.1:80", "10.0.0.9:7"), Written: 1, Read: 2, Arrived: 3, Next: "a\x1bc"},
		}}
	}}
	listings := 0
	reader := &fake{answer: func(r protocol.Request) protocol.Reply {
		state := endpoint.State{Endpoint: end("10.0.0.2:80", "10.0.0.1:5"), Reading: true}
		if r.Op == protocol.ListSockets {
			listings++
			if listings > 1 {
				state.Reading, state.Read, state.Arrived, state.Next = false, 6, 4, "rest"
			}
		}
		return protocol.Reply{Sockets: []endpoint.State{state}}
	}}
	g := group(t, writer, reader)
	call(t, g, protocol.Request{Op: protocol.Halt})
	same(t, "listings", len(reader.got(protocol.ListSockets)), 2)

	flows, _, err := g.Flows()
	same(t, "the error", err, nil)
	var got []string
	for _, f := range flows {
		got = append(got, fmt.Sprintf("%s>%s %d", cmp.Or(f.From, new(Socket)).Process, cmp.Or(f.To, new(Socket)).Process, f.InFlight()))
	}
	same(t, "the flows", got, []string{"kv>kv~2 4", ">kv 3", "kv> 0", "kv~2>kv 0"})
}

func TestAttachChooses(t *testing.T) {
	for selectors, want := range map[string]int{"": 2, "kv": 2, "2": 1, "m1": 1, "m2/kv": 1, "m2/2 1": 2} {
		g, err := attachTo(t, strings.Fields(selectors), &fake{}, &fake{})
		if err != nil || len(g.Names()) != want {
			t.Errorf("%q: %v, or not %d processes", selectors, err, want)
		}
	}
	_, err := attachTo(t, []string{"kv", "m1/2"}, &fake{}, &fake{})
	wantError(t, err, `no process "m1/2" listens for a console`)
	wantError(t, err, "there are kv (pid 1 on m1), kv (pid 2 on m2)")
	_, err = attachTo(t, nil)
	wantError(t, err, "DDGEN_LISTEN=1")
	_, err = attachTo(t, nil, &fake{busy: true})
	wantError(t, err, "another console is in control")
	same(t, "missing", group(t, &fake{busy: true}, &fake{}).Missing(), []string{"kv (pid 1 on m1): another console is in control of it"})
}
