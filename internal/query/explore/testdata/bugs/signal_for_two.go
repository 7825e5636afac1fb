// Close signals one waiter, and there may be two.

package main

import (
	"sync"
	"time"
)

func signalForTwo() {
	var mu sync.Mutex
	changed := sync.NewCond(&mu)
	closed := false
	var wg sync.WaitGroup
	for i := range 2 {
		wg.Go(func() {
			time.Sleep(time.Duration(i) * 10 * time.Millisecond)
			mu.Lock()
			defer mu.Unlock()
			for !closed {
				changed.Wait() // culprit
			}
		})
	}
	time.Sleep(2 * time.Millisecond)
	mu.Lock()
	if closed = true; fixed {
		changed.Broadcast()
	} else {
		changed.Signal() // culprit
	}
	mu.Unlock()
	wg.Wait()
}
