// A flusher clears its flag after its last look at the queue, and an item that comes between stays there.

package main

import (
	"os"
	"sync"
	"sync/atomic"
)

type outbox struct {
	mu       sync.Mutex
	queue    []int
	flushing atomic.Bool
	sent     atomic.Int32
}

func (o *outbox) take() (items []int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if items, o.queue = o.queue, nil; fixed && items == nil {
		o.flushing.Store(false)
	}
	return items
}

func (o *outbox) post(item int) {
	o.mu.Lock()
	o.queue = append(o.queue, item)
	o.mu.Unlock()
	if !o.flushing.CompareAndSwap(false, true) { // culprit
		return
	}
	for items := o.take(); items != nil; items = o.take() {
		o.sent.Add(int32(len(items)))
	}
	if !fixed {
		o.flushing.Store(false) // culprit
	}
}

func flushLosesItem() {
	var o outbox
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			for i := range 8 {
				o.post(i)
			}
		})
	}
	wg.Wait()
	if o.sent.Load() != 24 {
		os.Exit(1)
	}
}
