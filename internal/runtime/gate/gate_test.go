package gate_test

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/testenv/gatetest"
	"github.com/ddgen/ddgen/logging/trace"
)

const here site.Text = "gate_test|test|0|gate_test.go|1|1||"

// A spy is a controller and an observer that lists the calls that it gets.
type spy struct {
	goroutine.NopObserver
	calls    []string
	recorded map[trace.Kind]*trace.Record // what Before returns
	number   uint64                       // what Identify returns
	origin   gate.Origin
}

func (s *spy) Identify(origin gate.Origin) uint64 {
	s.origin = origin
	return s.number
}

func (s *spy) Before(_ *goroutine.G, _ site.Text, options []gate.Option) gate.Decision {
	s.calls = append(s.calls, "before")
	return gate.Decision{Record: s.recorded[options[0].Kind]}
}

func (s *spy) After(*goroutine.G)             { s.calls = append(s.calls, "after") }
func (s *spy) Arrive(*goroutine.G, site.Text) { s.calls = append(s.calls, "arrive") }
func (s *spy) Depart(*goroutine.G)            { s.calls = append(s.calls, "depart") }
func (s *spy) Logged(*goroutine.G, *object.Object, trace.Record) {
	s.calls = append(s.calls, "logged")
}

func TestOperationCallsTheHooksInOrder(t *testing.T) {
	s := new(spy)
	gatetest.Install(t, gate.Hooks{Controller: s, Observers: []goroutine.Observer{s}})
	gate.Current(here) // adopts the test's goroutine
	s.calls = nil
	gate.Pass(gate.Current(here), here, nil, &trace.Record{Kind: trace.Mark})
	if want := []string{"arrive", "before", "logged", "after", "depart"}; !slices.Equal(s.calls, want) {
		t.Errorf("got %q, want %q", s.calls, want)
	}
}

func TestAddKeepsOrReplacesEachHook(t *testing.T) {
	first, second := new(spy), new(spy)
	var started []int
	h := gate.Hooks{Controller: first, Serial: true, Observers: []goroutine.Observer{first}, Start: []func(){func() { started = append(started, 1) }}}
	h.Add(gate.Hooks{Controller: second, Observers: []goroutine.Observer{second}, Start: []func(){func() {
		if gate.Controlled() {
			started = append(started, 2)
		}
	}}})
	if h.Controller != second || !h.Serial || !slices.Equal(h.Observers, []goroutine.Observer{first, second}) {
		t.Errorf("got %+v", h)
	}
	gatetest.Install(t, h)
	if !slices.Equal(started, []int{1, 2}) {
		t.Errorf("started %v, want both in order and under the hooks", started)
	}
}

// An empty list that is not nil would take every event off the fast path.
func TestAddingNothingLeavesTheZeroHooks(t *testing.T) {
	var h gate.Hooks
	h.Add(gate.Hooks{Observers: []goroutine.Observer{}})
	if !reflect.ValueOf(h).IsZero() {
		t.Errorf("got %#v", h)
	}
}

func TestGoroutineNumbers(t *testing.T) {
	s := new(spy)
	reserved := gate.Identify(gate.Origin{}) + 100
	gatetest.Install(t, gate.Hooks{Controller: s, Reserved: reserved})
	if number := gatetest.Run(func() {}); number <= reserved {
		t.Errorf("a new goroutine got %d, but those up to %d are reserved", number, reserved)
	}
	s.recorded = map[trace.Kind]*trace.Record{trace.Go: {Value: int64(reserved - 1)}}
	if number := gatetest.Run(func() {}); number != reserved-1 {
		t.Errorf("a replayed goroutine got %d, want %d", number, reserved-1)
	}
}

func TestForeignGoroutineIsAdoptedOnce(t *testing.T) {
	s := new(spy)
	log := gatetest.Install(t, gate.Hooks{Controller: s})
	parent := gate.Current(here).Number
	s.number = parent + 1000
	done := make(chan struct{})
	go func() {
		defer close(done)
		if gate.Identified() != nil {
			t.Error("it is identified before its first operation")
		}
		if g := gate.CurrentOn(here, 7); g != gate.Current(here) || g != gate.Identified() {
			t.Error("it has more than one G")
		}
	}()
	<-done
	if s.origin.Parent != parent || s.origin.Socket != 7 || s.origin.Site != here {
		t.Errorf("origin is %+v, want parent %d and socket 7", s.origin, parent)
	}
	events := log.Events(s.number)
	if len(events) != 1 || events[0].Kind != trace.Start || events[0].Flags != trace.Foreign || string(events[0].Payload) != s.origin.Name {
		t.Errorf("got %+v, want one foreign Start that names %s", events, s.origin.Name)
	}
}

func TestEndSaysWhetherTheGoroutinePanicked(t *testing.T) {
	log := gatetest.Install(t, gate.Hooks{})
	for _, test := range []struct {
		name  string
		body  func()
		flags trace.Flags
	}{
		{"return", func() {}, 0},
		{"Goexit", runtime.Goexit, 0},
		{"panic", func() { panic("on purpose") }, trace.Panicked},
	} {
		child, number := gate.Spawn(here), make(chan uint64)
		go func() {
			var own uint64
			defer func() {
				_ = recover()
				number <- own
			}()
			child.Run(func() {
				own = gate.Identified().Number
				test.body()
			})
		}()
		events := log.Events(<-number)
		if len(events) != 2 || events[1].Kind != trace.End || events[1].Flags != test.flags {
			t.Errorf("%s: got %+v, want a Start and an End with flags %v", test.name, events, test.flags)
		}
	}
}

func TestStepHasPanickedUnlessItIsDone(t *testing.T) {
	log := gatetest.Install(t, gate.Hooks{})
	var table object.Table[struct{}]
	shared := new(*byte)
	var got []string
	for _, event := range log.Events(gatetest.Run(func() {
		for _, done := range []bool{true, false} {
			g, entry := gate.Touch(&table, here, unsafe.Pointer(shared), trace.ClassWaitGroup)
			var step gate.Step
			step.Begin(g, trace.Add, here, &entry.Object)
			step.Cause(step.Order() - 1)
			if done {
				step.Done()
			}
			step.End()
		}
	}))[1:3] {
		got = append(got, fmt.Sprint(event.Order, event.Cause.Order, event.Flags == trace.Panicked))
	}
	if want := []string{"1 0 false", "2 1 true"}; !slices.Equal(got, want) {
		t.Errorf("order, cause and panic are %q, want %q", got, want)
	}
}

func TestBranchEndsTheReplay(t *testing.T) {
	recording, clock := struct{ gate.Recording }{}, struct{ gate.Clock }{}
	for _, hooks := range []gate.Hooks{{}, {Recording: recording}, {Clock: clock}} {
		gatetest.Install(t, hooks)
		if gate.MayBranch() {
			t.Errorf("%+v may branch", hooks)
		}
	}
	gatetest.Install(t, gate.Hooks{Recording: recording, Clock: clock})
	replaying := make(chan bool)
	go func() {
		gate.AwaitBranch()
		replaying <- gate.Installed.Recording != nil
	}()
	runtime.Gosched()
	gate.Branch()
	if <-replaying || !gate.MayBranch() {
		t.Error("AwaitBranch returned while the replay went on")
	}
	gate.Warn(here, "there is no recording to tell")
}
