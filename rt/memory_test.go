package rt_test

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"weak"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/rt"
)

func TestChannelsAndValuesAreCollected(t *testing.T) {
	if !inChild(t) {
		return
	}
	type value [64]byte
	var watched []weak.Pointer[byte]
	newValue := func() *value {
		v := new(value)
		watched = append(watched, weak.Make(&v[0]))
		return v
	}
	for capacity := range 2 {
		c, unused := rt.Made(here, make(chan *value, capacity)), rt.Made(here, make(chan *value))
		watched = append(watched, weak.Make((*byte)(channel.Address(c))), weak.Make((*byte)(channel.Address(unused))))
		park(func() { rt.Recv(here, c) })
		rt.Send(here, c, newValue())
		for range 2 {
			v := newValue()
			park(func() { choice[*value]{channels: [6]chan *value{firstSend: c, unused}, value: v}.run() })
		}
		for range 2 - capacity { // one stays in the buffer
			rt.Recv(here, c)
		}
	}
	settle()
	runtime.GC()
	for i, pointer := range watched {
		if pointer.Value() != nil {
			t.Errorf("channel or value %d is still alive", i)
		}
	}
}

func TestStampsGoWithTheirChannel(t *testing.T) {
	if !inChild(t) {
		return
	}
	live := func() int64 {
		runtime.GC()
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		return int64(sample[0].Value.Uint64())
	}
	const capacity = 100_000
	before := live()
	c := rt.Made(here, make(chan struct{}, capacity))
	for range capacity {
		rt.Send(here, c, struct{}{})
	}
	for tries := 0; live()-before > capacity*8; tries++ { // a cleanup runs some time after the collection
		if tries == 1000 {
			t.Fatal("the stamps are still alive")
		}
	}
}

func TestReusedAddressIsANewChannel(t *testing.T) {
	if !inChild(t) {
		return
	}
	const count = 2000
	addresses := map[uintptr]bool{}
	for i := range count {
		c := make(chan int, 1) // not declared, so that only its first use can tell
		addresses[uintptr(channel.Address(c))] = true
		rt.Send(here, c, i)
		rt.Close(here, c)
		if i%100 == 0 {
			runtime.GC()
		}
	}
	if len(addresses) == count {
		t.Fatal("no address was reused")
	}
	for _, e := range readOwn(t).of(self(), trace.Send) {
		if e.Order != 1 || e.Flags != 0 {
			t.Fatalf("a new channel has a past: %+v", e)
		}
	}
}

func TestMemoryFollowsWhatIsAlive(t *testing.T) {
	if race.Enabled {
		t.Skip("too slow under the race detector")
	}
	for _, percent := range []string{"100", "400"} {
		t.Run(percent, func(t *testing.T) {
			if !inChild(t, "GOGC="+percent) {
				return
			}
			// Were dead records to feed the collector's pacer, each collection would find more than the last.
			const count = 900_000
			live, least := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, ^uint64(0)
			for i := range count {
				escaped = newChannel(0)
				if i%1000 == 0 && i > count/2 {
					metrics.Read(live)
					least = min(least, live[0].Value.Uint64())
				}
			}
			t.Logf("%d MB stayed live", least>>20)
			if least > 40<<20 {
				t.Fail()
			}
		})
	}
}

func TestSteadyOperationsDoNotAllocate(t *testing.T) {
	if race.Enabled {
		t.Skip("restating an edge allocates")
	}
	eachCapacity(t, func(t *testing.T, c chan int) {
		back, idle := newChannel(cap(c)), newChannel(0)
		for range 4 {
			spawn(func() {
				for {
					rt.Send(here, back, 1)
				}
			})
		}
		spawn(func() {
			for {
				choice[int]{channels: [6]chan int{c, idle}}.run()
			}
		})
		// The result is rounded down, which allows for the rare growth of the trace.
		if allocations := testing.AllocsPerRun(200, func() {
			for range 20 {
				rt.Send(here, c, rt.Recv(here, back))
				tryReceive(idle)
				choice[int]{channels: [6]chan int{back, firstSend: idle}}.run()
			}
		}); allocations != 0 {
			t.Errorf("%v allocations in 80 operations", allocations)
		}
	})
}
