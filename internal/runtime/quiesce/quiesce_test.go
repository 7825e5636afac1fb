package quiesce

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/base/stacks"
)

// viewOf makes a view of goroutines 1, 2 and so on, each given as "state" or "state@function".
func viewOf(goroutines ...string) View {
	var text strings.Builder
	for i, g := range goroutines {
		state, function, found := strings.Cut(g, "@")
		if !found {
			function = "main.f"
		}
		fmt.Fprintf(&text, "goroutine %d [%s]:\n%s()\n\t/src/f.go:1\n\n", i+1, state, function)
	}
	return ViewOf(stacks.Parse(text.String()))
}

func TestView(t *testing.T) {
	first := func(g *stacks.Goroutine) bool { return g.ID == 1 }
	for _, test := range []struct {
		other   string
		busiest stacks.Activity
		stuck   bool
	}{
		{"sync.Mutex.Lock", stacks.Parked, true},
		{"select", stacks.Receiving, false},
		{"select@io.(*pipe).read", stacks.Receiving, true},
		{"runnable@io.(*pipe).read", stacks.Computing, false},
		{"chan receive (durable)", stacks.Receiving, true},
		{"chan receive@testing.(*T).Run", stacks.Receiving, true},
		{"chan receive@testing.runExample.func2", stacks.Receiving, false},
		{"IO wait", stacks.Outside, false},
		{"syscall", stacks.InSyscall, false},
		{"a state of a later Go", stacks.Computing, false},
	} {
		view := viewOf("running", test.other)
		if busiest, stuck := view.Busiest(first), view.Stuck(first); busiest != test.busiest || stuck != test.stuck {
			t.Errorf("%s: busiest %d, stuck %t; want %d, %t", test.other, busiest, stuck, test.busiest, test.stuck)
		}
		if view.Busiest(nil) != stacks.Computing || view.Stuck(nil) || view.Activity(3) != stacks.Ended {
			t.Errorf("%s: the running goroutine or the ended one is misjudged", test.other)
		}
	}
}

func TestDamagedViewProvesNoRest(t *testing.T) {
	view := ViewOf(stacks.Parse("goroutine 1 [chan send]:\nmain.f()\n\ngoroutine 2 <running>\n"))
	if view.Whole() || view.Stuck(nil) || view.Activity(2) != stacks.Computing || view.Activity(1) != stacks.Parked {
		t.Errorf("whole %t, stuck %t, activities %d and %d", view.Whole(), view.Stuck(nil), view.Activity(1), view.Activity(2))
	}
}

// A fakeSystem has a clock that only pauses and views move.
type fakeSystem struct {
	now, lookCost time.Duration
	view          View
	looks, sleeps int
	paused        func()
}

func (s *fakeSystem) Now() time.Duration { return s.now }

func (s *fakeSystem) Look() View {
	s.looks++
	s.now += s.lookCost
	return s.view
}

func (s *fakeSystem) Pause(duration time.Duration) {
	if duration > 0 {
		s.sleeps++
	}
	s.now += max(duration, 10*time.Microsecond)
	if s.paused != nil {
		s.paused()
	}
}

var patience = Patience{Outside: 10 * time.Millisecond, Syscall: 100 * time.Millisecond, Computing: time.Second}

func TestStopWaitsByActivity(t *testing.T) {
	for _, test := range []struct {
		name  string
		view  View
		still bool
		wait  time.Duration
	}{
		{"ended", viewOf(), true, spin},
		{"parked", viewOf("sync.Cond.Wait"), true, spin},
		{"receiving", viewOf("select"), true, spin},
		{"reading a socket", viewOf("IO wait"), true, patience.Outside},
		{"in a system call", viewOf("syscall"), true, patience.Syscall},
		{"computing", viewOf("runnable"), false, patience.Computing},
	} {
		for _, noSleep := range []bool{false, true} {
			system := &fakeSystem{view: test.view}
			b := Barrier{Patience: patience, System: system}
			b.Depart(new(Goroutine), 1)
			b.Lock()
			still := b.Stop(noSleep)
			if latest := test.wait + min(test.wait*3/2, longestGap+longestPause); still != test.still || system.now < test.wait || system.now > latest {
				t.Errorf("%s: got %t after %v, want %t after %v to %v", test.name, still, system.now, test.still, test.wait, latest)
			}
			if noSleep && system.sleeps > 0 {
				t.Errorf("%s: slept in a bubble", test.name)
			}
			if looks := system.looks; still && (!b.Stop(noSleep) || system.looks != looks) {
				t.Errorf("%s: a blocked goroutine is waited for again", test.name)
			}
		}
	}
}

func TestStopTakesNoViewOfAPromptGoroutine(t *testing.T) {
	system, g := new(fakeSystem), new(Goroutine)
	b := Barrier{Patience: patience, System: system}
	system.paused = func() { b.Arrive(g) }
	b.Depart(g, 1)
	b.Lock()
	if !b.Stop(false) || system.looks > 0 || !b.Stopped() {
		t.Errorf("took %d views", system.looks)
	}
	b.Unlock()
	b.Forget(g)
	if b.Stopped() || len(b.known) > 0 {
		t.Error("the barrier is not as it was")
	}
}

func TestWaitOnce(t *testing.T) {
	for _, once := range []bool{false, true} {
		system, g := &fakeSystem{view: viewOf("running")}, new(Goroutine)
		b := Barrier{Patience: patience, System: system, WaitOnce: once}
		waitsInFull := func() bool {
			began := system.now
			b.Lock()
			defer b.Unlock()
			return !b.Stop(false) && system.now-began >= patience.Computing
		}
		b.Depart(g, 1)
		first, second := waitsInFull(), waitsInFull()
		b.Arrive(g)
		b.Depart(g, 1)
		if third := waitsInFull(); !first || second == once || !third {
			t.Errorf("WaitOnce %t: waited in full %t, %t, %t", once, first, second, third)
		}
	}
}

func TestViewsLeaveTheProgramTimeToRun(t *testing.T) {
	system := &fakeSystem{lookCost: 100 * time.Millisecond}
	for p := NewPoller(system); p.Waited() < 3*time.Second; p.Pause() {
		if p.Due() {
			p.Look()
		}
	}
	if system.looks != 10 {
		t.Errorf("took %d views of 100 ms in 3 s, want 10", system.looks)
	}
}

// The writers keep two counters equal whenever they are at the gate, and one goroutine never comes there.
func TestReadersSeeNoGoroutineBetweenGates(t *testing.T) {
	b := Barrier{Patience: Patience{Computing: time.Hour}}
	var counters [4][2]int
	var writers sync.WaitGroup
	blocked := make(chan bool)
	defer close(blocked)
	go func() {
		b.Depart(new(Goroutine), stacks.OwnHeading().ID)
		<-blocked
	}()
	for own := range counters {
		writers.Go(func() {
			g, id := new(Goroutine), stacks.OwnHeading().ID
			defer b.Forget(g)
			for range 200 {
				b.Depart(g, id)
				counters[own][0]++
				process{}.Pause(0)
				counters[own][1]++
				b.Arrive(g)
				if own%2 == 1 { // it only writes
					continue
				}
				b.Lock()
				if !b.Stop(false) {
					t.Error("gave up")
				}
				seen := counters
				for _, pair := range seen {
					process{}.Pause(0)
					if pair[0] != pair[1] || counters != seen {
						t.Errorf("read %v and then %v", seen, counters)
					}
				}
				b.Unlock()
			}
		})
	}
	writers.Wait()
}

func TestIdleTimer(t *testing.T) {
	var timer IdleTimer
	for i, step := range []struct {
		progress uint64
		idle     time.Duration
	}{{0, 5}, {0, 10}, {3, 0}, {3, 5}, {4, 0}} {
		if idle := timer.Tick(5, step.progress); idle != step.idle {
			t.Errorf("tick %d: idle for %d, want %d", i, idle, step.idle)
		}
	}
}

func TestDepartWaitsForTheReader(t *testing.T) {
	var b Barrier
	b.Lock()
	b.Stop(false)
	ids, departed := make(chan uint64, 1), make(chan struct{})
	go func() {
		defer close(departed)
		id := stacks.OwnHeading().ID
		ids <- id
		b.Depart(new(Goroutine), id)
	}()
	activity := stacks.Computing
	for id := <-ids; activity == stacks.Computing; (process{}).Pause(0) {
		activity = Look().Activity(id)
	}
	if activity != stacks.Parked || b.running.Load() != 0 {
		t.Errorf("the goroutine's activity is %d, and %d count as running", activity, b.running.Load())
	}
	b.Unlock()
	<-departed
}
