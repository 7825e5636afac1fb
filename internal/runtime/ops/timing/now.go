// Package timing performs the operations of packages time and context.
//
// Real timers and contexts always do the work. Where time is not real, in a
// replay or a search, a real timer is kept from firing, and is made to fire when
// its moment has come. Inside a testing/synctest bubble, time is left to Go.
package timing

import (
	"encoding/binary"
	"time"
	"unsafe"
	"weak"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// clockOf returns the clock by which g lives, or nil if that is Go's.
//
//go:norace
func clockOf(g *goroutine.G) gate.Clock {
	if g.Bubble != 0 {
		return nil
	}
	return gate.Installed.Clock
}

// Now is [time.Now].
//
//go:norace
func Now(at site.Text) time.Time {
	g := gate.Current(at)
	recorded := gate.Before(g, trace.Now, at, nil)
	inside := g.Inside
	g.Inside = true // so that package edge need not read the stack
	now := time.Now()
	g.Inside = inside
	if recorded != nil {
		now = decodeTime(recorded.Payload)
	} else if clock := clockOf(g); clock != nil {
		now = clock.Now()
	}
	gate.Log(g, at, nil, &trace.Record{Kind: trace.Now, Payload: encodeTime(g, now)})
	gate.After(g)
	return now
}

// A time's first two words hold its wall and monotonic readings. No API can set the latter.
const timeSize = 16

func words(t *time.Time) *[2]uint64 { return (*[2]uint64)(unsafe.Pointer(t)) }

// WithWall returns now with another wall reading, in nanoseconds since 1970. The monotonic
// one stays real, so that deadlines which the program hands to uninstrumented code still make sense.
func WithWall(now time.Time, wall int64) time.Time {
	shifted := now.Add(time.Unix(0, wall).Sub(now.Round(0)))
	if words(&shifted)[0]>>63 != 0 { // only then is the second word a monotonic reading
		words(&shifted)[1] = words(&now)[1]
	}
	return shifted
}

//go:norace
func encodeTime(g *goroutine.G, t time.Time) []byte {
	payload := g.Scratch(timeSize)
	binary.LittleEndian.PutUint64(payload, words(&t)[0])
	binary.LittleEndian.PutUint64(payload[8:], words(&t)[1])
	return payload
}

// decodeTime returns a time in the local zone.
func decodeTime(payload []byte) time.Time {
	t := time.Unix(0, 0)
	if len(payload) == timeSize {
		*words(&t) = [2]uint64{binary.LittleEndian.Uint64(payload), binary.LittleEndian.Uint64(payload[8:])}
	}
	return t
}

// Sleep is [time.Sleep].
//
//go:norace
func Sleep(at site.Text, d time.Duration) {
	g := gate.Current(at)
	recorded := gate.Before(g, trace.Sleep, at, nil)
	g.BlockFor(trace.Want{Kind: trace.Sleep, Site: goroutine.Site(at)}, int64(d))
	if clock := clockOf(g); clock != nil && d > 0 && recorded == nil {
		sleepVirtually(clock, at, d)
	} else if recorded == nil || g.Bubble != 0 {
		time.Sleep(d)
	}
	passTime(g)
	gate.Log(g, at, nil, &trace.Record{Kind: trace.Sleep, Value: int64(d)})
	gate.After(g)
}

// passTime comes before an event that waited for the clock.
//
//go:norace
func passTime(g *goroutine.G) {
	if g.Bubble == 0 {
		goroutine.NextEra()
	}
}

//go:norace
func sleepVirtually(clock gate.Clock, at site.Text, d time.Duration) {
	s := new(sleeper)
	s.asleep.Lock()
	clock.Set(&gate.Alarm{Site: at, Ringer: s}, clock.Now().Add(d))
	s.asleep.Lock()
}

type sleeper struct{ asleep race.Mutex }

//go:norace
func (s *sleeper) Ring() { s.asleep.Unlock() }

// never is a wait that does not end.
const never = 100 * 365 * 24 * time.Hour

// A trigger fires a real timer that has been kept from firing.
//
// The timer leads to its function or its context, so the trigger refers to it weakly. While it may
// still matter, a timer is kept alive by its channel, or by Go because it is parked, or else by pinned.
type trigger struct {
	timer  weak.Pointer[time.Timer]
	pinned *time.Timer
	armed  *race.Edge
}

//go:norace
func (t *trigger) reset(d time.Duration) {
	if real := t.timer.Value(); real != nil {
		real.Reset(d)
	}
}

// Ring implements [gate.Ringer].
//
//go:norace
func (t *trigger) Ring() {
	t.armed.Acquire()
	t.reset(0)
	t.pinned = nil
}
