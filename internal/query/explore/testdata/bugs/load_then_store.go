// Two callers both miss in a sync.Map, and each stores a counter of its own.

package main

import (
	"os"
	"sync"
	"sync/atomic"
)

func counterFor(counters *sync.Map, name string) *atomic.Int64 {
	if found, ok := counters.Load(name); ok { // culprit
		return found.(*atomic.Int64)
	}
	counter := new(atomic.Int64)
	if fixed {
		found, _ := counters.LoadOrStore(name, counter)
		return found.(*atomic.Int64)
	}
	counters.Store(name, counter) // culprit
	return counter
}

func loadThenStore() {
	var counters sync.Map
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 5 {
				counterFor(&counters, "hits").Add(1)
			}
		})
	}
	wg.Wait()
	if counterFor(&counters, "hits").Load() != 20 {
		os.Exit(1)
	}
}
