package debugger

import (
	"encoding/binary"
	"time"
	"unsafe"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/ops/timing"
	"github.com/ddgen/ddgen/logging/trace"
)

// Pseudo-real-time. Each goroutine has a private clock, which is what it reads and what its timers go by.
// The clock stands still while the goroutine is in the debugger, and each object carries the latest time
// of its users on to the next, as it does their Lamport clocks. In a replay the clocks follow the recording.

// A keeper is the point's part that keeps time.
type keeper struct {
	epoch  time.Time     // when the process began
	shift  time.Duration // from its wall clock to that of its recording
	clock  clock.Private // for goroutines that have none of their own
	common time.Duration // stands for the time of each object that is no thing
	skewed bool          // clocks may differ
	alarms map[*gate.Alarm]*setting
}

// A setting is an alarm that has yet to ring.
type setting struct {
	alarm  *gate.Alarm
	when   time.Duration
	period time.Duration
	owner  *actor      // nil if none is known
	timer  *time.Timer // looks at the owner's clock when that should have come to the time
}

func (p *point) clockOf(a *actor) *clock.Private {
	if a == nil || a.state == ended {
		return &p.clock
	}
	return &a.clock
}

func (p *point) caller() *actor {
	if g, id := goroutine.Current(); g.ID == id {
		return p.byNumber.Get(g.Number)
	}
	return nil
}

// Now implements [gate.Clock].
func (p *point) Now() time.Time {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	t := time.Now()
	real := t.Sub(p.epoch)
	t = t.Add(p.clockOf(p.caller()).Read(real) - real)
	if p.shift != 0 {
		return timing.WithWall(t, t.UnixNano()+int64(p.shift))
	}
	return t
}

// Set implements [gate.Clock]. The alarm counts once the caller has finished with its timer, or sleeps.
func (p *point) Set(alarm *gate.Alarm, when time.Time) {
	const latest = 200 * 365 * 24 * time.Hour // keeps sums from overflowing
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.clear(alarm)
	s := &setting{alarm: alarm, when: min(when.Sub(p.epoch), latest), period: alarm.Period, owner: p.caller()}
	if !isMonotonic(when) {
		s.when = min(when.Sub(p.epoch.Add(p.shift)), latest)
	}
	p.alarms[alarm] = s
	if s.owner != nil && s.owner.state != blocked {
		s.owner.unset = append(s.owner.unset, s)
	} else {
		p.commit(s)
	}
}

func isMonotonic(t time.Time) bool {
	return t != t.Round(0) // Equal would pass over the monotonic reading
}

// Clear implements [gate.Clock].
func (p *point) Clear(alarm *gate.Alarm) { p.locked(func() { p.clear(alarm) }) }

// The rest is called with the mutex held.

func (p *point) clear(alarm *gate.Alarm) {
	if s := p.alarms[alarm]; s != nil {
		delete(p.alarms, alarm)
		if s.timer != nil {
			s.timer.Stop()
		}
	}
}

func (p *point) commitAlarms(a *actor) {
	for _, s := range a.unset {
		p.commit(s)
	}
	a.unset = nil
}

func (p *point) commit(s *setting) {
	s.timer = time.AfterFunc(time.Hour, func() { p.locked(func() { p.look(s) }) })
	p.look(s)
}

func (p *point) left(s *setting) time.Duration { return s.when - p.clockOf(s.owner).Read(now()) }

// look rings an alarm if it is due, and else sees to it that it is looked at again.
func (p *point) look(s *setting) {
	left := p.left(s)
	switch {
	case s.timer == nil:
	case p.alarms[s.alarm] != s || p.inner != nil || left > 0 && p.clockOf(s.owner).Stopped():
		s.timer.Stop()
	case left > 0:
		s.timer.Reset(left)
	case s.period > 0: // uninstrumented code may be the one that reads it, and so never set it again
		s.alarm.Ringer.Ring()
		s.when += (-left/s.period + 1) * s.period
		s.timer.Reset(max(p.left(s), time.Millisecond))
	default:
		s.alarm.Ringer.Ring()
		p.clear(s.alarm)
	}
}

func (p *point) eachClock(f func(c *clock.Private, real time.Duration)) {
	real := now()
	f(&p.clock, real)
	for a := range p.actors {
		f(&a.clock, real)
	}
}

func (p *point) lookAtAlarms() {
	for _, s := range p.alarms {
		p.look(s)
	}
}

func (p *point) stopClocks() {
	if p.level == protocol.PseudoRealTime || p.inner != nil {
		p.eachClock((*clock.Private).Stop)
		p.skewed = true
	}
}

// startClocks starts those of all goroutines.
func (p *point) startClocks() {
	if p.inner == nil {
		p.eachClock((*clock.Private).Start)
		p.lookAtAlarms()
	}
}

// During a step, a goroutine's clock runs only while it computes, so that the debugger's own waits cost it nothing.

// rest stops the clock of an actor that has come to the end of its step.
func (p *point) rest(a *actor) {
	if p.mode != running && p.level == protocol.PseudoRealTime {
		a.clock.Stop(now())
	}
}

func (p *point) readClocks() map[*actor]time.Duration {
	readings, real := make(map[*actor]time.Duration, len(p.actors)), now()
	for a := range p.actors {
		readings[a], a.gained = a.clock.Read(real), 0
	}
	return readings
}

// keepPace gives every clock the time that the slowest goroutine has taken since they had those readings.
func (p *point) keepPace(began map[*actor]time.Duration) {
	var taken time.Duration
	real := now()
	for a, reading := range began {
		if a.still() {
			taken = max(taken, a.clock.Read(real)-a.gained-reading)
		}
	}
	for a, reading := range began {
		a.clock.Advance(real, reading+taken)
	}
	if p.clock.Stopped() {
		p.clock.Advance(real, p.clock.Read(real)+taken)
	}
	p.lookAtAlarms()
}

// catchUp makes time real again.
func (p *point) catchUp() {
	p.eachClock(func(c *clock.Private, real time.Duration) { c.Advance(real, real) })
	p.startClocks()
}

// synchronize comes with each event of an actor's on an object. t is nil unless that is a thing.
func (p *point) synchronize(a *actor, t *thing) {
	if !p.skewed {
		return
	}
	stamp, real := &p.common, now()
	if t != nil {
		stamp = &t.time
	}
	a.gained += max(0, *stamp-a.clock.Read(real))
	a.clock.Advance(real, max(*stamp, a.recorded))
	*stamp, a.recorded = a.clock.Read(real), 0
	if p.inner != nil {
		p.clock.Advance(real, *stamp)
	}
}

// timeOf returns when a recorded event happened, or 0.
func (p *point) timeOf(r *trace.Record) time.Duration {
	if r.Kind != trace.Now || len(r.Payload) != 16 {
		return time.Duration(r.Time)
	}
	// What the program has read must not run backwards after a branch. The payload is a time's first two words.
	var read time.Time
	*(*[2]uint64)(unsafe.Pointer(&read)) = [2]uint64{binary.LittleEndian.Uint64(r.Payload), binary.LittleEndian.Uint64(r.Payload[8:])}
	if !isMonotonic(read) { // it is a synctest bubble's
		return 0
	}
	return read.Sub(p.epoch)
}

// nextAlarm returns the one that is due first among those that some goroutine may be waiting for, or nil.
func (p *point) nextAlarm() (next *setting) {
	ticking := false
	for a := range p.actors {
		for _, option := range a.options {
			ticking = ticking || a.state == blocked && option.Object != nil && option.Object.Class == trace.ClassTimer
		}
	}
	for _, s := range p.alarms {
		if (ticking || s.period == 0) && (next == nil || p.left(s) < p.left(next)) {
			next = s
		}
	}
	return next
}

// skipToAlarm puts all clocks forward until the next alarm rings, and reports whether there is one.
func (p *point) skipToAlarm() bool {
	next := p.nextAlarm()
	if next != nil {
		p.skip(max(p.left(next), 0))
	}
	return next != nil
}

// delivery is how long Go's own timers are given to deliver an alarm that has rung.
const delivery = 2 * time.Millisecond

func (p *point) skip(d time.Duration) {
	p.eachClock(func(c *clock.Private, real time.Duration) { c.Advance(real, c.Read(real)+d) })
	p.lookAtAlarms()
}
