// A limit is checked with one atomic operation and taken with another.

package main

import (
	"os"
	"sync"
	"sync/atomic"
	"time"
)

type limiter struct{ used atomic.Int32 }

func (l *limiter) take() bool {
	for fixed {
		if used := l.used.Load(); used >= 3 || l.used.CompareAndSwap(used, used+1) {
			return used < 3
		}
	}
	if l.used.Load() >= 3 { // culprit
		return false
	}
	l.used.Add(1) // culprit
	return true
}

func overTheLimit() {
	var l limiter
	var mu sync.Mutex
	results, log := make(chan bool), []int{}
	for i := range 6 {
		go func() {
			ok := l.take()
			mu.Lock()
			log = append(log, i)
			mu.Unlock()
			results <- ok
		}()
	}
	granted := 0
	for range 6 {
		select {
		case ok := <-results:
			if ok {
				granted++
			}
		case <-time.After(5 * time.Second):
			panic("timeout")
		}
	}
	if granted > 3 {
		os.Exit(1)
	}
}
