// A timer is stopped and drained, although its firing may have been taken already.

package main

import (
	"time"
)

func drainTakenTimer() {
	work := make(chan int)
	go func() {
		for i := range 3 {
			time.Sleep(time.Millisecond)
			work <- i
		}
	}()
	idle := time.NewTimer(30 * time.Millisecond)
	for count := 0; count < 3; {
		select {
		case <-work:
			count++
		case <-idle.C:
		}
		if !idle.Stop() && !fixed {
			<-idle.C // culprit
		}
		idle.Reset(30 * time.Millisecond)
	}
}
