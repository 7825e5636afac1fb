package timing

import (
	"time"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/monotonic"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/memory"
	"github.com/ddgen/ddgen/internal/runtime/object"
)

// A program may hand a timer to uninstrumented code, which stops or resets the real one with no event.
// In virtual time the real timer is parked, which means that it is set to fire [never], so any other
// setting is that code's. An alarm fires only a timer that is still parked, and a search takes a new
// setting over into its own time.

// A setting is the part of Go's record of a timer that says when it fires, by [monotonic.Now]. when is 0 if it does not.
// It is read without Go's lock, a word at a time, so it may be out of date while the timer is being set.
//
// A time.Timer is the start of a larger allocation that holds that record. The offset is believed only once a timer
// that was just parked shows that very setting there. It is the same for all timers, and the record is never written.
type setting struct{ when, period int64 }

// settingOffset is the setting's distance from the start of a time.Timer, or 0 if that has not been found.
var settingOffset race.Uint64

// findSetting looks for the setting in a timer that has just been parked.
//
//go:norace
//go:nocheckptr
func findSetting(real *time.Timer) {
	const furthest = 48 // Go's record goes on for more than this after the fields that package time shows
	for offset := unsafe.Sizeof(*real); offset <= furthest && settingOffset.Load() == 0; offset += unsafe.Alignof(setting{}) {
		if (*setting)(unsafe.Add(unsafe.Pointer(real), offset)).isParked(monotonic.Now()) {
			settingOffset.Store(uint64(offset))
		}
	}
}

func (s setting) isParked(now int64) bool {
	left := time.Duration(s.when - now)
	return (never-left).Abs() < never/100 && s.period == 0
}

// setting returns the setting of the real timer. If it cannot be read, the timer counts as parked.
//
//go:norace
//go:nocheckptr
func (t *timer) setting() setting {
	real := t.trigger.timer.Value()
	if real == nil {
		return setting{} // Go would have kept one that was going to fire
	}
	if offset := settingOffset.Load(); offset != 0 {
		return *(*setting)(unsafe.Add(unsafe.Pointer(real), offset))
	}
	return setting{when: monotonic.Now() + int64(never)}
}

// isOurs reports whether the real timer is as its alarm or the runtime has left it.
//
//go:norace
func (t *timer) isOurs() bool {
	s, now := t.setting(), monotonic.Now()
	return s.isParked(now) || t.rung && !s.isPending(now)
}

// isPending reports whether a timer is going to fire by the real clock.
func (s setting) isPending(now int64) bool {
	return !s.isParked(now) && (s.when > now || s.when != 0 && s.period != 0)
}

// Ring implements [gate.Ringer]. A debugger calls it under its own lock, which comes after the object's.
//
//go:norace
func (t *timer) Ring() {
	if gate.Installed.Serial && t.setting().isPending(monotonic.Now()) {
		t.takeOver()
	} else if t.isOurs() {
		t.rung = true
		t.trigger.Ring()
	}
}

// takeOver parks a timer that uninstrumented code has reset, and sets its alarm for as long.
//
//go:norace
func (t *timer) takeOver() {
	t.object.Lock()
	defer t.object.Unlock()
	t.trigger.armed.Acquire()
	s, now := t.setting(), monotonic.Now()
	if !s.isPending(now) {
		return
	}
	left := time.Duration(s.period)
	if left == 0 {
		left = roundest(time.Duration(s.when-now), time.Duration(s.when-t.untouchedAt))
	}
	t.park()
	t.period = time.Duration(s.period)
	t.setAlarm(left)
}

//go:norace
func (t *timer) park() {
	t.rung = false
	t.trigger.reset(never)
}

// roundest returns the duration from low to high that ends in the most zeros. Only those bounds of the
// duration that was asked for are known, and they differ from run to run, which a search's choice must not.
func roundest(low, high time.Duration) time.Duration {
	for unit := 1000 * time.Second; unit > 1; unit /= 10 {
		if rounded := high.Truncate(unit); rounded >= low && rounded > 0 {
			return rounded
		}
	}
	return high
}

// watched has the timers of a search that the program has pointers to, and so can hand on.
var watched struct {
	race.Mutex
	timers []*timer
	next   int // of the older ones, which take turns
}

// register is for a timer that the program gets a pointer to, and so can stop, reset or hand on.
//
//go:norace
func (t *timer) register(real *time.Timer) {
	timers.Obtain(unsafe.Pointer(real), nil, object.Declaration{}, t)
	if t.alarm != nil && gate.Installed.Serial {
		watched.Lock()
		watched.timers = race.Append(watched.timers, t)
		watched.Unlock()
	}
}

// NoticeResets has the alarm of a timer ring at once if uninstrumented code has reset it.
// A search calls it before each step. So that a step's cost is bounded, it looks at the newest timers and at some of the rest.
//
//go:norace
func NoticeResets() {
	const few = 64
	watched.Lock()
	defer watched.Unlock()
	now, older := monotonic.Now(), max(0, len(watched.timers)-few)
	for _, t := range watched.timers[older:] {
		t.noticeReset(now)
	}
	for range min(few, older) {
		watched.next = (watched.next + 1) % older
		watched.timers[watched.next].noticeReset(now)
	}
}

//go:norace
func (t *timer) noticeReset(now int64) {
	// The program may be waiting for a collection, which a full look at a dead timer would make keep it.
	offset := uintptr(settingOffset.Load())
	hint := memory.Glimpse(t.trigger.timer, offset)
	if offset == 0 || !(setting{hint[0], hint[1]}).isPending(now) || !t.setting().isPending(now) {
		t.untouchedAt = now
		return
	}
	// The scheduler must not touch the timer itself, or the race detector would see it as following the program.
	gate.Installed.Clock.Set(t.alarm, gate.Installed.Clock.Now())
}
