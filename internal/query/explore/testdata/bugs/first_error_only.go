// Only the first failure has room in the channel, and a second comes before the cancellation is seen.

package main

import (
	"context"
	"sync"
	"time"
)

func firstErrorOnly() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	size := 1
	if fixed {
		size = 3
	}
	failures := make(chan int, size)
	var wg sync.WaitGroup
	for i := range 3 {
		wg.Go(func() {
			time.Sleep(time.Duration(i) * 15 * time.Millisecond)
			if ctx.Err() == nil {
				failures <- i // culprit
				cancel()
			}
		})
	}
	wg.Wait()
}
