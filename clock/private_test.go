package clock

import (
	"testing"
	"time"
)

func TestPrivate(t *testing.T) {
	var c Private
	want := func(what string, real, reading time.Duration) {
		t.Helper()
		if got := c.Read(real); got != reading {
			t.Errorf("%s: it reads %d at %d, want %d", what, got, real, reading)
		}
	}
	want("at first", 5, 5)
	c.Stop(10)
	want("in the debugger", 600, 10)
	c.Start(600)
	want("afterwards", 603, 13)
	c.Advance(603, 7)
	want("after an earlier message", 604, 14)
	c.Advance(604, 50)
	want("after a later message", 605, 51)
	c.Stop(605)
	c.Advance(700, 60)
	want("after a message in the debugger", 800, 60)
}
