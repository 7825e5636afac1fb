// A stop that comes before the start is forgotten, and the loop ticks for ever.

package main

import (
	"sync"
	"time"
)

func tickerLeftRunning() {
	var mu sync.Mutex
	var stop chan struct{}
	stopped := false
	go func() {
		mu.Lock()
		if fixed && stopped {
			mu.Unlock()
			return
		}
		own := make(chan struct{})
		stop = own
		mu.Unlock()
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		for {
			select { // culprit
			case <-ticker.C:
			case <-own:
				return
			}
		}
	}()
	time.Sleep(time.Millisecond)
	mu.Lock()
	defer mu.Unlock()
	if stopped = true; stop != nil {
		close(stop)
	}
}
