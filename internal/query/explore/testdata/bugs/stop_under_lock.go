// Stop waits for the loop while it holds the lock that a tick needs.

package main

import (
	"sync"
	"time"
)

type keeper struct {
	mu         sync.Mutex
	ticks      int
	stop, done chan struct{}
}

func (k *keeper) loop() {
	defer close(k.done)
	ticker := time.NewTicker(50 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			k.mu.Lock() // culprit
			k.ticks++
			k.mu.Unlock()
		case <-k.stop:
			return
		}
	}
}

func stopUnderLock() {
	k := &keeper{stop: make(chan struct{}), done: make(chan struct{})}
	go k.loop()
	time.Sleep(120 * time.Millisecond)
	if !fixed {
		k.mu.Lock()
		defer k.mu.Unlock()
	}
	close(k.stop)
	<-k.done // culprit
}
