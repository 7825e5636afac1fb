package replay_test

import (
	"fmt"

	"github.com/ddgen/ddgen/replay"
)

// The choices that a search has made are enough to make its schedule again.
func ExampleSearch_Choose() {
	run := func(plan replay.Plan) (order []uint64, forced []replay.Choice) {
		search, goroutines := replay.NewSearch(plan), []replay.Candidate{{ID: 1}, {ID: 2}, {ID: 3}}
		for range 8 {
			const usual = 0
			next, choice := search.Choose(goroutines, usual)
			if next != usual {
				forced = append(forced, choice)
			}
			goroutines[next].Count++
			order = append(order, goroutines[next].ID)
		}
		return order, forced
	}
	found, forced := run(replay.Plan{Strategy: replay.Walk, Noise: 1, Seed: 7})
	again, _ := run(replay.Plan{Forced: forced})
	fmt.Println(found)
	fmt.Println(again)
	// Output:
	// [1 1 3 2 2 1 2 2]
	// [1 1 3 2 2 1 2 2]
}
