package system

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
)

// A virtualDeadline is that of one end of a pipe under a search. The descriptor has none until the program's clock has come to it.
type virtualDeadline struct {
	mutex   race.Mutex
	alarm   gate.Alarm
	writes  bool
	expired bool
	waiting Descriptor // while a read or a write is under way
}

var longAgo = time.Unix(1, 0)

// set returns the deadline to give the descriptor.
//
//go:norace
func (v *virtualDeadline) set(at site.Text, due time.Time, writes bool) time.Time {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	clock := gate.Installed.Clock
	clock.Clear(&v.alarm)
	v.writes, v.expired = writes, !due.IsZero() && !due.After(clock.Now())
	if v.expired {
		return longAgo
	} else if !due.IsZero() {
		v.alarm.Site, v.alarm.Ringer = at, v
		clock.Set(&v.alarm, due)
	}
	return time.Time{}
}

// Ring implements [gate.Ringer].
//
//go:norace
func (v *virtualDeadline) Ring() {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.expired = true
	v.apply()
}

// watch comes before g reads or writes through d, and with nil afterwards. g may be nil.
//
//go:norace
func (v *virtualDeadline) watch(g *goroutine.G, d Descriptor) {
	if !gate.Installed.Serial || g == nil {
		return
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	inside := g.Inside
	v.waiting, g.Inside = d, true // a replay makes no such request
	v.apply()
	g.Inside = inside
}

// apply leaves it to the read or the write to find that the file is closed.
//
//go:norace
func (v *virtualDeadline) apply() {
	switch {
	case !v.expired || v.waiting == nil:
	case v.writes:
		_ = v.waiting.SetWriteDeadline(longAgo)
	default:
		_ = v.waiting.SetReadDeadline(longAgo)
	}
}
