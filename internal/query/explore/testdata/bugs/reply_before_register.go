// A request is sent before its reply has a place to go, so the caller times out.

package main

import (
	"os"
	"sync"
	"time"
)

func replyBeforeRegister() {
	var mu sync.Mutex
	pending := map[int]chan int{}
	wire := make(chan int, 1)
	defer close(wire)
	go func() {
		for id := range wire {
			time.Sleep(time.Millisecond)
			mu.Lock()
			if reply := pending[id]; reply != nil {
				reply <- id
			}
			mu.Unlock()
		}
	}()
	for id := range 5 {
		reply := make(chan int, 1)
		if !fixed {
			wire <- id // culprit
		}
		mu.Lock() // culprit
		pending[id] = reply
		mu.Unlock()
		if fixed {
			wire <- id
		}
		select {
		case <-reply:
		case <-time.After(2 * time.Second):
			os.Exit(1)
		}
	}
}
