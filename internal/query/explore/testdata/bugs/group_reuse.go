// A WaitGroup is added to again while a Wait is on its way out.

package main

import (
	"sync"
	"time"
)

func groupReuse() {
	var wg sync.WaitGroup
	flushed := make(chan struct{})
	wg.Add(1)
	go func() {
		wg.Wait() // culprit
		close(flushed)
	}()
	time.Sleep(time.Millisecond)
	wg.Done()
	if time.Sleep(time.Millisecond); fixed {
		<-flushed
	}
	wg.Add(1) // culprit
	time.Sleep(time.Millisecond)
	wg.Done()
	<-flushed
}
