// A publisher checks for closing under the lock, and sends outside it.

package main

import (
	"sync"
	"time"
)

type topic struct {
	mu     sync.Mutex
	closed bool
	events chan int
}

func (t *topic) publish(event int) {
	t.mu.Lock()
	closed := t.closed
	if fixed {
		defer t.mu.Unlock()
	} else {
		t.mu.Unlock()
	}
	if !closed {
		t.events <- event // culprit
	}
}

func sendOnClosed() {
	t := &topic{events: make(chan int, 64)}
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			for i := range 10 {
				t.publish(i)
			}
		})
	}
	time.Sleep(10 * time.Millisecond)
	t.mu.Lock()
	t.closed = true
	close(t.events) // culprit
	t.mu.Unlock()
	wg.Wait()
}
