package main

import (
	"sync"
	"sync/atomic"
)

// amidBusyWorkers runs the functions side by side, while three workers keep a queue and some statistics going.
func amidBusyWorkers(functions ...func()) {
	var workers, others sync.WaitGroup
	var mu sync.Mutex
	var served atomic.Int64
	jobs, longest := make(chan int, 4), 0
	workers.Go(func() {
		for job := range 40 {
			jobs <- job
		}
		close(jobs)
	})
	for range 2 {
		workers.Go(func() {
			for job := range jobs {
				served.Add(1)
				mu.Lock()
				longest = max(longest, job)
				mu.Unlock()
			}
		})
	}
	for _, f := range functions {
		others.Go(f)
	}
	others.Wait()
	workers.Wait()
}
