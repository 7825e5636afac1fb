// Locks are taken in the order of a map.

package main

import (
	"slices"
	"sync"
)

func mapOrderLocks() {
	shards := map[string]*sync.Mutex{"a": {}, "b": {}, "c": {}}
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() {
			var names []string
			for name := range shards { // culprit
				names = append(names, name)
			}
			if fixed {
				slices.Sort(names)
			}
			for _, name := range names {
				shards[name].Lock() // culprit
				defer shards[name].Unlock()
			}
		})
	}
	wg.Wait()
}
