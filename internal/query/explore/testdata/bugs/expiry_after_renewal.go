// A lease's timer has fired and waits for the lock while the lease is renewed.

package main

import (
	"os"
	"sync"
	"time"
)

func expiryAfterRenewal() {
	var mu sync.Mutex
	expired, renewed := false, false
	timer := time.AfterFunc(100*time.Millisecond, func() {
		mu.Lock() // culprit
		defer mu.Unlock()
		expired = !fixed || !renewed
	})
	time.Sleep(60 * time.Millisecond)
	mu.Lock()
	if renewed = !expired; renewed {
		timer.Reset(time.Hour) // culprit
	}
	mu.Unlock()
	time.Sleep(time.Millisecond)
	mu.Lock()
	defer mu.Unlock()
	if timer.Stop(); renewed && expired {
		os.Exit(1)
	}
}
