// A loop polls for a state that may have come and gone.

package main

import (
	"runtime"
	"sync/atomic"
	"time"
)

func missedState() {
	var state atomic.Int32
	go func() {
		state.Store(1)
		time.Sleep(20 * time.Millisecond)
		state.Store(2) // culprit
	}()
	for {
		if now := state.Load(); now == 1 || fixed && now > 1 { // culprit
			return
		}
		runtime.Gosched()
	}
}
