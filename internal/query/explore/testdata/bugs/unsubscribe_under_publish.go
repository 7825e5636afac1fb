// A subscriber stops reading and then wants the lock, under which the publisher sends to it.

package main

import (
	"sync"
	"time"
)

type broker struct {
	mu          sync.RWMutex
	subscribers map[chan int]chan struct{}
}

func (b *broker) publish(event int) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	for events, gone := range b.subscribers {
		if !fixed {
			events <- event // culprit
			continue
		}
		select {
		case events <- event:
		case <-gone:
		}
	}
}

func unsubscribeUnderPublish() {
	b := &broker{subscribers: map[chan int]chan struct{}{}}
	var wg sync.WaitGroup
	for range 3 {
		events, gone := make(chan int, 3), make(chan struct{})
		b.subscribers[events] = gone
		wg.Go(func() {
			<-events
			close(gone)
			b.mu.Lock() // culprit
			defer b.mu.Unlock()
			delete(b.subscribers, events)
		})
	}
	for event := range 6 {
		b.publish(event)
		time.Sleep(5 * time.Millisecond)
	}
	wg.Wait()
}
