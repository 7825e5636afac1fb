// Polls was recorded in format version 1, with and without live vectors.
package main

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

func main() {
	var (
		mu    sync.Mutex
		count atomic.Int64
		seen  sync.Map
	)
	queue, done := make(chan int, 2), make(chan bool)
	timer := time.NewTimer(time.Hour)
	ctx, cancel := context.WithCancel(context.Background())
	mu.Lock()
	go func() {
		<-timer.C
		if len(queue) != 1 || mu.TryLock() || ctx.Err() != nil {
			panic("too early")
		}
		count.Add(int64(<-queue))
		seen.Delete("key")
		select {
		case <-queue:
		default:
		}
		done <- true
	}()
	seen.Store("key", 1)
	queue <- 42
	timer.Reset(0)
	<-done
	mu.Unlock()
	cancel()
	count.CompareAndSwap(41, 0)
}
