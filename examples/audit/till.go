// Package audit has tills that pass cash to each other while they run. Its test
// uses package snapshot to check that no money is ever lost, without stopping them:
//
//	ddgen test ./examples/audit
//	ddgen snapshots
package audit

// A Bag is cash on its way from one till to the next.
type Bag struct{ Amount int }

// Open starts a ring of tills with some cash each, which run until closing is closed.
func Open(tills, cash int, closing <-chan struct{}) {
	chutes := make([]chan Bag, tills)
	for i := range chutes {
		chutes[i] = make(chan Bag, 2)
	}
	for i, in := range chutes {
		go till(cash, in, chutes[(i+1)%tills], closing)
	}
}

func till(cash int, in <-chan Bag, out chan<- Bag, closing <-chan struct{}) {
	for {
		bag := Bag{cash / 10}
		select {
		case out <- bag:
			cash -= bag.Amount
		case received := <-in:
			cash += received.Amount
		case <-closing:
			return
		}
	}
}
