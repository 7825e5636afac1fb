package syncs

import (
	"runtime/metrics"

	"github.com/ddgen/ddgen/internal/base/race"
)

// A poolStack is the items of one pool in a search, the latest on top.
//
// Go empties its pools at collections, whose moments the seed does not decide. So a search
// empties them only at those that the program asks for, as one does that waits for a finalizer.
type poolStack struct {
	top     *item
	emptied bool // for good; its pool needs a new one
}

var poolStacks struct {
	race.SpinLock // guards the rest, and each poolStack
	all           []*poolStack
	forced        uint64 // how many collections the program had asked for when they were last emptied
	watching      bool   // a cleanup runs after each collection
}

// push takes a poolStack that may be nil, and returns the one that has the item.
//
//go:norace
func (s *poolStack) push(it *item) *poolStack {
	emptyStacksIfDue()
	poolStacks.Lock()
	if s == nil || s.emptied {
		s = new(poolStack)
		poolStacks.all = race.Append(poolStacks.all, s)
	}
	s.top, it.below = it, s.top
	watching := poolStacks.watching
	poolStacks.watching = true
	poolStacks.Unlock()
	if !watching {
		watchCollections()
	}
	return s
}

// pop returns nil if the poolStack is empty.
//
//go:norace
func (s *poolStack) pop() *item {
	emptyStacksIfDue() // the cleanup may not have run yet
	poolStacks.Lock()
	defer poolStacks.Unlock()
	it := s.top
	if it != nil {
		s.top = it.below
	}
	return it
}

//go:norace
func watchCollections() {
	race.AddCleanup(new(*byte), afterCollection, struct{}{})
}

//go:norace
func afterCollection(struct{}) {
	emptyStacksIfDue()
	watchCollections()
}

//go:norace
func emptyStacksIfDue() {
	sample := []metrics.Sample{{Name: "/gc/cycles/forced:gc-cycles"}}
	race.Disable()
	metrics.Read(sample)
	race.Enable()
	poolStacks.Lock()
	defer poolStacks.Unlock()
	if forced := sample[0].Value.Uint64(); forced > poolStacks.forced {
		for _, s := range poolStacks.all {
			s.top, s.emptied = nil, true
		}
		poolStacks.all, poolStacks.forced = nil, forced
	}
}
