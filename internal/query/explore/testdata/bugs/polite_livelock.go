// Two goroutines each give way to the other, in step, for ever.

package main

import (
	"sync"
	"sync/atomic"
	"time"
)

func politeLivelock() {
	var wants [2]atomic.Bool
	var wg sync.WaitGroup
	for me := range 2 {
		wg.Go(func() {
			wants[me].Store(true)    // culprit
			for wants[1-me].Load() { // culprit
				if fixed && me == 1 {
					wants[me].Store(false)
					time.Sleep(time.Millisecond)
					wants[me].Store(true)
				}
			}
			wants[me].Store(false)
		})
	}
	wg.Wait()
}
