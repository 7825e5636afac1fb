package clock_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ddgen/ddgen/clock"
)

func ExampleVector() {
	const alice, bob = 1, 2
	var start clock.Vector
	send, work := start.Tick(alice), start.Tick(bob)
	receive := work.Merge(send).Tick(bob)
	fmt.Println(send.Compare(receive), send.Compare(work), receive.Count(bob))
	// Output: before concurrent 2
}

func ExampleLamport() {
	var receiver, send clock.Lamport = 2, 7
	fmt.Println(receiver.Next(send))
	// Output: 8
}

// TestClocksAgreeWithReachability holds both clocks against the transitive
// closure of random event graphs.
func TestClocksAgreeWithReachability(t *testing.T) {
	type event struct {
		goroutine uint64
		lamport   clock.Lamport
		vector    clock.Vector
		past      map[int]bool
	}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var events []event
		latest := map[uint64]event{}
		for i := range 60 {
			goroutine := random.Uint64N(6) * 1000
			own, cause := latest[goroutine], event{}
			if i > 0 && random.IntN(2) == 0 {
				cause = events[random.IntN(i)]
			}
			e := event{goroutine, own.lamport.Next(cause.lamport), own.vector.Merge(cause.vector).Tick(goroutine), map[int]bool{i: true}}
			maps.Copy(e.past, own.past)
			maps.Copy(e.past, cause.past)
			events, latest[goroutine] = append(events, e), e
		}
		for i, a := range events {
			counts := map[uint64]uint64{}
			for j := range a.past {
				counts[events[j].goroutine]++
			}
			if got := maps.Collect(a.vector.All()); !maps.Equal(got, counts) {
				t.Fatalf("seed %d: event %d has vector %v, want %v", seed, i, got, counts)
			}
			for j, b := range events {
				want := clock.Concurrent
				switch {
				case i == j:
					want = clock.Equal
				case b.past[i]:
					want = clock.Before
				case a.past[j]:
					want = clock.After
				}
				if got := a.vector.Compare(b.vector); got != want {
					t.Fatalf("seed %d: events %d and %d are %v, want %v", seed, i, j, got, want)
				}
				if want == clock.Before && a.lamport >= b.lamport {
					t.Fatalf("seed %d: events %d and %d break the clock condition", seed, i, j)
				}
			}
		}
	}
}

// TestVectorsAgreeWithMaps uses goroutine numbers both dense and far apart, so that trees of every shape meet.
func TestVectorsAgreeWithMaps(t *testing.T) {
	type pair struct {
		vector clock.Vector
		model  map[uint64]uint64
	}
	random := rand.New(rand.NewPCG(1, 0))
	numbers := []uint64{0, math.MaxUint64}
	for range 60 {
		numbers = append(numbers, random.Uint64N(40), random.Uint64()>>random.IntN(64))
	}
	pairs := []pair{{model: map[uint64]uint64{}}}
	for step := range 5000 {
		a, b := pairs[random.IntN(len(pairs))], pairs[len(pairs)-1-random.IntN(min(len(pairs), 20))]
		next, goroutine := pair{model: maps.Clone(a.model)}, numbers[random.IntN(len(numbers))]
		switch count := 1 + random.Uint64N(4); random.IntN(3) {
		case 0:
			next.vector, next.model[goroutine] = a.vector.Tick(goroutine), a.model[goroutine]+1
		case 1:
			next.vector, next.model[goroutine] = a.vector.Raise(goroutine, count), max(a.model[goroutine], count)
		default:
			next.vector = a.vector.Merge(b.vector)
			for goroutine, count := range b.model {
				next.model[goroutine] = max(next.model[goroutine], count)
			}
		}
		pairs = append(pairs, next)
		if got := next.vector.Count(goroutine); got != next.model[goroutine] {
			t.Fatalf("step %d: goroutine %d has count %d, want %d", step, goroutine, got, next.model[goroutine])
		}
		for _, base := range []pair{pairs[0], a, b} {
			var got, want [][2]uint64
			for goroutine, count := range next.vector.Beyond(base.vector) {
				got = append(got, [2]uint64{goroutine, count})
			}
			for _, goroutine := range slices.Sorted(maps.Keys(next.model)) {
				if count := next.model[goroutine]; count > base.model[goroutine] {
					want = append(want, [2]uint64{goroutine, count})
				}
			}
			if !slices.Equal(got, want) {
				t.Fatalf("step %d: %v beyond %v is %v, want %v", step, next.model, base.model, got, want)
			}
		}
	}
}

func TestVectorsShareMemory(t *testing.T) {
	var crowd clock.Vector
	for goroutine := range uint64(100_000) {
		crowd = crowd.Tick(goroutine)
	}
	const depth = 6
	if allocations := testing.AllocsPerRun(10, func() { crowd.Tick(7).Merge(crowd.Tick(70_000)) }); allocations > 4*depth {
		t.Errorf("two ticks and a merge made %v allocations", allocations)
	}
}
