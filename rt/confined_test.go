//go:build !race

package rt_test

import (
	"bytes"
	"os"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"weak"

	"github.com/ddgen/ddgen/internal/base/runtimepath"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/rt"
)

// Under the race detector no channel is confined.

func newConfined(capacity int) chan int { return rt.MadeConfined(here, make(chan int, capacity)) }

func TestRandomProgramsWithConfinedChannels(t *testing.T) {
	if !inChild(t, "PROGRAMS="+strconv.FormatUint(max(*programs/2, 1), 10), "DDGEN_CHECKPOINT_EVERY=100") {
		return
	}
	count, _ := strconv.ParseUint(os.Getenv("PROGRAMS"), 10, 64) // 0 fails below
	made := 0
	declare = func(s rt.Site, c chan message) chan message {
		made++
		if made%5 == 0 { // so that selects have both sorts
			return rt.Made(s, c)
		}
		return rt.MadeConfined(s, c)
	}
	var all []*program
	for seed := range count {
		runtime.GOMAXPROCS([]int{1, 2, 4, 8}[seed%4])
		all = append(all, runProgram(t, seed, 0))
	}
	j := checker{T: t, recording: readOwn(t), steps: map[trace.Ref]step{}, own: map[trace.Ref]uint64{}, objects: map[chan message]uint64{}, pure: true}
	for seed, p := range all {
		j.seed = seed
		j.checkProgram(p)
	}
	if j.paired == 0 {
		t.Error("no receive was paired")
	}
}

func TestConfinedWaitsShowAsTheyDoNatively(t *testing.T) {
	if !inChild(t) {
		return
	}
	park(func() { rt.Recv(here, newConfined(0)) })
	park(func() { rt.Send(here, newConfined(0), 1) })
	stacks := dump[:runtime.Stack(dump, true)]
	for _, state := range []string{"[chan receive]:\n", "[chan send]:\n"} {
		if !bytes.Contains(stacks, []byte(state+runtimepath.Root+"internal/runtime/ops/channel.")) {
			t.Errorf("no goroutine is in %q:\n%s", state, stacks)
		}
	}
}

func TestCloseOfConfinedChannelDecidesEverySelect(t *testing.T) {
	if !inChild(t) {
		return
	}
	for capacity := range 2 {
		empty, full, other := newConfined(capacity), newConfined(capacity), newConfined(0)
		trySend(full, 7)
		var closed, panics atomic.Int64
		for range 3 {
			park(func() {
				if chosen, _, ok := (choice[int]{channels: [6]chan int{empty, other}}).run(); chosen == 0 && !ok {
					closed.Add(1)
				}
			})
			park(func() {
				if panicOf(func() { choice[int]{channels: [6]chan int{other, firstSend: full}}.run() }) != nil {
					panics.Add(1)
				}
			})
		}
		rt.Close(here, empty)
		rt.Close(here, full)
		if trySend(other, 1) {
			t.Error("a select took another case after the close")
		}
		settle()
		if closed.Load() != 3 || panics.Load() != 3 {
			t.Errorf("of 3 each, %d receives and %d sends found the channel closed", closed.Load(), panics.Load())
		}
		wantValues(t, "left in the buffer", receiveMany(full, 2), 7*capacity, 0)
	}
	wantNoDoubt(t, readOwn(t))
}

func TestCloseOfConfinedChannelEndsLoneReceives(t *testing.T) {
	if !inChild(t) {
		return
	}
	c, other := newConfined(0), newConfined(0)
	var closed, overtaken atomic.Int64
	for range 50 {
		spawn(func() {
			rt.Recv(here, c) // leaves a value in its cell
			if v, ok := rt.RecvOK(here, c); v == 0 && !ok {
				closed.Add(1)
			}
			if trySend(other, 1) {
				overtaken.Add(1)
			}
		})
	}
	settle()
	for range 50 {
		rt.Send(here, c, 7)
	}
	settle()
	park(func() { choice[int]{channels: [6]chan int{c, other}}.run() })
	rt.Close(here, c)
	settle()
	if closed.Load() != 50 || overtaken.Load() != 0 {
		t.Errorf("%d of 50 found it closed, and %d then met a select that the close had decided", closed.Load(), overtaken.Load())
	}
	r := readOwn(t)
	closing := r.of(self(), trace.Close)[0]
	for i := range uint64(51) {
		e := r.byRef[trace.Ref{Object: closing.Object, Order: closing.Order + 1 + i}]
		if e.Kind != trace.Recv || e.Flags != trace.Closed || e.Cause.Order != closing.Order || e.Lamport <= closing.Lamport {
			t.Fatalf("after the close comes %+v", e)
		}
	}
}

func TestConfinedChannelEntersBubble(t *testing.T) {
	if !inChild(t) {
		return
	}
	for capacity := range 3 {
		in, out := newConfined(capacity), newConfined(capacity)
		sendInTurn(in, 0, 5, settle)
		var got atomic.Int64
		park(func() { got.Store(int64(rt.Recv(here, out))) })
		synctest.Test(t, func(t *testing.T) {
			wantValues(t, "received", receiveMany(in, 5), 0, 1, 2, 3, 4)
			rt.Send(here, out, 9)
		})
		settle()
		if got.Load() != 9 {
			t.Errorf("the goroutine outside got %d", got.Load())
		}
	}
}

func TestConfinedBufferKeepsOnlyWhatItHolds(t *testing.T) {
	c := rt.MadeConfined(here, make(chan *[64]byte, 3))
	var watched []weak.Pointer[[64]byte]
	for i := range 5 {
		value := &[64]byte{byte(i)}
		watched = append(watched, weak.Make(value))
		rt.Send(here, c, value)
		if i < 3 {
			rt.Recv(here, c)
		}
	}
	runtime.GC()
	for i, pointer := range watched {
		if (pointer.Value() != nil) != (i >= 3) {
			t.Errorf("value %d: alive is %t", i, i < 3)
		}
	}
	rt.Close(here, c)
	if len(c) != 2 || (<-c)[0] != 3 || (<-c)[0] != 4 {
		t.Error("Go does not find the buffer as it was left")
	}
}

func TestSteadyOperationsOnConfinedChannelsDoNotAllocate(t *testing.T) {
	// Every message is logged here, which must not allocate either.
	if !inChild(t, "DDGEN_LOG=all", "DDGEN_CHECKPOINT_EVERY=50") {
		return
	}
	for capacity := range 3 {
		there, back, idle := newConfined(capacity), newConfined(capacity), newConfined(0)
		spawn(func() {
			for {
				_, v, _ := choice[int]{channels: [6]chan int{there, idle}}.run()
				rt.Send(here, back, v)
				rt.Recv(here, there)
			}
		})
		if allocations := testing.AllocsPerRun(200, func() {
			for range 20 {
				rt.Send(here, there, 1<<40)
				rt.Send(here, there, rt.Recv(here, back))
			}
		}); allocations != 0 {
			t.Errorf("capacity %d: %v allocations in 120 operations", capacity, allocations)
		}
	}
}
