// A select takes a tick although the stop came first.

package main

import (
	"os"
	"sync/atomic"
	"time"
)

func tickAfterStop() {
	stop, done, busy, resume := make(chan struct{}), make(chan struct{}), make(chan struct{}), make(chan struct{})
	var rounds atomic.Int32
	go func() {
		defer close(done)
		ticker := time.NewTicker(10 * time.Millisecond)
		defer ticker.Stop()
		for {
			if rounds.Add(1) == 1 {
				close(busy)
				<-resume
			}
			select { // culprit
			case <-stop:
				return
			case <-ticker.C:
			}
			if fixed {
				select {
				case <-stop:
					return
				default:
				}
			}
		}
	}()
	<-busy
	close(stop)
	close(resume)
	if <-done; rounds.Load() > 1 {
		os.Exit(1)
	}
}
