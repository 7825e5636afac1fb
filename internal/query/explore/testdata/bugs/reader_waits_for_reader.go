// A reader waits for a helper that also reads, and a writer comes between them.

package main

import (
	"sync"
	"time"
)

func readerWaitsForReader() {
	var mu sync.RWMutex
	var wg sync.WaitGroup
	wg.Go(func() {
		time.Sleep(5 * time.Millisecond)
		mu.Lock() // culprit
		defer mu.Unlock()
	})
	sizes := make(chan int)
	if !fixed {
		mu.RLock()
	}
	go func() {
		mu.RLock() // culprit
		defer mu.RUnlock()
		sizes <- 1
	}()
	<-sizes // culprit
	if !fixed {
		mu.RUnlock()
	}
	wg.Wait()
}
