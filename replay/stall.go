package replay

import "time"

// A Status is what to make of a replay that has been idle for a while.
type Status int

// The statuses.
const (
	Going      Status = iota // it may yet go on, perhaps after [Replay.Relent]
	InDeadlock               // it is complete, and the program must now deadlock as it did
	Stopped                  // it is complete, and the recording has no end that the program could repeat
	Stalled                  // it has been idle for its Timeout
)

// gracePeriod is how long a program may go on after its last event, where the recording was cut short.
const gracePeriod = 100 * time.Millisecond

// Judge returns the status of a replay that has made no progress for so long.
//
//go:norace
func (r *Replay) Judge(idle time.Duration) Status {
	switch ending := r.Script.Ending; {
	case r.over && ending == Deadlocked:
		return InDeadlock
	case r.over && ending == Killed && idle >= gracePeriod,
		r.over && ending == Unknown && (idle >= r.Timeout || idle >= gracePeriod && r.count(false) == 0):
		return Stopped
	case idle >= r.Timeout:
		return Stalled
	}
	return Going
}

// count returns how many goroutines wait, or how many do not.
//
//go:norace
func (r *Replay) count(waiting bool) (n int) {
	for _, g := range r.goroutines {
		if g != nil && g.waiting == waiting {
			n++
		}
	}
	return n
}

// Relent ends one wait that rests on a guess, if the replay has been idle long enough for that.
//
// A sleeper waits for earlier eras, and a goroutine whose uninstrumented code may end the process waits for all
// events. But those may in turn be waiting for it, inside uninstrumented code. So the earliest sleeper goes on after
// about as long as it waited in the recording, or at once if hurry is set. Failing that, the earliest of the others does.
//
//go:norace
func (r *Replay) Relent(idle time.Duration, hurry bool) {
	if sleeper := r.earliestSleeper(); sleeper != nil && (hurry || idle >= sleeper.patience()) {
		r.advanceTo(sleeper.next.Era)
		r.Progress++
		return
	}
	var exiting *Goroutine
	for _, g := range r.goroutines {
		if g != nil && g.waiting && g.State == Exiting && !g.exit.Certain && (exiting == nil || g.next.Lamport < exiting.next.Lamport) {
			exiting = g
		}
	}
	if exiting != nil && idle >= min(300*time.Millisecond+2*r.Script.LongestRun, r.Timeout/2) {
		exiting.State = Running
		exiting.wake(nil)
		r.Progress++
	}
}

//go:norace
func (g *Goroutine) patience() time.Duration {
	const least = 50 * time.Millisecond
	if !g.block.noted {
		return least
	}
	return min(least+2*time.Duration(g.next.Time-g.block.since), g.replay.Timeout/2)
}

//go:norace
func (r *Replay) earliestSleeper() (earliest *Goroutine) {
	for _, g := range r.goroutines {
		if g != nil && g.waiting && g.State == Sleeping && (earliest == nil || g.next.Era < earliest.next.Era) {
			earliest = g
		}
	}
	return earliest
}

// Hasten ends the eras before the earliest sleeper's, which goroutines that a debugger holds would keep open.
// It does so only if at least that many goroutines wait in the replay, and reports whether it did.
//
//go:norace
func (r *Replay) Hasten(waiting int) bool {
	sleeper := r.earliestSleeper()
	if sleeper == nil || r.count(true) < waiting {
		return false
	}
	r.advanceTo(sleeper.next.Era)
	return true
}

// Abandon ends the replay without completing it, and lets go of the goroutines that wait to end the process.
//
//go:norace
func (r *Replay) Abandon() {
	r.abandoned = true
	r.end(nil)
}

// Absent returns the goroutines that uninstrumented code started in the recording, and has not started now.
//
//go:norace
func (r *Replay) Absent() (numbers []uint64) {
	for _, number := range r.Script.Unannounced {
		if !r.identified[number] {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// AwaitsCollector reports whether a finalizer is due that Go has not run, so that the driver should collect garbage.
//
//go:norace
func (r *Replay) AwaitsCollector() bool {
	for _, f := range r.Script.finalizers {
		if f.era <= r.era && !r.identified[f.number] {
			return true
		}
	}
	return false
}

// ObjectEvents returns how many events have been replayed on the object of g's present or latest one.
//
//go:norace
func (g *Goroutine) ObjectEvents() uint64 { return g.replay.objects[g.next.Object].done }
