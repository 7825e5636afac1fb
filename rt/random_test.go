package rt_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/rt"
)

// This file runs random channel programs, whose goroutines write down what they see.

// A message is unique in its process.
type message struct {
	sender uint64
	count  int
	box    *int // holds count; reading it shows the race detector a missing edge
}

// A step is an operation as the goroutine that did it saw it.
type step struct {
	kind             trace.Kind
	channel          chan message
	index            int
	message          message
	closed, panicked bool
	foreign          bool   // it was done natively, and so is not in the trace
	color            uint64 // to which the goroutine had raised itself
}

type program struct {
	channels []chan message
	closed   []atomic.Bool
	foreign  float64 // the share of operations that are done natively
	workers  []*worker
	ending   atomic.Bool
}

type worker struct {
	program *program
	random  *rand.Rand
	number  uint64
	color   uint64
	steps   []step
	pending atomic.Pointer[choice[message]]
	ended   atomic.Bool
}

var (
	colors  race.Uint64
	declare = rt.Made[chan message]
)

// runProgram returns when all the goroutines of a random program have ended. The first worker is the caller.
func runProgram(t *testing.T, seed uint64, foreign float64) *program {
	random := rand.New(rand.NewPCG(seed, 0))
	p := &program{foreign: foreign}
	host := &worker{program: p, random: random, number: self()}
	p.workers = append(p.workers, host)
	for range 1 + random.IntN(5) {
		c := declare(here, make(chan message, []int{0, 0, 1, 2, 7}[random.IntN(5)]))
		p.channels = append(p.channels, c)
		host.note(step{kind: trace.Make, channel: c})
	}
	p.closed = make([]atomic.Bool, len(p.channels))
	for i := range 2 + random.Uint64N(12) {
		a := &worker{program: p, random: rand.New(rand.NewPCG(seed, i+1))}
		p.workers = append(p.workers, a)
		spawn(a.live)
		host.note(step{kind: trace.Go})
	}
	for range 8 { // the program is likely to deadlock, so push it on
		settle()
		p.checkNoneCanProceed(t, seed)
		for range 10 {
			host.choose(0.5, true)
		}
	}
	for settle(); race.Enabled && slices.ContainsFunc(p.workers[1:], (*worker).running); settle() {
		p.unblock(host)
	}
	for i := range p.channels {
		host.close(i)
	}
	settle()
	if slices.ContainsFunc(p.workers[1:], (*worker).running) {
		t.Fatalf("seed %d: lost wake-up: a goroutine waits on closed channels", seed)
	}
	return p
}

func (a *worker) running() bool { return !a.ended.Load() }

// unblock tells the goroutines to end, and does some of what they wait for.
func (p *program) unblock(host *worker) {
	p.ending.Store(true)
	for range 20 {
		host.choose(0.5, true)
	}
}

// checkNoneCanProceed checks that the goroutines, which all wait, have reason to.
func (p *program) checkNoneCanProceed(t *testing.T, seed uint64) {
	for i, c := range p.channels {
		var waiting [2][]*worker // receivers and senders
		for _, a := range p.workers {
			if pending := a.pending.Load(); pending != nil {
				for index, wanted := range pending.channels {
					if wanted == c {
						waiting[index/firstSend] = append(waiting[index/firstSend], a)
					}
				}
			}
		}
		closed := p.closed[i].Load()
		ready := len(waiting[0]) > 0 && (closed || len(c) > 0) || len(waiting[1]) > 0 && (closed || len(c) < cap(c))
		for _, receiver := range waiting[0] {
			for _, sender := range waiting[1] {
				ready = ready || receiver != sender
			}
		}
		if ready {
			t.Fatalf("seed %d: lost wake-up: %d receivers and %d senders wait on a channel that holds %d of %d, closed %t",
				seed, len(waiting[0]), len(waiting[1]), len(c), cap(c), closed)
		}
	}
}

func (a *worker) live() {
	defer a.ended.Store(true)
	a.number = self()
	sendShare := []float64{0, 0.1, 0.5, 0.9, 1}[a.random.IntN(5)]
	for range 150 {
		switch roll := a.random.IntN(2000); {
		case a.program.ending.Load():
			return
		case roll == 0 && !race.Enabled: // a close that races with a send is a race
			a.close(a.random.IntN(len(a.program.channels)))
		case roll < 200:
			a.color = colors.Add(1)
			gate.Current(here).Color = a.color
		default:
			a.choose(sendShare, roll < 500)
		}
	}
}

func (a *worker) note(s step) {
	s.color = a.color
	a.steps = append(a.steps, s)
}

func (a *worker) close(i int) {
	s := step{kind: trace.Close, channel: a.program.channels[i], foreign: a.random.Float64() < a.program.foreign}
	s.panicked = panicOf(func() {
		if s.foreign {
			close(s.channel)
		} else {
			rt.Close(here, s.channel)
		}
	}) != nil
	a.program.closed[i].Store(true)
	a.note(s)
}

// choose does a random send, receive or select.
func (a *worker) choose(sendShare float64, poll bool) {
	count := len(a.steps)
	c := choice[message]{value: message{a.number, count, &count}, poll: poll}
	cases, last := 1+a.random.IntN(4), 0
	for range cases {
		last = a.random.IntN(firstSend)
		if a.random.Float64() < sendShare {
			last += firstSend
		}
		c.channels[last] = a.program.channels[a.random.IntN(len(a.program.channels))]
	}
	s := step{kind: trace.Send, foreign: a.random.Float64() < a.program.foreign}
	chosen, open := last, false
	a.pending.Store(&c)
	s.panicked = panicOf(func() {
		switch {
		case s.foreign:
			chosen, s.message, open = c.reflected(reflect.Select)
		case a.random.IntN(4) == 0:
			chosen, s.message, open = c.reflected(rt.ReflectSelect(here, reflect.Select))
			s.index = chosen
		case cases > 1 || poll:
			chosen, s.message, open = c.run()
			s.index = chosen
		case last < firstSend:
			s.message, open = rt.RecvOK(here, c.channels[last])
		default:
			rt.Send(here, c.channels[last], c.value)
		}
	}) != nil
	a.pending.Store(nil)
	switch {
	case s.panicked:
	case chosen < 0:
		s.kind, s.index = trace.Default, 0
	case chosen >= firstSend:
		s.channel, s.message = c.channels[chosen], c.value
	default:
		s.kind, s.channel, s.closed = trace.Recv, c.channels[chosen], !open
		if open && *s.message.box != s.message.count {
			panic("a message was garbled")
		}
	}
	a.note(s)
}

// reflected does the select through package reflect or its stand-in.
func (c choice[T]) reflected(do func([]reflect.SelectCase) (int, reflect.Value, bool)) (chosen int, received T, ok bool) {
	var cases []reflect.SelectCase
	for i, channel := range c.channels {
		cases = append(cases, reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(channel)})
		if i >= firstSend {
			cases[i].Dir, cases[i].Send = reflect.SelectSend, reflect.ValueOf(c.value)
		}
	}
	if c.poll {
		cases = append(cases, reflect.SelectCase{Dir: reflect.SelectDefault})
	}
	chosen, value, ok := do(cases)
	if chosen == len(c.channels) {
		return -1, received, false
	} else if chosen < firstSend {
		received = value.Interface().(T)
	}
	return chosen, received, ok
}
