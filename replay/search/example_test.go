package search_test

import (
	"fmt"

	"github.com/ddgen/ddgen/replay/search"
)

// The choices that a search has made are enough to make its schedule again.
func ExampleSearch_Choose() {
	run := func(plan search.Plan) (order []uint64, forced []search.Choice) {
		s, goroutines := search.New(plan), []search.Candidate{{ID: 1}, {ID: 2}, {ID: 3}}
		for range 8 {
			const usual = 0
			next, choice := s.Choose(goroutines, usual)
			if next != usual {
				forced = append(forced, choice)
			}
			goroutines[next].Count++
			order = append(order, goroutines[next].ID)
		}
		return order, forced
	}
	found, forced := run(search.Plan{Strategy: search.Walk, Noise: 1, Seed: 7})
	again, _ := run(search.Plan{Forced: forced})
	fmt.Println(found)
	fmt.Println(again)
	// Output:
	// [1 1 3 2 2 1 2 2]
	// [1 1 3 2 2 1 2 2]
}
