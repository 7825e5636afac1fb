// When the workers give up, the producer has nobody left to send to.

package main

import (
	"context"
	"sync"
	"time"
)

func groupAbandonsProducer() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	jobs := make(chan int)
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() {
			for {
				select {
				case job, ok := <-jobs:
					if !ok {
						return
					}
					if job == 6 {
						time.Sleep(2 * time.Millisecond)
						cancel()
					}
				case <-ctx.Done():
					return
				}
			}
		})
	}
	for job := 0; job < 8 && ctx.Err() == nil; job++ {
		if fixed {
			select {
			case jobs <- job:
			case <-ctx.Done():
			}
		} else {
			jobs <- job // culprit
		}
	}
	close(jobs)
	wg.Wait()
}
