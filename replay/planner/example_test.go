package planner_test

import (
	"fmt"
	"log"

	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/planner"
)

// This prints how much a replay of a trace's last epoch must execute, with no index.
func ExamplePlanner_Plan() {
	file, err := trace.Open("../../logging/trace/testdata/version1-loops/loops-4280.trace")
	if err != nil {
		log.Fatal(err)
	}
	p, err := planner.NewPlanner(file)
	if err != nil {
		log.Fatal(err)
	}
	pure := func(string) bool { return true } // no package that this program calls keeps state
	plan, err := p.Plan(planner.Goal{Epoch: file.Epochs() - 1, Pure: pure}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan.Intervals, "of", plan.AllIntervals, "intervals")
	for _, setback := range plan.Setbacks {
		fmt.Println("goroutine", setback.Goroutine, "goes further back:", setback.Reason)
	}
	file.Close()
	// Output:
	// 7 of 14 intervals
	// goroutine 4 goes further back: it defers calls
}
