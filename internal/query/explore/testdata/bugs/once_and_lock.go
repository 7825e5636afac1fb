// One caller of Do holds the lock that the other's function needs.

package main

import (
	"sync"
	"time"
)

func onceAndLock() {
	var mu sync.Mutex
	var once sync.Once
	var wg sync.WaitGroup
	wg.Go(func() {
		once.Do(func() {
			mu.Lock() // culprit
			defer mu.Unlock()
		})
	})
	if time.Sleep(time.Millisecond); !fixed {
		mu.Lock()
	}
	once.Do(func() {}) // culprit
	if !fixed {
		mu.Unlock()
	}
	wg.Wait()
}
