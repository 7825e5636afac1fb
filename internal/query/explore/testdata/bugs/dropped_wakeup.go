// A wakeup is sent without waiting, on a channel that has no buffer.

package main

import (
	"sync"
	"time"
)

func droppedWakeup() {
	var mu sync.Mutex
	var queue []int
	size := 0
	if fixed {
		size = 1
	}
	wake := make(chan struct{}, size)
	go func() {
		for i := range 3 {
			time.Sleep(time.Millisecond)
			mu.Lock()
			queue = append(queue, i)
			mu.Unlock()
			select { // culprit
			case wake <- struct{}{}:
			default:
			}
		}
	}()
	for {
		mu.Lock()
		count := len(queue)
		mu.Unlock()
		if count == 3 {
			return
		}
		<-wake // culprit
	}
}
