package clock

import "time"

// A Private clock is one goroutine's time under a debugger. It runs as real time
// does, except while it is stopped, and is never behind a message that it receives.
// Its methods take the real time. The zero value runs, and shows that.
type Private struct {
	stopped bool
	reading time.Duration // if it is stopped
	lag     time.Duration // if not
}

// Read returns the private time.
func (c *Private) Read(real time.Duration) time.Duration {
	if c.stopped {
		return c.reading
	}
	return real - c.lag
}

// Stopped reports whether the clock stands still.
func (c *Private) Stopped() bool { return c.stopped }

// Stop makes the clock stand still.
func (c *Private) Stop(real time.Duration) { c.reading, c.stopped = c.Read(real), true }

// Start lets the clock go on from where it stands.
func (c *Private) Start(real time.Duration) { c.lag, c.stopped = real-c.Read(real), false }

// Advance is Lamport's rule for a receive: it puts the clock forward to sent, unless it is later.
func (c *Private) Advance(real, sent time.Duration) {
	c.reading = max(c.Read(real), sent)
	c.lag = real - c.reading
}
