package main

import (
	"errors"
	"log/slog"
	"sync"
)

var errStopped = errors.New("the service is shutting down")

// A job is an order on its way to a worker, which answers on done.
type job struct {
	order order
	done  chan<- receipt
}

type receipt struct {
	id  int
	err error
}

// A pool is the workers that book orders.
type pool struct {
	jobs    chan job // never closed, since a request that outlasts the shutdown may still send on it
	stopped chan struct{}
	working sync.WaitGroup
}

func startPool(workers int, books *ledger) *pool {
	p := &pool{jobs: make(chan job), stopped: make(chan struct{})}
	p.working.Add(workers)
	for number := range workers {
		go p.worker(number, books)
	}
	return p
}

// worker books orders until the pool stops. It keeps the count and the sum of its own share.
func (p *pool) worker(number int, books *ledger) {
	defer p.working.Done()
	count, sum := 0, 0
	for {
		select {
		case j := <-p.jobs:
			id, err := books.add(j.order)
			if err == nil {
				count++
				sum += j.order.Amount
			}
			j.done <- receipt{id, err}
		case <-p.stopped:
			slog.Info("worker done", "worker", number, "count", count, "sum", sum)
			return
		}
	}
}

// book waits until a worker has written an order to the ledger, and returns its id.
func (p *pool) book(o order) (int, error) {
	done := make(chan receipt, 1)
	select {
	case p.jobs <- job{o, done}:
	case <-p.stopped:
		return 0, errStopped
	}
	r := <-done
	return r.id, r.err
}

// stop waits for the workers to finish the orders that they have taken.
func (p *pool) stop() {
	close(p.stopped)
	p.working.Wait()
}
