package syncs

import (
	"runtime"
	"runtime/metrics"

	"github.com/ddgen/ddgen/internal/base/race"
)

// A stock is the items of one pool in a search, the latest on top.
//
// Go empties its pools at collections, whose moments the seed does not decide. So a search
// empties them only at those that the program asks for, as one does that waits for a finalizer.
type stock struct {
	top     *item
	emptied bool // for good; its pool needs a new one
}

var stocks struct {
	race.SpinLock // guards the rest, and each stock
	all           []*stock
	forced        uint64 // how many collections the program had asked for when they were last emptied
	watching      bool   // a cleanup runs after each collection
}

// push takes a stock that may be nil, and returns the one that has the item.
//
//go:norace
func (s *stock) push(it *item) *stock {
	emptyStocksIfDue()
	stocks.Lock()
	if s == nil || s.emptied {
		s = new(stock)
		stocks.all = race.Append(stocks.all, s)
	}
	s.top, it.below = it, s.top
	watching := stocks.watching
	stocks.watching = true
	stocks.Unlock()
	if !watching {
		watchCollections()
	}
	return s
}

// pop returns nil if the stock is empty.
//
//go:norace
func (s *stock) pop() *item {
	emptyStocksIfDue() // the cleanup may not have run yet
	stocks.Lock()
	defer stocks.Unlock()
	it := s.top
	if it != nil {
		s.top = it.below
	}
	return it
}

//go:norace
func watchCollections() {
	race.Disable()
	runtime.AddCleanup(new(*byte), afterCollection, struct{}{})
	race.Enable()
}

//go:norace
func afterCollection(struct{}) {
	emptyStocksIfDue()
	watchCollections()
}

//go:norace
func emptyStocksIfDue() {
	sample := []metrics.Sample{{Name: "/gc/cycles/forced:gc-cycles"}}
	race.Disable()
	metrics.Read(sample)
	race.Enable()
	stocks.Lock()
	defer stocks.Unlock()
	if forced := sample[0].Value.Uint64(); forced > stocks.forced {
		for _, s := range stocks.all {
			s.top, s.emptied = nil, true
		}
		stocks.all, stocks.forced = nil, forced
	}
}
