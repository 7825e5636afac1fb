package restore

import (
	"runtime"
	"time"

	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
)

// Reading a map while another goroutine writes it would end the process, and reading anything else
// would tear it. So whoever reads behind a reference takes the floor: it keeps the others from leaving
// the gate, and waits until each is there or is blocked in uninstrumented code.

const (
	firstLook = 300 * time.Microsecond // after so long, Go is asked what the awaited goroutines do
	longCall  = 20 * time.Millisecond  // a system call may return at any moment, unless it has lasted this long
	patience  = 10 * time.Second

	neverStill = "another goroutine kept running, so that its state could not be read"
)

// rest says that m has stopped running the program's own code.
func (c *Crew) rest(m *member) {
	if m.loose.Swap(false) {
		c.loose.Add(-1)
		m.restless.Store(false)
	}
}

// proceed lets m run the program's own code, once nobody has the floor.
func (c *Crew) proceed(m *member) {
	for {
		if !m.loose.Swap(true) {
			c.loose.Add(1)
		}
		if !c.closed.Load() {
			return
		}
		c.rest(m)
		c.desk.Lock()
		c.leaveDesk()
	}
}

// leaveDesk gives up the floor too.
func (c *Crew) leaveDesk() {
	c.closed.Store(false)
	c.desk.Unlock()
}

// takeFloor reports whether all others have come to rest. The caller is at rest itself, and holds the desk.
func (c *Crew) takeFloor(mayNap bool) bool {
	c.closed.Store(true)
	began := goroutine.Now()
	for look := firstLook; c.loose.Load() > 0; {
		waited := time.Duration(goroutine.Now() - began)
		switch {
		case waited >= look:
			look *= 2
			if !c.excuseBlocked(waited) {
				return false
			}
		case look > firstLook && mayNap:
			time.Sleep(firstLook)
		default:
			runtime.Gosched()
		}
	}
	return true
}

// excuseBlocked puts those to rest that are blocked, or have ended, in uninstrumented code.
// It reports whether the others are worth waiting for.
func (c *Crew) excuseBlocked(waited time.Duration) (hope bool) {
	activities, hope := stacks.All().Activities(), true
	for i := range c.members {
		m := &c.members[i]
		if !m.loose.Load() {
			continue
		}
		switch activity := activities.Of(m.goID.Load()); {
		case activity == stacks.Ended, activity == stacks.Parked, activity == stacks.Receiving,
			activity != stacks.Computing && waited >= longCall:
			c.rest(m)
		case waited >= patience || m.restless.Load():
			m.restless.Store(true)
			hope = false
		}
	}
	return hope
}
