package rt_test

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/rt"
)

// eachCapacity runs a test in a child for an unbuffered channel, and for a buffered one.
func eachCapacity(t *testing.T, test func(t *testing.T, c chan int)) {
	for _, capacity := range []int{0, 2} {
		t.Run(fmt.Sprint("capacity", capacity), func(t *testing.T) {
			if inChild(t) {
				test(t, newChannel(capacity))
			}
		})
	}
}

// sendInTurn has a goroutine each send from to to-1, and lets each block before the next starts.
func sendInTurn(c chan int, from, to int, wait func()) {
	for i := from; i < to; i++ {
		spawn(func() { rt.Send(here, c, i) })
		wait()
	}
}

func receiveMany(c chan int, count int) (values []int) {
	for range count {
		values = append(values, rt.Recv(here, c))
	}
	return values
}

func TestSendersGoInOrder(t *testing.T) {
	eachCapacity(t, func(t *testing.T, c chan int) {
		sendInTurn(c, 0, 6, settle)
		got := receiveMany(c, 2)
		sendInTurn(c, 6, 9, settle)
		for v, ok := tryReceive(c); ok; v, ok = tryReceive(c) {
			got = append(got, v)
		}
		wantValues(t, "received", got, 0, 1, 2, 3, 4, 5, 6, 7, 8)
	})
}

func TestReceiversGoInOrderAndAreHandedTheirValues(t *testing.T) {
	eachCapacity(t, func(t *testing.T, c chan int) {
		var got [4]atomic.Int64
		for i := range got {
			park(func() { got[i].Store(int64(rt.Recv(here, c))) })
		}
		for i := range got {
			if !trySend(c, 10+i) || len(c) != 0 {
				t.Fatalf("value %d did not go straight to a receiver", i)
			}
		}
		settle()
		wantValues(t, "received", []int64{got[0].Load(), got[1].Load(), got[2].Load(), got[3].Load()}, 10, 11, 12, 13)
	})
}

func TestSelectThatRepeatsAFullChannel(t *testing.T) {
	if !inChild(t) {
		return
	}
	c := newChannel(1)
	rt.Send(here, c, 0)
	for i := 1; i <= 2; i++ {
		park(func() { choice[int]{channels: [6]chan int{3: c, c, c}, value: i}.run() })
	}
	wantValues(t, "received", receiveMany(c, 3), 0, 1, 2)
	settle()
	if len(c) != 0 {
		t.Error("a select sent twice")
	}
}

func TestSelectIsFair(t *testing.T) {
	c := newChannel(0)
	rt.Close(here, c)
	var counts [3]int
	for range 3000 {
		chosen, _, _ := choice[int]{channels: [6]chan int{c, c, c}}.run()
		counts[chosen]++
	}
	if min(counts[0], counts[1], counts[2]) < 750 { // nearly ten standard deviations below the mean
		t.Errorf("three ready cases were taken %v times", counts)
	}
}

func TestMisusePanicsAsItDoesNatively(t *testing.T) {
	closed := newChannel(1)
	rt.Close(here, closed)
	var unset chan int
	value, receiveOnly := reflect.ValueOf(closed), reflect.ValueOf((<-chan int)(closed))
	one, text := reflect.ValueOf(1), reflect.ValueOf("")
	defaults := []reflect.SelectCase{{Dir: reflect.SelectDefault}, {Dir: reflect.SelectDefault}}
	for name, pair := range map[string][2]func(){
		"send":            {func() { closed <- 1 }, func() { rt.Send(here, closed, 1) }},
		"select":          {func() { closed <- 1 }, func() { trySend(closed, 1) }},
		"close":           {func() { close(closed) }, func() { rt.Close(here, closed) }},
		"close nil":       {func() { close(unset) }, func() { rt.Close(here, unset) }},
		"reflect send":    {func() { value.Send(one) }, func() { rt.Reflected(here, value).Send(one) }},
		"wrong type":      {func() { value.TrySend(text) }, func() { rt.Reflected(here, value).TrySend(text) }},
		"wrong direction": {func() { receiveOnly.Close() }, func() { rt.Reflected(here, receiveOnly).Close() }},
		"no channel":      {func() { one.Recv() }, func() { rt.Reflected(here, one).Recv() }},
		"two defaults":    {func() { reflect.Select(defaults) }, func() { rt.ReflectSelect(here, reflect.Select)(defaults) }},
	} {
		if want, got := panicOf(pair[0]), panicOf(pair[1]); want == nil || fmt.Sprintf("%T %[1]v", got) != fmt.Sprintf("%T %[1]v", want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
	if _, open := rt.RecvOK(here, closed); open { // and the channel was left unlocked
		t.Error("received from a closed channel")
	}
}

func TestNilChannelsAndEmptySelectsWaitForEver(t *testing.T) {
	if !inChild(t) {
		return
	}
	var unset chan int
	if _, ok := tryReceive(unset); ok || trySend(unset, 1) {
		t.Error("a nil channel was ready")
	}
	park(func() { rt.Send(here, unset, 1) })
	park(func() { rt.Recv(here, unset) })
	park(func() {
		rt.Select(here, func(debugger rt.Debugger) rt.Choice { debugger <- struct{}{}; return rt.Interrupted })
	})
	r := readOwn(t)
	for i, want := range [][]trace.Want{{{Kind: trace.Send, Site: goroutine.Site(here)}}, {{Kind: trace.Recv, Site: goroutine.Site(here)}}, nil} {
		block, blocked := r.blocked[uint64(r.of(self(), trace.Go)[i].Value)]
		wantValues(t, "waits", block.Waits, want...)
		if !blocked {
			t.Errorf("goroutine %d is not blocked", i)
		}
	}
}

func TestInterruptKeepsTheGoroutinesPlace(t *testing.T) {
	eachCapacity(t, func(t *testing.T, c chan int) {
		sendInTurn(c, 0, cap(c), settle)
		var first atomic.Pointer[goroutine.G]
		park(func() {
			first.Store(gate.Current(here))
			rt.Send(here, c, cap(c))
		})
		sendInTurn(c, cap(c)+1, 5, settle)
		if !channel.Interrupt(first.Load(), lingerOnOwnGoroutine) {
			t.Fatal("a parked goroutine was not interrupted")
		}
		var got []int
		for v, ok := tryReceive(c); ok; v, ok = tryReceive(c) { // must wait for it, and not take the default
			got = append(got, v)
		}
		wantValues(t, "received", got, 0, 1, 2, 3, 4)
		settle()
		if interrupted.Load() != first.Load() {
			t.Error("the request did not run on the parked goroutine")
		}
		if channel.Interrupt(first.Load(), lingerOnOwnGoroutine) || channel.Interrupt(gate.Current(here), lingerOnOwnGoroutine) {
			t.Error("a goroutine that is not parked was interrupted")
		}
	})
}

var interrupted atomic.Pointer[goroutine.G]

func lingerOnOwnGoroutine() {
	interrupted.Store(gate.Current(here))
	for range 100 {
		runtime.Gosched()
	}
}

func TestSynctest(t *testing.T) {
	if !inChild(t) {
		return
	}
	for range 3 { // goroutines are reused from bubble to bubble
		synctest.Test(t, func(t *testing.T) {
			// Time passes, and Wait returns, only if every wait is durable.
			c, began := newChannel(0), time.Now()
			spawn(func() { time.Sleep(time.Hour); rt.Send(here, c, 1) })
			rt.Recv(here, c)
			if time.Since(began) != time.Hour {
				t.Errorf("%v have passed", time.Since(began))
			}
			for _, c := range []chan int{c, newChannel(2), make(chan int, 2)} {
				sendInTurn(c, 0, 6, synctest.Wait)
				wantValues(t, "received", receiveMany(c, 6), 0, 1, 2, 3, 4, 5)
			}
		})
	}
	wantNoDoubt(t, readOwn(t))
}

func wantNoDoubt(t *testing.T, r *recording) {
	t.Helper()
	for _, e := range r.byRef {
		if e.Flags&(trace.Foreign|trace.Unsure) != 0 {
			t.Errorf("doubt about %+v", e)
		}
	}
}

func TestSynctestFindsDeadlocks(t *testing.T) {
	value := panicOf(func() { synctest.Test(t, func(*testing.T) { rt.Recv(here, newChannel(0)) }) })
	if !strings.Contains(fmt.Sprint(value), "deadlock") {
		t.Errorf("got the panic %v", value)
	}
}

func TestSynctestWithChannelFromOutside(t *testing.T) {
	eachCapacity(t, func(t *testing.T, c chan int) {
		var inside atomic.Int64
		synctest.Test(t, func(t *testing.T) {
			for i := range 6 {
				spawn(func() { inside.Add(1); rt.Send(here, c, i) })
			}
			for inside.Load() < 6 {
				runtime.Gosched()
			}
			receiveMany(c, 6)
		})
		wantNoDoubt(t, readOwn(t))

		// A goroutine outside may not touch the debugger alternative of one inside.
		back, sum := newChannel(cap(c)), 0
		for range 3 {
			spawn(func() {
				for range 100 {
					rt.Send(here, back, rt.Recv(here, c))
				}
			})
		}
		synctest.Test(t, func(*testing.T) {
			for i := range 300 {
				spawn(func() { rt.Send(here, c, i) })
			}
			for _, v := range receiveMany(back, 300) {
				sum += v
			}
		})
		if sum != 300*299/2 {
			t.Errorf("the values add up to %d", sum)
		}
	})
}
