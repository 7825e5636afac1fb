package clock_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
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
