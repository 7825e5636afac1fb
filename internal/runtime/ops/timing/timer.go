package timing

import (
	"time"
	"unsafe"
	"weak"

	"github.com/ddgen/ddgen/internal/base/monotonic"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/logging/trace"
)

// timers is keyed by the address of a time.Timer or time.Ticker.
var timers object.Table[*timer]

// A timer is the record of a timer, a ticker or an AfterFunc. Its object's lock guards it.
type timer struct {
	object   *object.Object
	site     site.Text
	cause    uint32 // of its callback's goroutines; see [goroutine.Life]
	bubble   uint64
	recorded uint64 // its number in the recording, in a replay
	armedAt  uint64 // the order of its latest Arm
	trigger  trigger
	muted    bool // a replay starts its goroutines, so the real timer stays parked
	spent    bool // a replay has fired it, or it has been stopped

	// In virtual time:
	alarm  *gate.Alarm
	due    time.Time
	period time.Duration
	rung   bool // its alarm has fired it, and it has not been set or stopped since
	// untouchedAt is when uninstrumented code was last known not to have reset it, by [monotonic.Now].
	untouchedAt int64

	real weak.Pointer[time.Timer] // in a replay, unless it is a ticker
}

// NewTimer is [time.NewTimer].
func NewTimer(at site.Text, d time.Duration) *time.Timer {
	real, t := newChannelTimer(at, d, 0)
	t.register(real)
	return real
}

// After is [time.After].
func After(at site.Text, d time.Duration) <-chan time.Time {
	real, _ := newChannelTimer(at, d, 0)
	return real.C
}

// NewTicker is [time.NewTicker].
func NewTicker(at site.Text, d time.Duration) *time.Ticker {
	if d <= 0 {
		return time.NewTicker(d) // panics
	}
	real, t := newChannelTimer(at, d, d)
	t.register(real)
	return (*time.Ticker)(unsafe.Pointer(real))
}

// newChannelTimer makes a timer, or a ticker if period is not 0.
//
// Package time gives the two types one layout and converts between them, and so does this file. In virtual
// time a ticker is really a timer, which Explain sets again after each tick.
//
//go:norace
func newChannelTimer(at site.Text, d, period time.Duration) (real *time.Timer, t *timer) {
	g := gate.Current(at)
	recorded := gate.Before(g, trace.Arm, at, nil)
	t = &timer{site: at, bubble: g.Bubble, period: period}
	switch {
	case clockOf(g) != nil:
		real = time.NewTimer(never)
		t.goVirtual(real)
	case period > 0:
		real = (*time.Timer)(unsafe.Pointer(time.NewTicker(d)))
	default:
		real = time.NewTimer(d)
	}
	if recorded != nil && period == 0 {
		t.real = weak.Make(real)
	}
	announce(g, real)
	t.object = &channel.Declare(g, at, channel.Address(real.C), trace.ClassTimer, t).Object
	t.logFirstArm(g, d)
	gate.After(g)
	return real, t
}

// announce tells the hook that wants them of a new timer.
//
//go:norace
func announce(g *goroutine.G, real *time.Timer) {
	if gate.Installed.TimerMade != nil && g.Bubble == 0 {
		gate.Installed.TimerMade(real)
	}
}

// goVirtual gives t the alarm that will fire real, which must have just been parked.
//
//go:norace
func (t *timer) goVirtual(real *time.Timer) {
	findSetting(real)
	t.trigger.timer, t.untouchedAt = weak.Make(real), monotonic.Now()
	t.alarm = &gate.Alarm{Site: t.site, Ringer: t}
}

//go:norace
func (t *timer) logFirstArm(g *goroutine.G, d time.Duration) {
	t.object.Lock()
	t.arm(d)
	event := trace.Record{Kind: trace.Arm, Site: goroutine.Site(t.site), Value: int64(d)}
	if t.period > 0 {
		event.Flags = trace.Periodic
	}
	g.Log(t.object, &event)
	t.object.Unlock()
}

// arm comes just before an Arm is logged.
//
//go:norace
func (t *timer) arm(d time.Duration) {
	t.armedAt, t.trigger.armed = t.object.Order+1, race.Release()
	if t.alarm != nil {
		t.rung = false
		t.setAlarm(d)
	}
}

//go:norace
func (t *timer) setAlarm(d time.Duration) {
	t.due, t.alarm.Period = gate.Installed.Clock.Now().Add(d), t.period
	gate.Installed.Clock.Set(t.alarm, t.due)
}

// Explain implements [channel.Source]. In virtual time it replaces the real time in value, a time.Time, with the one that was due.
//
//go:norace
func (t *timer) Explain(g *goroutine.G, r trace.Record, value unsafe.Pointer) trace.Record {
	if clock := gate.Installed.Clock; t.alarm != nil && gate.Installed.Recording != nil {
		t.replayedFiring(*(*time.Time)(value))
	} else if t.alarm != nil && t.isOurs() {
		*(*time.Time)(value) = t.due
		// A ticker is set again only when it is read, so that one nobody reads does not keep time running.
		if t.period > 0 {
			t.due = t.due.Add((clock.Now().Sub(t.due)/t.period + 1) * t.period)
			t.trigger.armed.Acquire()
			t.park()
			clock.Set(t.alarm, t.due)
		}
	}
	passTime(g)
	r.Flags, r.Payload = trace.Foreign, encodeTime(g, *(*time.Time)(value))
	return r
}

// Reproduce implements [channel.Source].
//
//go:norace
func (t *timer) Reproduce(g *goroutine.G, r *trace.Record, value unsafe.Pointer) bool {
	if g.Bubble != 0 {
		return false
	}
	t.object.Lock()
	t.trigger.armed.Acquire()
	t.stopReal()
	t.object.Unlock()
	*(*time.Time)(value) = decodeTime(r.Payload)
	return true
}

// replayedFiring brings the alarm up to date with a firing that the recording had. The object is locked.
//
// A debugger may end a replay at any event and let the program go on. Its timers
// must then be as they were in the recording, so their alarms follow the replay.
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
	}
}

// stopReal follows a firing that a replay has repeated. Uninstrumented code that stops or resets the timer must learn of it.
//
//go:norace
func (t *timer) stopReal() {
	if real := t.real.Value(); real != nil {
		real.Stop()
	}
}

// Stop is [time.Timer.Stop].
func Stop(at site.Text, real *time.Timer) bool { return stop(at, real, real.Stop) }

// StopTicker is [time.Ticker.Stop].
func StopTicker(at site.Text, real *time.Ticker) {
	stop(at, (*time.Timer)(unsafe.Pointer(real)), func() bool { real.Stop(); return false })
}

//go:norace
func stop(at site.Text, real *time.Timer, reallyStop func() bool) bool {
	if real == nil {
		return reallyStop()
	}
	var step gate.Step
	t := begin(&step, trace.Stop, at, real)
	defer step.End()
	if t.alarm != nil {
		t.rung = false
		gate.Installed.Clock.Clear(t.alarm)
	}
	return conclude(&step, reallyStop())
}

// Reset is [time.Timer.Reset].
//
//go:norace
func Reset(at site.Text, real *time.Timer, d time.Duration) bool {
	if real == nil {
		return real.Reset(d)
	}
	var step gate.Step
	t := begin(&step, trace.Arm, at, real)
	defer step.End()
	step.Event.Value = int64(d)
	if t.alarm != nil {
		t.alarm.Reset = at
	}
	t.arm(d)
	if t.alarm != nil || t.muted {
		d = never
	}
	return conclude(&step, real.Reset(d))
}

// ResetTicker is [time.Ticker.Reset].
//
//go:norace
func ResetTicker(at site.Text, real *time.Ticker, d time.Duration) {
	if real == nil || d <= 0 {
		real.Reset(d) // panics
	}
	var step gate.Step
	t := begin(&step, trace.Arm, at, (*time.Timer)(unsafe.Pointer(real)))
	defer step.End()
	step.Event.Value, t.period = int64(d), d
	step.Event.Flags |= trace.Periodic
	t.arm(d)
	if t.alarm != nil {
		t.trigger.reset(never)
	} else {
		real.Reset(d)
	}
	step.Done()
}

// begin begins an operation on an existing timer, and returns its record, locked.
//
//go:norace
func begin(step *gate.Step, kind trace.Kind, at site.Text, real *time.Timer) *timer {
	g := gate.Current(at)
	entry := timers.Find(unsafe.Pointer(real))
	if entry == nil { // uninstrumented code made it
		t := &timer{site: at, object: new(object.Object)}
		g.Declare(t.object, object.Declaration{Class: trace.ClassTimer, Site: at})
		entry = timers.Obtain(unsafe.Pointer(real), nil, object.Declaration{}, t)
	}
	step.Begin(g, kind, at, entry.State.object)
	return entry.State
}

// conclude logs whether the timer was still pending, and returns that.
//
//go:norace
func conclude(step *gate.Step, pending bool) bool {
	step.Done()
	if step.Recorded != nil && step.G.Bubble == 0 {
		pending = len(step.Recorded.Payload) > 0
	}
	if pending {
		step.Event.Payload = wasPending
	}
	return pending
}

// wasPending is the payload of a Stop or an Arm that found the timer pending.
var wasPending = []byte{1}
