package control

import (
	"time"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/gate"
)

// alarms is a heap of settings, earliest first. One that has been replaced or cleared stays until it comes up.
type alarms struct {
	heap []setting
	last uint64
}

type setting struct {
	alarm  *gate.Alarm
	when   time.Duration // in virtual time
	number uint64        // orders equal times, and tells whether it is still the alarm's
}

//go:norace
func (a setting) before(b setting) bool {
	return a.when < b.when || a.when == b.when && a.number < b.number
}

// withWall returns now with another wall reading. The monotonic one stays real,
// so that deadlines which the program hands to uninstrumented code still make sense.
func withWall(now time.Time, wall int64) time.Time {
	shifted := now.Add(time.Unix(0, wall).Sub(now.Round(0)))
	// The second word is the monotonic reading, as long as the first has its top bit set.
	if words := (*[2]uint64)(unsafe.Pointer(&shifted)); words[0]>>63 != 0 {
		words[1] = (*[2]uint64)(unsafe.Pointer(&now))[1]
	}
	return shifted
}

// Now implements [gate.Clock]. No two readings of virtual time are equal.
//
//go:norace
func (s *scheduler) Now() time.Time {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.now += 50 * time.Nanosecond
	if !s.keepsRealTime() {
		return s.start.Add(s.now)
	}
	now := time.Now().Add(s.clock.skipped)
	s.clock.lag = now.Sub(s.start) - s.now
	return now
}

// Set implements [gate.Clock].
//
//go:norace
func (s *scheduler) Set(alarm *gate.Alarm, when time.Time) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	a := &s.alarms
	a.last++
	alarm.Setting = a.last
	a.add(setting{alarm, s.virtualTimeOf(alarm, min(when.Sub(s.start), latest)), a.last})
}

// latest keeps virtual time from overflowing after a timer that was set for the longest Duration.
const latest = 200 * 365 * 24 * time.Hour

//go:norace
func (a *alarms) add(s setting) {
	a.heap = race.Append(a.heap, s)
	for i := len(a.heap) - 1; i > 0 && a.heap[i].before(a.heap[(i-1)/2]); i = (i - 1) / 2 {
		a.heap[i], a.heap[(i-1)/2] = a.heap[(i-1)/2], a.heap[i]
	}
}

// Clear implements [gate.Clock].
//
//go:norace
func (s *scheduler) Clear(alarm *gate.Alarm) {
	s.mutex.Lock()
	alarm.Setting = 0
	s.mutex.Unlock()
}

// first returns the earliest setting that still holds.
//
//go:norace
func (a *alarms) first() (setting, bool) {
	for len(a.heap) > 0 && a.heap[0].alarm.Setting != a.heap[0].number {
		a.drop()
	}
	if len(a.heap) == 0 {
		return setting{}, false
	}
	return a.heap[0], true
}

// drop removes the earliest setting.
//
//go:norace
func (a *alarms) drop() {
	last := len(a.heap) - 1
	a.heap[0], a.heap[last] = a.heap[last], setting{}
	a.heap = a.heap[:last]
	for i := 0; 2*i+1 < last; {
		child := 2*i + 1
		if child+1 < last && a.heap[child+1].before(a.heap[child]) {
			child++
		}
		if !a.heap[child].before(a.heap[i]) {
			return
		}
		a.heap[i], a.heap[child], i = a.heap[child], a.heap[i], child
	}
}
