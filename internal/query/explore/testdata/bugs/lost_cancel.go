// Two restarts at once each store a cancel function, and one is lost.

package main

import (
	"context"
	"sync"
)

type watcher struct {
	mu     sync.Mutex
	cancel context.CancelFunc
}

func (w *watcher) swap(cancel context.CancelFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cancel != nil && (fixed || cancel == nil) {
		w.cancel()
	}
	w.cancel = cancel
}

func (w *watcher) restart() {
	w.swap(nil)
	ctx, cancel := context.WithCancel(context.Background()) // culprit
	w.swap(cancel)
	go func() {
		<-ctx.Done() // culprit
	}()
}

func lostCancel() {
	var w watcher
	var wg sync.WaitGroup
	wg.Go(w.restart)
	wg.Go(w.restart)
	wg.Wait()
	w.swap(nil)
}
