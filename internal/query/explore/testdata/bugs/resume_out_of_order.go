// A pause and a resume are each handed to a goroutine of their own, and the wrong one may be last.

package main

import (
	"os"
	"sync"
	"time"
)

func resumeOutOfOrder() {
	var mu sync.Mutex
	var wg sync.WaitGroup
	state, version := "", 0
	for i, next := range []string{"starting", "paused", "running"} {
		wg.Go(func() {
			mu.Lock() // culprit
			defer mu.Unlock()
			if !fixed || i >= version {
				state, version = next, i
			}
		})
		time.Sleep(20 * time.Millisecond)
	}
	wg.Wait()
	if state != "running" {
		os.Exit(1)
	}
}
