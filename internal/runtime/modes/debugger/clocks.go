package debugger

import (
	"encoding/binary"
	"time"
	"unsafe"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/endpoint"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/ops/timing"
	"github.com/ddgen/ddgen/logging/trace"
)

// Pseudo-real-time. Each goroutine has a private clock, which is what it reads and what its timers go by.
// The clock stands still while the goroutine is in the debugger, and each object carries the latest time
// of its users on to the next, as it does their Lamport clocks. In a replay the clocks follow the recording.

// timekeeping is the debugger's part that keeps time.
type timekeeping struct {
	epoch  time.Time     // when the process began
	shift  time.Duration // from its wall clock to that of its recording
	clock  clock.Private // for goroutines that have none of their own
	common time.Duration // stands for the time of each object that has no objectState
	skewed bool          // clocks may differ
	alarms map[*gate.Alarm]*pendingAlarm
}

// A pendingAlarm has been set, and has yet to ring.
type pendingAlarm struct {
	alarm  *gate.Alarm
	when   time.Duration
	period time.Duration
	owner  *goroutineState // nil if none is known
	timer  *time.Timer     // checks the owner's clock when that should have come to the time; nil until the alarm counts
}

func (d *debugger) clockOf(gs *goroutineState) *clock.Private {
	if gs == nil || gs.state == ended {
		return &d.clock
	}
	return &gs.clock
}

func (d *debugger) caller() *goroutineState {
	if g, id := goroutine.Current(); g.ID == id {
		return d.byNumber.Get(g.Number)
	}
	return nil
}

// Now implements [gate.Clock].
func (d *debugger) Now() time.Time {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	t := time.Now()
	real := t.Sub(d.epoch)
	t = t.Add(d.clockOf(d.caller()).Read(real) - real)
	if d.shift != 0 {
		return timing.WithWall(t, t.UnixNano()+int64(d.shift))
	}
	return t
}

// Set implements [gate.Clock]. The alarm counts once the caller has finished with its timer, or sleeps.
func (d *debugger) Set(alarm *gate.Alarm, when time.Time) {
	const latest = 200 * 365 * 24 * time.Hour // keeps sums from overflowing
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.clear(alarm)
	s := &pendingAlarm{alarm: alarm, when: min(when.Sub(d.epoch), latest), period: alarm.Period, owner: d.caller()}
	if !isMonotonic(when) {
		s.when = min(when.Sub(d.epoch.Add(d.shift)), latest)
	}
	d.alarms[alarm] = s
	if s.owner != nil && s.owner.state != blocked {
		s.owner.uncommitted = append(s.owner.uncommitted, s)
	} else {
		d.commit(s)
	}
}

func isMonotonic(t time.Time) bool {
	return t != t.Round(0) // Equal would pass over the monotonic reading
}

// Clear implements [gate.Clock].
func (d *debugger) Clear(alarm *gate.Alarm) { d.locked(func() { d.clear(alarm) }) }

// The rest is called with the mutex held.

func (d *debugger) clear(alarm *gate.Alarm) {
	if s := d.alarms[alarm]; s != nil {
		delete(d.alarms, alarm)
		if s.timer != nil {
			s.timer.Stop()
		}
	}
}

func (d *debugger) commitAlarms(gs *goroutineState) {
	for _, s := range gs.uncommitted {
		d.commit(s)
	}
	gs.uncommitted = nil
}

func (d *debugger) commit(s *pendingAlarm) {
	s.timer = time.AfterFunc(time.Hour, func() { d.locked(func() { d.checkAlarm(s) }) })
	d.checkAlarm(s)
}

func (d *debugger) left(s *pendingAlarm) time.Duration {
	return s.when - d.clockOf(s.owner).Read(now())
}

// checkAlarm rings an alarm if it is due, and else sees to it that it is checked again.
func (d *debugger) checkAlarm(s *pendingAlarm) {
	left := d.left(s)
	switch {
	case s.timer == nil:
	case d.alarms[s.alarm] != s || d.inner != nil || left > 0 && d.clockOf(s.owner).Stopped():
		s.timer.Stop()
	case left > 0:
		s.timer.Reset(left)
	case s.period > 0: // uninstrumented code may be the one that reads it, and so never set it again
		s.alarm.Ringer.Ring()
		s.when += (-left/s.period + 1) * s.period
		s.timer.Reset(max(d.left(s), time.Millisecond))
	default:
		s.alarm.Ringer.Ring()
		d.clear(s.alarm)
	}
}

func (d *debugger) eachClock(f func(c *clock.Private, real time.Duration)) {
	real := now()
	f(&d.clock, real)
	for gs := range d.goroutines {
		f(&gs.clock, real)
	}
}

func (d *debugger) checkAlarms() {
	for _, s := range d.alarms {
		d.checkAlarm(s)
	}
}

func (d *debugger) stopClocks() {
	if d.level == protocol.PseudoRealTime || d.inner != nil {
		d.eachClock((*clock.Private).Stop)
		d.skewed = true
	}
}

// startClocks starts those of all goroutines.
func (d *debugger) startClocks() {
	if d.inner == nil {
		d.eachClock((*clock.Private).Start)
		d.checkAlarms()
	}
}

// During a step, a goroutine's clock runs only while it computes, so that the debugger's own waits cost it nothing.

// endStep stops the clock of a goroutine that has come to the end of its step.
func (d *debugger) endStep(gs *goroutineState) {
	if d.mode != running && d.level == protocol.PseudoRealTime {
		gs.clock.Stop(now())
	}
}

func (d *debugger) readClocks() map[*goroutineState]time.Duration {
	readings, real := make(map[*goroutineState]time.Duration, len(d.goroutines)), now()
	for gs := range d.goroutines {
		readings[gs], gs.gained = gs.clock.Read(real), 0
	}
	return readings
}

// keepPace gives every clock the time that the slowest goroutine has taken since they had those readings.
func (d *debugger) keepPace(began map[*goroutineState]time.Duration) {
	var taken time.Duration
	real := now()
	for gs, reading := range began {
		if gs.still() {
			taken = max(taken, gs.clock.Read(real)-gs.gained-reading)
		}
	}
	for gs, reading := range began {
		gs.clock.Advance(real, reading+taken)
	}
	if d.clock.Stopped() {
		d.clock.Advance(real, d.clock.Read(real)+taken)
	}
	d.checkAlarms()
}

// catchUp makes time real again.
func (d *debugger) catchUp() {
	d.eachClock(func(c *clock.Private, real time.Duration) { c.Advance(real, real) })
	d.startClocks()
}

// synchronize passes time on through an object, with each event on it. The state is nil if the object has none.
func (d *debugger) synchronize(gs *goroutineState, obj *objectState) {
	if !d.skewed {
		return
	}
	stamp, real := &d.common, now()
	if obj != nil {
		stamp = &obj.time
	}
	gs.gained += max(0, *stamp-gs.clock.Read(real))
	gs.clock.Advance(real, max(*stamp, gs.recorded))
	*stamp, gs.recorded = gs.clock.Read(real), 0
	if d.inner != nil {
		d.clock.Advance(real, *stamp)
	}
}

// timeOf returns when a recorded event happened, or 0.
func (d *debugger) timeOf(r *trace.Record) time.Duration {
	if r.Kind != trace.Now || len(r.Payload) != 16 {
		return time.Duration(r.Time)
	}
	// What the program has read must not run backwards after a branch. The payload is the first
	// two words of a time.Time, which hold its wall and monotonic readings and no pointer, so any bits are safe there.
	var read time.Time
	*(*[2]uint64)(unsafe.Pointer(&read)) = [2]uint64{binary.LittleEndian.Uint64(r.Payload), binary.LittleEndian.Uint64(r.Payload[8:])}
	if !isMonotonic(read) { // it is a synctest bubble's
		return 0
	}
	return read.Sub(d.epoch)
}

// nextAlarm returns the one that is due first among those that some goroutine may be waiting for, or nil.
func (d *debugger) nextAlarm() (next *pendingAlarm) {
	ticking := false
	for gs := range d.goroutines {
		for _, option := range gs.options {
			ticking = ticking || gs.state == blocked && option.Object != nil && option.Object.Class == trace.ClassTimer
		}
	}
	for _, s := range d.alarms {
		if (ticking || s.period == 0) && (next == nil || d.left(s) < d.left(next)) {
			next = s
		}
	}
	return next
}

// alarmToSkipTo is nextAlarm, unless that may be a library's timeout for another process, which skipped time would not hasten.
func (d *debugger) alarmToSkipTo() *pendingAlarm {
	next := d.nextAlarm()
	if next == nil || !next.alarm.Site.InLibrary() {
		return next
	}
	for gs := range d.goroutines {
		if socket := gs.awaitedSocket(); socket != nil && endpoint.LeadsOutside(socket.Number) {
			return nil
		}
	}
	return next
}

// skipToAlarm puts all clocks forward until the next alarm rings, and reports whether there is one.
func (d *debugger) skipToAlarm() bool {
	next := d.alarmToSkipTo()
	if next != nil {
		d.skip(max(d.left(next), 0))
	}
	return next != nil
}

// delivery is how long Go's own timers are given to deliver an alarm that has rung.
const delivery = 2 * time.Millisecond

func (d *debugger) skip(by time.Duration) {
	d.eachClock(func(c *clock.Private, real time.Duration) { c.Advance(real, c.Read(real)+by) })
	d.checkAlarms()
}
