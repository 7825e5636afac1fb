package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"

	"example.com/restore/ledger"
)

// A restore of the loops in this file would go on from a wrong state.

// guarded has a map that another loop writes under its lock.
func guarded() any {
	s := newStore()
	var writers sync.WaitGroup
	pace := make(chan int)
	writers.Go(func() {
		for n := range pace {
			s.mutex.Lock()
			s.counts[n%7] += n
			s.mutex.Unlock()
		}
	})
	return s.useBeside(pace, &writers)
}

// guardedPlain is guarded with a writer whose loop has no checkpoints.
func guardedPlain() any {
	s := newStore()
	var writers sync.WaitGroup
	pace := make(chan int)
	writers.Go(func() {
		for n := range pace {
			defer func() {}()
			s.mutex.Lock()
			s.counts[n%7] += n
			s.mutex.Unlock()
		}
	})
	return s.useBeside(pace, &writers)
}

func (s *store) useBeside(pace chan<- int, writers *sync.WaitGroup) any {
	done, hash := make(chan string), 0
	go s.serveLocked(done)
	for i := range rounds {
		pace <- i
		hash = mix(hash, s.ask(i%7, hash))
	}
	close(pace)
	writers.Wait()
	close(s.requests)
	return fmt.Sprint(hash, <-done)
}

// relayed reads a loop's memory half way, having heard of it only through a third goroutine.
func relayed() any {
	values, written, halfway, done := make([]int, rounds), make(chan int), make(chan int), make(chan int)
	go func() {
		for n := range numbers(rounds, 0) {
			round()
			values[n] = n + 1
			written <- n
		}
		close(written)
	}()
	go func() {
		for n := range written {
			if n == rounds/2 {
				halfway <- n
			}
		}
		done <- 0
	}()
	seen := values[<-halfway]
	return seen + <-done
}

// results has workers fill in memory that main keeps.
func results() any {
	parcels, jobs, done := make([]parcel, rounds), make(chan *parcel), make(chan int)
	go func() {
		n := 0
		for p := range jobs {
			round()
			p.items, n = []int{n}, n+1
		}
		done <- 0
	}()
	for i := range parcels {
		jobs <- &parcels[i]
	}
	close(jobs)
	hash := <-done
	for _, p := range parcels {
		hash = mix(hash, p.items[0])
	}
	return hash
}

type future struct {
	value int
	ready chan bool
}

// futures fills in a message after it has been sent.
func futures() any {
	queue := make(chan *future, 50)
	go func() {
		for n := range rounds {
			f := &future{ready: make(chan bool, 1)}
			queue <- f
			f.value = n
			f.ready <- true
		}
		close(queue)
	}()
	hash := 0
	for f := range queue {
		round()
		<-f.ready
		hash = mix(hash, f.value)
	}
	return hash
}

// mutated has the answer written into the request.
func mutated() any {
	calls, hash := make(chan *future), 0
	go func() {
		served := 0
		for f := range calls {
			round()
			served = mix(served, f.value)
			f.value = served
			f.ready <- true
		}
	}()
	for i := range rounds {
		f := &future{i, make(chan bool)}
		calls <- f
		<-f.ready
		hash = mix(hash, f.value)
	}
	return hash
}

func pooled() any {
	pool, hash := &sync.Pool{New: func() any { return new(int) }}, 0
	for n := range numbers(rounds, 0) {
		round()
		box := pool.Get().(*int)
		hash, *box = mix(hash, *box), n
		pool.Put(box)
	}
	return hash
}

// registered puts a part of its state in a sync.Map in an early round.
func registered() any {
	var registry sync.Map
	var own *future
	for n := range numbers(rounds, 0) {
		if round(); n == 0 {
			own = new(future)
			registry.Store(0, own)
		}
		own.value = mix(own.value, n)
	}
	found, _ := registry.Load(0)
	return found.(*future).value
}

// published has a child hand a part of its state to main.
func published() any {
	news, done := make(chan *future), make(chan bool)
	go func() {
		var own *future
		for n := range numbers(rounds, 0) {
			if round(); n == 0 {
				made, sent := new(future), make(chan bool)
				go func() { news <- made; sent <- true }()
				own = made
				<-sent
			}
			own.value = mix(own.value, n)
		}
		done <- true
	}()
	f := <-news
	<-done
	return f.value
}

func valued() any {
	type key struct{}
	ctx := context.WithValue(context.Background(), key{}, new(future))
	for n := range numbers(rounds, 0) {
		round()
		ctx.Value(key{}).(*future).value += n
	}
	return ctx.Value(key{}).(*future).value
}

func contents(out *os.File) any {
	out.Close()
	text, _ := os.ReadFile(out.Name())
	return len(text)
}

func file() any {
	out, _ := os.Create(os.Args[2])
	for n := range numbers(rounds, 0) {
		round()
		fmt.Fprintln(out, n)
	}
	return contents(out)
}

// writer hides its file.
func writer() any {
	out, _ := os.Create(os.Args[2])
	buffered := bufio.NewWriterSize(out, 16)
	copyTo(buffered)
	buffered.Flush()
	return contents(out)
}

func copyTo(w io.Writer) {
	for n := range numbers(rounds, 0) {
		round()
		fmt.Fprintln(w, n)
	}
}

//go:noinline
func hasher() func(int) int {
	hash := 0
	return func(n int) int { hash = mix(hash, n); return hash }
}

func closure() any {
	add := hasher()
	for n := range numbers(rounds, 0) {
		round()
		add(n)
	}
	return add(0)
}

func defers() any {
	hash := 0
	func() {
		for n := range numbers(rounds, 0) {
			round()
			defer func() { hash = mix(hash, n) }()
		}
	}()
	return hash
}

func foreign() any {
	for n := range numbers(rounds, 0) {
		round()
		ledger.Add(n)
	}
	return ledger.Total
}

type vault struct {
	words []string `ddgen:"secret"`
}

func secret() any {
	v := new(vault)
	for n := range numbers(rounds, 0) {
		round()
		v.words = append(v.words, fmt.Sprint("hush", n))
	}
	return len(v.words)
}

// unrecorded has a state that differs from one process to the next.
func unrecorded() any {
	hash, owners := 0, []int{syscall.Getpid()}
	for n := range numbers(rounds, 0) {
		round()
		hash = mix(hash, n+min(owners[0], 1))
	}
	return hash
}
