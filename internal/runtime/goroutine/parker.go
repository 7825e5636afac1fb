package goroutine

import "github.com/ddgen/ddgen/internal/base/race"

// A Parker is where one goroutine waits for a controller, unseen by the race detector. The zero Parker is ready for use.
//
// The goroutine calls Prepare under the controller's lock, releases that, and calls Park. Exactly one Unpark must
// follow each Prepare, under the same lock. It may come before Park, so no wake-up is lost.
type Parker struct {
	// From the first Prepare on, mutex is locked except between an Unpark and the return of its Park.
	mutex   race.Mutex
	used    bool
	durable chan struct{} // takes the mutex's place for one durable wait
}

// Prepare begins a wait. testing/synctest counts a durable one as a durable block, and only a goroutine
// of the same bubble may end it. Any goroutine may end another wait, which keeps a bubble's clock still.
//
//go:norace
func (p *Parker) Prepare(durable bool) {
	if !p.used {
		p.mutex.Lock()
	}
	p.used, p.durable = true, nil
	if durable {
		p.durable = make(chan struct{})
	}
}

// Park returns once Unpark has been called.
//
//go:norace
func (p *Parker) Park() {
	if p.durable == nil {
		p.mutex.Lock()
		return
	}
	race.Disable()
	p.durable <- struct{}{}
	race.Enable()
}

// Unpark ends the wait.
//
//go:norace
func (p *Parker) Unpark() {
	if p.durable == nil {
		p.mutex.Unlock()
		return
	}
	race.Disable()
	<-p.durable
	race.Enable()
}
