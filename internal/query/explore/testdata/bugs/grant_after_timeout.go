// A waiter gives up just as it is granted the only slot, and the slot is lost.

package main

import (
	"context"
	"slices"
	"sync"
	"time"
)

type slots struct {
	mu      sync.Mutex
	taken   bool
	waiters []chan struct{}
}

func (s *slots) acquire(ctx context.Context) bool {
	s.mu.Lock()
	if !s.taken {
		s.taken = true
		s.mu.Unlock()
		return true
	}
	granted := make(chan struct{})
	s.waiters = append(s.waiters, granted)
	s.mu.Unlock()
	select { // culprit
	case <-granted:
		return true
	case <-ctx.Done():
		s.mu.Lock()
		defer s.mu.Unlock()
		waiting := slices.Contains(s.waiters, granted)
		s.waiters = slices.DeleteFunc(s.waiters, func(c chan struct{}) bool { return c == granted })
		return fixed && !waiting
	}
}

func (s *slots) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken = len(s.waiters) > 0; s.taken {
		close(s.waiters[0]) // culprit
		s.waiters = s.waiters[1:]
	}
}

func grantAfterTimeout() {
	var s slots
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			ctx, cancel := context.WithTimeout(context.Background(), 25*time.Millisecond)
			defer cancel()
			if s.acquire(ctx) {
				time.Sleep(10 * time.Millisecond)
				s.release()
			}
		})
	}
	wg.Wait()
	s.acquire(context.Background())
}
