package main

import (
	"fmt"
	"sync/atomic"
)

// registry has a map whose keys only their order of insertion tells apart.
func registry() {
	inboxes := map[chan int]bool{}
	for range 8 {
		inboxes[make(chan int, 1)] = true
	}
	for inbox := range inboxes {
		inbox <- 1
	}
	fmt.Println(len(inboxes))
}

func clerk(entries <-chan int, sums chan<- int) {
	book := map[int]int{}
	for entry := range entries {
		book[entry%2] += entry
		sums <- book[0] + book[1]
	}
}

func stamp(count *atomic.Int32) { count.Add(1) }

// ledger has state that only an index holds, and buffers that are never empty.
func ledger() {
	entries := make(chan int, 2)
	sums := make(chan int, 2)
	go stamp(new(atomic.Int32))
	go clerk(entries, sums)
	entries <- 0
	sum := 0
	for i := 1; i <= 500; i++ {
		entries <- i
		sum = <-sums
	}
	close(entries)
	fmt.Println(sum, <-sums)
}
