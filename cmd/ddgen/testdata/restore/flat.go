package main

import (
	"context"
	"io"
	"sync"
	"time"

	"example.com/restore/ledger"
)

// The loops of this file have flat state.

func flat() any {
	type pair struct {
		text string
		sums [2]int
	}
	var state pair
	for n := range numbers(rounds, 2) {
		round()
		state.sums[n%2], state.text = mix(state.sums[n%2], n), string(rune('a'+n%26))+state.text[:min(len(state.text), 5)]
	}
	return state
}

func counted() any {
	in, hash := numbers(rounds, 0), 0
	for i := range rounds {
		round()
		hash = mix(hash, i*<-in)
	}
	return hash
}

func timers() any {
	in, ticker, hash, began := numbers(rounds, 0), time.NewTicker(200*time.Microsecond), 0, time.Now()
	defer ticker.Stop()
	for last := began; ; {
		select {
		case n, open := <-in:
			if !open {
				return [2]int{hash, int(last.Sub(began))}
			}
			round()
			hash, last = mix(hash, n), time.Now()
		case tick := <-ticker.C:
			hash = mix(hash, tick.Nanosecond())
		case <-time.After(time.Hour):
		}
	}
}

func contexts() any {
	ctx, cancel := context.WithCancel(context.Background())
	in, done := make(chan int), make(chan int)
	go func() {
		for hash := 0; ; {
			select {
			case n := <-in:
				round()
				inner, stop := context.WithTimeout(ctx, time.Hour)
				if stop(); inner.Err() != nil {
					hash = mix(hash, n)
				}
			case <-ctx.Done():
				done <- hash
				return
			}
		}
	}()
	for i := range rounds {
		in <- i
	}
	cancel()
	return <-done
}

func children() any {
	hash := 0
	for n := range numbers(rounds, 0) {
		round()
		reply := make(chan int, 1)
		go func() { reply <- n * n }()
		hash = mix(hash, <-reply)
	}
	return hash
}

func groups() any {
	var group sync.WaitGroup
	hash, squares := 0, make(chan int, 2)
	for n := range numbers(rounds, 0) {
		round()
		group.Go(func() { squares <- n * n })
		group.Go(func() { squares <- n })
		group.Wait()
		hash = mix(mix(hash, <-squares), <-squares)
	}
	return hash
}

// held keeps a lock from one round to a much later one.
func held() any {
	var mutex sync.Mutex
	hash := 0
	for n := range numbers(rounds, 0) {
		round()
		if hash = mix(hash, n); n == rounds/2 {
			mutex.Lock()
		} else if n == rounds-1 {
			mutex.Unlock()
		}
	}
	return hash
}

// hiddenWait has main wait where ddgen does not see it.
func hiddenWait() any {
	reader, writer := io.Pipe()
	results := make(chan int, 1)
	go func() {
		hash := 0
		for n := range numbers(rounds, 30) {
			round()
			hash = mix(hash, n)
		}
		writer.Close()
		results <- hash
	}()
	io.ReadAll(reader)
	return <-results
}

func panics() any { panic(flat()) }

func deadlocks() any {
	full := make(chan any, 1)
	full <- flat()
	full <- nil
	return nil
}

func pure() any {
	hash := 0
	for n := range numbers(rounds, 0) {
		round()
		hash = mix(hash, ledger.Double(n))
	}
	return hash
}

const longRounds = 400_000

func long() any {
	hash := 0
	for n := range numbers(longRounds, 64) {
		hash = mix(hash, n)
	}
	return hash
}
