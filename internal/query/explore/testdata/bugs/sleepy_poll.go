// A loop sleeps between polls of a count that a lost update keeps from being reached.

package main

import (
	"sync/atomic"
	"time"
)

func sleepyPoll() {
	var ready atomic.Int32
	for range 2 {
		go func() {
			if fixed {
				ready.Add(1)
				return
			}
			ready.Store(ready.Load() + 1) // culprit
		}()
	}
	for ready.Load() < 2 { // culprit
		time.Sleep(time.Millisecond)
	}
}
