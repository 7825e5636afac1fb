package timing

import (
	"time"

	"github.com/ddgen/ddgen/internal/runtime/gate"
)

// A debugger may end a replay at any event and let the program go on. Its timers
// must then be as they were in the recording, so their alarms follow the replay.

// replayedFiring brings the alarm up to date with a firing that the recording had. The object is locked.
//
//go:norace
func (t *timer) replayedFiring(at time.Time) {
	t.spent = true
	switch {
	case t.alarm == nil:
	case t.period > 0:
		t.due = at.Add(t.period)
		gate.Installed.Clock.Set(t.alarm, t.due)
	default:
		gate.Installed.Clock.Clear(t.alarm)
		if real := t.trigger.timer.Value(); real != nil {
			real.Stop()
		}
	}
}

// fireAfterBranch stands in for a context's callback in a replay, which starts that itself.
//
//go:norace
func (c *callback) fireAfterBranch() {
	if gate.AwaitBranch() && !c.timer.spent {
		c.fire()
	}
}
