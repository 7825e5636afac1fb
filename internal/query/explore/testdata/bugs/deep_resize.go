// A reader follows a table through each stage of a resize. Every stage that it sees leads to code that no other schedule reaches.

package main

import (
	"sync/atomic"
)

func deepResize() {
	var stage atomic.Int32
	amidBusyWorkers(func() {
		stage.Store(1)
		stage.Store(2)
		stage.Store(3)
		stage.Store(4)
	}, func() {
		if stage.Load() != 1 {
			return
		}
		if stage.Load() != 2 {
			return
		}
		if stage.Load() == 3 && !fixed { // culprit
			panic("it has read from the old table")
		}
	})
}
