package snapshot_test

import (
	"fmt"

	"github.com/ddgen/ddgen/snapshot"
)

// Under 'ddgen test' this prints the two orders that wait in the channel.
func ExampleTake() {
	orders := make(chan int, 2)
	orders <- 30
	orders <- 12

	state, err := snapshot.Take()
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, message := range state.InTransit {
		var amount int
		if err := message.Value.Decode(&amount); err == nil {
			fmt.Println(amount, "in", message.Channel)
		}
	}
	// Output: snapshot: the program was not built by ddgen
}

// Under 'ddgen test' this halts the other goroutines if a backlog has built up, and lists them.
func ExampleHaltIf() {
	halted, err := snapshot.HaltIf(
		func(s *snapshot.State) bool { return len(s.InTransit) > 100 },
		func(s *snapshot.State) {
			for _, g := range s.Goroutines {
				fmt.Println(g.Func, g.Pos, g.Vars)
			}
		})
	fmt.Println(halted, err)
	// Output: false snapshot: the program was not built by ddgen
}
