// A check and its act are parted, at one place among thousands of harmless steps.

package main

import (
	"sync"
)

type registry struct {
	mu   sync.Mutex
	conn *int
	uses int
}

func (r *registry) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *registry) connected() bool {
	r.mu.Lock() // culprit
	defer r.mu.Unlock()
	return r.conn != nil
}

func (r *registry) use() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !fixed || r.conn != nil {
		*r.conn++ // culprit
	}
}

func (r *registry) disconnect() {
	r.mu.Lock() // culprit
	defer r.mu.Unlock()
	r.conn = nil
}

func lateInLongRun() {
	r := &registry{conn: new(int)}
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 100 {
				r.locked(func() { r.uses++ })
			}
		})
	}
	wg.Go(func() {
		if r.connected() {
			r.use()
		}
	})
	wg.Go(func() {
		for range 200 {
			r.locked(func() { r.uses++ })
		}
		r.disconnect()
	})
	wg.Wait()
}
