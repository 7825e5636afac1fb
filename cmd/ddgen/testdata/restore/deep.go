package main

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
)

// The loops of this file have state that only an index can restore.

type request struct {
	key, amount int
	reply       chan int
}

type store struct {
	requests chan request
	mutex    sync.Mutex
	counts   map[int]int
}

func newStore() *store { return &store{requests: make(chan request), counts: map[int]int{}} }

func (s *store) serve(done chan<- string) {
	for r := range s.requests {
		round()
		s.counts[r.key] = mix(s.counts[r.key], r.amount)
		r.reply <- s.counts[r.key]
	}
	done <- fmt.Sprint(s.counts)
}

func (s *store) serveLocked(done chan<- string) {
	for r := range s.requests {
		round()
		s.mutex.Lock()
		s.counts[r.key] = mix(s.counts[r.key], r.amount)
		count := s.counts[r.key]
		s.mutex.Unlock()
		r.reply <- count
	}
	done <- fmt.Sprint(s.counts)
}

func (s *store) ask(key, amount int) int {
	reply := make(chan int)
	s.requests <- request{key, amount, reply}
	return <-reply
}

func (s *store) use(serve func(chan<- string)) any {
	done, hash := make(chan string), 0
	go serve(done)
	for i := range rounds {
		hash = mix(hash, s.ask(i%7, hash))
	}
	close(s.requests)
	return fmt.Sprint(hash, <-done)
}

func receiver() any {
	s := newStore()
	return s.use(s.serve)
}

func ownLock() any {
	s := newStore()
	return s.use(s.serveLocked)
}

type node struct {
	next, alias *node
	payload     any
	window      []int
	wake        chan int
	hits        atomic.Int32
}

type shape interface{ area() int }

type square struct{ side int }

func (s *square) area() int { return s.side * s.side }

// graph has cycles, aliases, slices of one array, interfaces, sentinels and channels.
func graph() any {
	first := &node{window: make([]int, 8)}
	first.next = first
	latest, shapes, failure := first, map[string]shape{}, error(nil)
	for n := range numbers(rounds, 0) {
		round()
		added := &node{next: first, alias: latest.alias, window: first.window[n%5:], wake: make(chan int, 3), payload: &square{n}}
		if n%3 == 0 {
			added.alias, added.payload, failure = added, [2]string{"n", fmt.Sprint(n)}, fmt.Errorf("at %d: %w", n, io.EOF)
		}
		added.window[0] += n
		first.hits.Add(1)
		if s, ok := added.payload.(shape); ok {
			shapes[fmt.Sprint(n%11)] = s
		}
		latest.next, latest = added, added
	}
	hash := 0
	for _, s := range shapes {
		s.(*square).side++ // which a node shares
	}
	for at := first.next; at != first; at = at.next {
		if s, ok := at.payload.(shape); ok {
			hash = mix(hash, s.area())
		}
		if hash = mix(hash, at.window[0]+cap(at.wake)); at.alias == at {
			hash++
		}
	}
	return fmt.Sprint(hash, first.window, first.hits.Load(), failure, errors.Is(failure, io.EOF))
}

// stack has state that does not escape.
func stack() any {
	var left, right [4]int
	small, side := map[int]int{}, &left
	for n := range numbers(rounds, 0) {
		round()
		side[n%4], small[n%3] = mix(side[n%4], n), mix(small[n%3], n)
		if side = &left; n%7 < 4 {
			side = &right
		}
	}
	side[0]++
	return [...]int{left[0], left[3], right[0], right[1], small[0], small[2]}
}

var (
	seen  = map[int]bool{}
	total int
)

func note(n int) {
	seen[n%97] = !seen[n%97]
	total = mix(total, n)
}

func global() any {
	for n := range numbers(rounds, 0) {
		round()
		note(n)
	}
	return fmt.Sprint(total, seen)
}

// hub keeps channels as keys, and iterates over them.
func hub() any {
	members, hash := map[chan int]int{}, 0
	for n := range numbers(rounds, 0) {
		round()
		if n%10 == 0 {
			members[make(chan int, 1)] = n
		}
		for member, since := range members {
			if hash = mix(hash, since); n-since > 35 {
				delete(members, member)
			}
		}
	}
	return hash
}

type parcel struct{ items []int }

// handed passes memory on, which each owner changes.
func handed() any {
	first, second := make(chan *parcel, 4), make(chan *parcel, 4)
	go func() {
		for n := range rounds {
			first <- &parcel{[]int{n}}
		}
		close(first)
	}()
	go func() {
		for p := range first {
			p.items = append(p.items, 3*p.items[0])
			second <- p
		}
		close(second)
	}()
	hash := 0
	for p := range second {
		round()
		hash = mix(mix(hash, p.items[0]), p.items[1])
	}
	return hash
}

func fill(counts map[int]int, in <-chan int) {
	for n := range in {
		round()
		counts[n%13] = mix(counts[n%13], n)
	}
}

// phases enters one loop twice.
func phases() any {
	counts := map[int]int{}
	fill(counts, numbers(rounds/2, 0))
	fill(counts, numbers(rounds/2, 1))
	return counts
}

func longMap() any {
	counts := map[int]int{}
	for n := range numbers(longRounds, 64) {
		counts[n%5]++
	}
	return counts
}
