// A reply is lost, and a heartbeat keeps Go from ever seeing a deadlock.

package main

import (
	"sync/atomic"
	"time"
)

func hangBehindHeartbeat() {
	stop := make(chan struct{})
	defer close(stop)
	var beats atomic.Int64
	go func() {
		ticker := time.NewTicker(100 * time.Millisecond)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				beats.Add(1)
			case <-stop:
				return
			}
		}
	}()
	size := 0
	if fixed {
		size = 1
	}
	reply := make(chan int, size)
	go func() {
		time.Sleep(time.Millisecond)
		select { // culprit
		case reply <- 1:
		default:
		}
	}()
	<-reply // culprit
}
