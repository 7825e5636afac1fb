package snapshotter

import (
	"encoding/json"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/internal/runtime/ops/syncs"
	"github.com/ddgen/ddgen/internal/testenv/gatetest"
	"github.com/ddgen/ddgen/snapshot/algorithm"
)

// A program runs the runtime's operations under a model of its own. The test's goroutine is its main one.
type program struct {
	goroutine.NopObserver
	blocked chan struct{}
	others  sync.WaitGroup
}

func newProgram(t *testing.T, algorithm string) *program {
	wanted = true
	p, hooks := &program{blocked: make(chan struct{}, 1)}, New(algorithm, 0)
	hooks.Add(gate.Hooks{Observers: []goroutine.Observer{p}})
	gatetest.Install(t, hooks)
	t.Cleanup(p.others.Wait)
	return p
}

func (p *program) Waiting(*goroutine.G, uint32, []byte) {
	select {
	case p.blocked <- struct{}{}:
	default:
	}
}

func (p *program) start(body func()) {
	child := gate.Spawn(here)
	p.others.Go(func() { child.Run(body) })
}

// block starts a goroutine, and returns once that waits.
func (p *program) block(body func()) {
	p.start(body)
	<-p.blocked
}

var here = site.Site{Package: "app", File: "app.go", Line: 1}.Encode()

func makeChannel(capacity int) chan int {
	c := make(chan int, capacity)
	channel.Made(here, channel.Address(c), false)
	return c
}

func send(c chan int, v int) {
	channel.Do(here, channel.Address(c), channel.ElementOf[int](), unsafe.Pointer(&v), true)
}

func receive(c chan int) (v int) {
	channel.Do(here, channel.Address(c), channel.ElementOf[int](), unsafe.Pointer(&v), false)
	return v
}

// show does what rt.With does before an operation.
func show(name string, value any) { installed.Variables(gate.Identified(), here, name, []any{value}) }

func mustTake(t *testing.T) *Snapshot {
	t.Helper()
	s, err := Take(nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func eachAlgorithm(t *testing.T, test func(*testing.T, *program)) {
	for _, name := range algorithm.Names() {
		t.Run(name, func(t *testing.T) { test(t, newProgram(t, name)) })
	}
}

func inTransit(s *Snapshot) (values []string) {
	for _, m := range s.Transit {
		values = append(values, string(m.Value))
	}
	return values
}

func TestCutAndTransit(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, p *program) {
		queue, release := makeChannel(4), makeChannel(0)
		defer send(release, 0)
		gatetest.Run(func() { send(queue, 10); send(queue, 20) }) // its messages outlive it
		p.block(func() {
			show("got", receive(queue))
			receive(release)
		})
		send(queue, 30)
		first := mustTake(t)
		if len(first.Goroutines) != 2 || !slices.Equal(inTransit(first), []string{"20", "30"}) {
			t.Fatalf("the first snapshot is %s", first.encode())
		}
		if g := first.Goroutines[1]; g.Cut != 2 || !g.Blocked || string(g.Vars) != `{"got":10}` || !json.Valid(first.encode()) {
			t.Errorf("the receiver is wrong in %s", first.encode())
		}
		if again := mustTake(t); again.Number != 2 || !slices.Equal(inTransit(again), []string{"20", "30"}) {
			t.Errorf("with nothing new, the next is %s", again.encode())
		}
		receive(queue)
		send(queue, 40)
		if last := mustTake(t); !slices.Equal(inTransit(last), []string{"30", "40"}) {
			t.Errorf("the last is %s", last.encode())
		}
	})
}

// Goroutines pass coins round a ring while the snapshots are taken.
func TestCoinsAreConserved(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, p *program) {
		const coins = 2
		ring := []chan int{makeChannel(coins), makeChannel(0), makeChannel(1)}
		for range coins {
			send(ring[0], 1)
		}
		var stop atomic.Bool
		for i, in := range ring {
			p.start(func() {
				for done := false; !done; {
					coin := receive(in)
					if i == 0 && stop.Load() {
						coin = 0
					}
					done = coin == 0
					if !done || i < len(ring)-1 {
						send(ring[(i+1)%len(ring)], coin)
					}
				}
			})
		}
		defer stop.Store(true)
		for range 30 {
			s, err := installed.take(gate.Current(here), request{trigger: byComment})
			count := len(s.Transit)
			for _, g := range s.Goroutines[1:] {
				if g.Cut > 0 && g.Cut%2 == 0 { // after its start, it receives and sends in turn
					count++
				}
			}
			if err != nil || count != coins {
				t.Fatalf("%d coins in %s, %v", count, s.encode(), err)
			}
		}
	})
}

func TestStableProperties(t *testing.T) {
	for _, test := range []struct {
		name                   string
		arrange                func(p *program) (release func())
		terminated, deadlocked bool
	}{
		{"alone", func(*program) func() { return func() {} }, true, false},
		{"a message that nobody takes", func(*program) func() {
			send(makeChannel(1), 1)
			return func() {}
		}, false, false},
		{"a receiver", func(p *program) func() {
			c := makeChannel(0)
			p.block(func() { receive(c) })
			return func() { send(c, 1) }
		}, true, true},
		{"a sender", func(p *program) func() {
			c := makeChannel(0)
			p.block(func() { send(c, 1) })
			return func() { receive(c) }
		}, false, true},
		{"a receiver on a channel of uninstrumented code", func(p *program) func() {
			c := make(chan int)
			p.block(func() { receive(c) })
			return func() { close(c) }
		}, false, false},
		{"a waiter for a group", func(p *program) func() {
			group := new(sync.WaitGroup)
			syncs.Add(here, group, 1)
			p.block(func() { syncs.Wait(here, group) })
			return func() { syncs.Add(here, group, -1) }
		}, false, true},
		{"a goroutine that is not blocked", func(p *program) func() {
			shown, finish := make(chan struct{}), make(chan struct{})
			p.start(func() {
				show("n", 1)
				close(shown)
				<-finish
			})
			<-shown
			return func() { close(finish) }
		}, false, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			defer test.arrange(newProgram(t, "morgan"))()
			if s := mustTake(t); s.Terminated != test.terminated || s.Deadlocked != test.deadlocked {
				t.Errorf("got %s", s.encode())
			}
		})
	}
}

func TestHaltHoldsTheOthersAtTheirCut(t *testing.T) {
	p, queue := newProgram(t, "morgan"), makeChannel(1)
	var rounds atomic.Int64
	var stop atomic.Bool
	defer stop.Store(true)
	p.start(func() {
		for !stop.Load() {
			show("round", rounds.Add(1))
			send(queue, 1)
			show("round", rounds.Load())
			receive(queue)
		}
	})
	for _, holds := range []bool{true, false, true} {
		for before := rounds.Load(); rounds.Load() == before; { // it runs, and has been let go
			runtime.Gosched()
		}
		halted := false
		s, err := Take(func(*Snapshot) bool { return holds }, func(s *Snapshot) {
			halted = true
			for range 100 {
				runtime.Gosched()
			}
			// Its cut may be just before the send of a round that it has begun since.
			if cut, now := int64(s.Goroutines[1].Cut), rounds.Load(); now > cut/2+1 {
				t.Errorf("it was cut after %d events, and is in round %d", cut, now)
			}
			if _, err := Take(nil, nil); err == nil {
				t.Error("a snapshot was taken within another")
			}
		})
		if err != nil || halted != holds || s.Halted != holds || s.Algorithm != "tree" {
			t.Errorf("with a predicate that is %t: halted %t, %s, %v", holds, halted, s.encode(), err)
		}
	}
}

func TestEndedGoroutinesLeaveTheModel(t *testing.T) {
	newProgram(t, "morgan")
	c := makeChannel(1)
	for i := range 3000 {
		gatetest.Run(func() { send(c, i); receive(c) })
	}
	if m := installed; m.goroutines != 1 || len(m.objectList[0].users) > 1500 {
		t.Errorf("%d goroutines and %d links are left", m.goroutines, len(m.objectList[0].users))
	}
}
