package debugger

import (
	"testing"
	"time"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/ops/timing"
)

// stoppedAt returns a halted debugger with a held goroutine for each reading of a clock. Real time does not enter into it.
func stoppedAt(readings ...time.Duration) (*debugger, []*goroutineState) {
	d := newDebugger()
	d.mode, d.skewed = halted, true
	d.clock.Stop(0)
	var all []*goroutineState
	for i, reading := range readings {
		var c clock.Private
		c.Stop(reading)
		all = append(all, d.add(uint64(i+1), c))
		all[i].state = held
	}
	return d, all
}

func readings(all []*goroutineState) (times []time.Duration) {
	for _, gs := range all {
		times = append(times, gs.clock.Read(now()))
	}
	return times
}

func TestObjectsCarryTime(t *testing.T) {
	d, all := stoppedAt(50, 10, 20, 90)
	used, other := new(objectState), new(objectState)
	d.synchronize(all[0], used)
	d.synchronize(all[1], used)
	d.synchronize(all[2], other)
	d.synchronize(all[3], used)
	same(t, "the clocks", readings(all), []time.Duration{50, 50, 20, 90})
}

// A step takes as long as its slowest goroutine has computed. Time that a message has brought does not count.
func TestStepKeepsPace(t *testing.T) {
	d, all := stoppedAt(0, 100, 200)
	began := d.readClocks()
	all[1].clock.Advance(0, 107)
	d.synchronize(all[0], &objectState{time: 60})
	d.keepPace(began)
	same(t, "the clocks", readings(all), []time.Duration{60, 107, 207})
}

type ringCounter struct{ rings int }

func (r *ringCounter) Ring() { r.rings++ }

func TestAlarmsFollowTheirOwners(t *testing.T) {
	d, all := stoppedAt(0, 30*time.Minute)
	var ringers [2]ringCounter
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for i, gs := range all {
		alarm := &gate.Alarm{Ringer: &ringers[i]}
		d.alarms[alarm] = &pendingAlarm{alarm: alarm, when: time.Hour, owner: gs}
		d.commit(d.alarms[alarm])
	}
	for _, want := range [][2]ringCounter{{{0}, {1}}, {{1}, {1}}} {
		same(t, "there is an alarm", d.skipToAlarm(), true)
		same(t, "the rings", ringers, want)
	}
	same(t, "there is an alarm", d.skipToAlarm(), false)
	same(t, "the clocks", readings(all), []time.Duration{time.Hour, 90 * time.Minute})
}

func TestStepSkipsASleep(t *testing.T) {
	f := debug(t, func(*fixture) {
		timing.Sleep(at("nap"), time.Hour)
		newPipe("awake", 1).send(1)
	})
	for range 3 { // to the sleep, into it, and through it
		f.step()
	}
	f.expect("main before send awake 1")
	if clock := f.goroutine("main").Clock; clock < time.Hour {
		t.Errorf("its clock shows %v", clock)
	}
}
