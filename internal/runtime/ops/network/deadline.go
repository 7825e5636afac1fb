package network

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/monotonic"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/gate"
)

// Under a debugger or a search the program's clock is not the real one, by which the system's deadlines go.
// So a deadline is translated when it is set, and set again if it passes while the program's clock stands still.

// A deadline is that of one direction.
type deadline struct {
	passes race.Uint64 // on the monotonic clock, or 0

	mutex race.Mutex // keeps an extension from undoing a later setting
	due   time.Time  // on the program's clock
}

// KeepsTime reports whether the program's clock may differ from the real one.
func (*Recorder) KeepsTime() bool { return gate.Installed.Clock != nil }

// Real returns when the program's clock will come to t, if it runs on from now.
func (*Recorder) Real(t time.Time) time.Time {
	clock := gate.Installed.Clock
	if clock == nil || t.IsZero() {
		return t
	}
	own, now := clock.Now(), time.Now()
	if isFake(now) {
		return t
	}
	return now.Add(min(max(t.Sub(own), -century), century))
}

// isFake reports whether now is that of a synctest bubble, which has no monotonic reading.
func isFake(now time.Time) bool { return now == now.Round(0) } //nolint:staticcheck // Equal would not see the difference

const century = 100 * 365 * 24 * time.Hour

// SetDeadline calls set, and notes the deadline, so that a wait which has one is not taken for a deadlock. s is nil if it is not recorded.
//
//go:norace
func (r *Recorder) SetDeadline(s *Socket, t time.Time, read, write bool, set func(time.Time) error) error {
	real := r.Real(t)
	if s == nil {
		return set(real)
	}
	if read {
		s.reading.deadline.mutex.Lock()
		defer s.reading.deadline.mutex.Unlock()
		s.reading.deadline.note(t, real)
	}
	if write {
		s.writing.deadline.mutex.Lock()
		defer s.writing.deadline.mutex.Unlock()
		s.writing.deadline.note(t, real)
	}
	if s.memory != nil {
		s.setDeadlineInMemory(t, read, write)
		return set(time.Time{}) // which fails if the socket is closed
	}
	return set(real)
}

//go:norace
func (d *deadline) note(due, real time.Time) {
	var passes uint64
	if !real.IsZero() {
		passes = uint64(monotonic.Now() + int64(min(max(time.Until(real), 0), century)))
	}
	d.due = due
	d.passes.Store(passes)
}

// Extend follows a timeout. If the program's clock has yet to come to the deadline, it sets that again and reports true.
//
//go:norace
func (s *Socket) Extend(writing bool, set func(time.Time) error) bool {
	clock, d := gate.Installed.Clock, &s.reading.deadline
	if clock == nil || gate.Installed.Serial { // such a clock may stand still for ever
		return false
	}
	if writing {
		d = &s.writing.deadline
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	own, now := clock.Now(), time.Now()
	if d.due.IsZero() || !own.Before(d.due) || isFake(now) {
		return false
	}
	return set(now.Add(min(max(d.due.Sub(own), time.Millisecond), century))) == nil
}
