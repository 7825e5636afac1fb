package audit

import (
	"errors"
	"testing"

	"github.com/ddgen/ddgen/snapshot"
)

func TestNoMoneyIsLost(t *testing.T) {
	const tills, cash = 4, 250
	closing := make(chan struct{})
	defer close(closing)
	Open(tills, cash, closing)

	for audits := 0; audits < 20; {
		state, err := snapshot.Take()
		if errors.Is(err, snapshot.ErrNotInstrumented) {
			t.Skip("run this with ddgen test")
		} else if err != nil {
			t.Fatal(err)
		}
		total, counted := 0, 0
		for _, g := range state.Goroutines {
			// A till that has not come to its select in time has no variables.
			var held int
			if g.Func == "till" && g.Vars["cash"].Decode(&held) == nil {
				total, counted = total+held, counted+1
			}
		}
		for _, message := range state.InTransit {
			var bag Bag
			if err := message.Value.Decode(&bag); err != nil {
				t.Fatal(err)
			}
			total += bag.Amount
		}
		if counted < tills {
			continue
		}
		audits++
		if total != tills*cash {
			t.Fatalf("the tills and the chutes hold %d, want %d", total, tills*cash)
		}
	}
}
