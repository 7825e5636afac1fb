// The path for an expired context returns with the lock held.

package main

import (
	"context"
	"sync"
	"time"
)

func unlockSkipped() {
	var mu sync.Mutex
	put := func(ctx context.Context) {
		mu.Lock() // culprit
		if ctx.Err() != nil && !fixed {
			return
		}
		mu.Unlock()
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			time.Sleep(800 * time.Millisecond)
			put(ctx)
		})
	}
	wg.Wait()
	mu.Lock()
	defer mu.Unlock()
}
