package core

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/runtime/gate"
)

// A setting is a time for which an alarm was set. It holds while the alarm has its number. The zero setting is none.
type setting struct {
	alarm  *gate.Alarm
	when   time.Duration // in virtual time
	number uint64        // from 1, which also orders equal times
}

//go:norace
func (a setting) exists() bool { return a.alarm != nil }

//go:norace
func (a setting) holds() bool { return a.alarm.Setting == a.number }

//go:norace
func (a setting) before(b setting) bool {
	return a.when < b.when || a.when == b.when && a.number < b.number
}

// Now returns the virtual time since the schedule began. No two readings are equal.
//
//go:norace
func (s *Scheduler) Now() time.Duration {
	s.now += 50 * time.Nanosecond
	return s.now
}

// Set makes an alarm ring when the program's clock is so far from the schedule's start, in place of any earlier setting.
//
//go:norace
func (s *Scheduler) Set(alarm *gate.Alarm, due time.Duration) {
	due = min(due, 200*365*24*time.Hour) // which keeps virtual time from overflowing
	// A ticker that is set for a later tick keeps its lag, and so its place among the other alarms.
	if alarm.Period == 0 || alarm.Rings == 0 || (due-alarm.Due)%alarm.Period != 0 {
		alarm.Lag = s.clock.lag
	}
	s.alarms.last++
	alarm.Due, alarm.Setting = due, s.alarms.last
	s.alarms.add(setting{alarm, due - alarm.Lag, alarm.Setting})
}

// Clear keeps an alarm from ringing.
//
//go:norace
func (s *Scheduler) Clear(alarm *gate.Alarm) { alarm.Setting = 0 }

// ring moves time on to the earliest setting.
//
//go:norace
func (s *Scheduler) ring(next setting) {
	s.now, s.rung = max(s.now, next.when), s.step
	s.noteTime()
	s.alarms.drop()
	s.awaitRealClock(next.alarm.Due)
	if next.holds() { // a goroutine that is out of control may have changed it meanwhile
		next.alarm.Rings++
		s.system.Ring(next.alarm)
	}
}

// noteTime tells the journal, to within a factor of two, how long the schedule would take by the real clock.
//
//go:norace
func (s *Scheduler) noteTime() {
	const least = 250 * time.Millisecond
	if s.end.steps == 0 && s.now > max(least, 2*s.clock.noted) {
		s.clock.noted = s.now
		s.journal.Note(schedule.Reached, []uint64{uint64(s.now)})
	}
}

// alarms is a binary heap of settings, earliest first. One that no longer holds stays until it comes to the top.
type alarms struct {
	heap []setting
	last uint64 // the number of the latest
}

//go:norace
func (a *alarms) add(s setting) {
	a.heap = race.Append(a.heap, s)
	for i := len(a.heap) - 1; i > 0 && a.heap[i].before(a.heap[(i-1)/2]); i = (i - 1) / 2 {
		a.heap[i], a.heap[(i-1)/2] = a.heap[(i-1)/2], a.heap[i]
	}
}

// first returns the earliest setting that holds, or none.
//
//go:norace
func (a *alarms) first() setting {
	for len(a.heap) > 0 && !a.heap[0].holds() {
		a.drop()
	}
	if len(a.heap) == 0 {
		return setting{}
	}
	return a.heap[0]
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
