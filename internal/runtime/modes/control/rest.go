package control

import (
	"runtime"
	"runtime/metrics"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/base/stacks"
)

// This file is how the director gets on with what it cannot control:
// uninstrumented code that computes, makes system calls, and waits for I/O or real time.

// A rest is what the director knows of Go's own scheduler.
type rest struct {
	samples []metrics.Sample
	// So many goroutines have been running, or in system calls, for so long that the schedule goes on without them.
	running, calling uint64
	slack            time.Duration // what is left of it
	example          bool          // package testing reads an example's output, so Go cannot tell a deadlock
}

const (
	// A goroutine keeps its turn this long without coming to the gate.
	longRun, longRunSlices = 300 * time.Millisecond, 25
	longCall               = 200 * time.Millisecond
	// One that yields this often is waiting in a loop of runtime.Gosched.
	manyYields = 3000

	// A schedule that is not Patient waits only this long for uninstrumented code before time moves on,
	// and before it takes the program to be stuck.
	hurry, hurryStuck = time.Millisecond, 100 * time.Millisecond
	// A Patient one waits this long where no alarm limits the wait.
	patience = 2 * time.Second
	// Nothing shows that uninstrumented code has set an AfterFunc. So a Patient schedule keeps
	// to real time for this long after such code was last heard of, even if all seems quiet.
	slack = time.Second
)

func (r *rest) read() (runnable, calling uint64) {
	if r.samples == nil {
		r.samples = []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}, {Name: "/sched/goroutines/not-in-go:goroutines"}}
	}
	race.Disable()
	metrics.Read(r.samples)
	race.Enable()
	return r.samples[0].Value.Uint64(), r.samples[1].Value.Uint64()
}

// awaitRest lets the other goroutines run until each is at the gate or blocked.
//
//go:norace
func (d *director) awaitRest() {
	if !d.keepsRealTime() {
		d.yieldUntilRest()
		return
	}
	// Other time is the scheduler's own or the machine's load, and must not put the alarms in another order.
	began := time.Now()
	yields, naps := d.yieldUntilRest()
	if took := time.Since(began); took > notableWork && (naps > 0 || yields > 2) {
		d.countWork(took)
	}
}

// yieldUntilRest returns how often it found goroutines still at work, and how often those were all in system calls.
//
//go:norace
func (d *director) yieldUntilRest() (yields, naps int) {
	r := &d.rest
	var began time.Time
	for calm := 0; ; {
		runtime.Gosched()
		runnable, calling := r.read()
		r.running, r.calling = min(r.running, runnable), min(r.calling, calling)
		if runnable == r.running && calling == r.calling {
			// A goroutine on its way out of a system call, or a timer that is due, is in neither count for a moment.
			calm++
			if calm > 1 || d.turnIsOver() {
				return yields, naps
			}
			continue
		}
		calm = 0
		yields++
		if began.IsZero() {
			began = time.Now()
		} else if waited := time.Since(began); runnable > r.running && (waited > longRun && yields > longRunSlices || yields-naps > manyYields) ||
			runnable == r.running && waited > d.longestCall() {
			r.running, r.calling = runnable, calling
			d.journal.Once(schedule.Loose)
			return yields, naps
		}
		if runnable == r.running {
			// Package os/signal is in one system call for good.
			naps++
			if naps == 2 && r.calling == 0 && slices.ContainsFunc(stacks.All().Goroutines, (*stacks.Goroutine).AwaitsSignals) {
				r.calling++
			}
			nap(20 * time.Microsecond)
		}
	}
}

//go:norace
func (d *director) turnIsOver() bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.current != nil && d.current.bed.asleep
}

func nap(duration time.Duration) {
	race.Disable()
	time.Sleep(duration)
	race.Enable()
}

// dawdle lets up to limit of real time pass, or any amount if limit is negative,
// and reports whether a goroutine came to the gate meanwhile. Virtual time passes with it.
//
//go:norace
func (d *director) dawdle(limit time.Duration) (arrived bool) {
	began, waiting := time.Now(), len(d.ready)
	var timeout <-chan time.Time
	if limit >= 0 {
		// The race detector must see the timer set, or it takes the firing for a race with package time's init.
		// It must not see the receive, which would order the director after all who ever set a timer.
		timer := time.NewTimer(limit)
		defer timer.Stop()
		timeout = timer.C
	}
	race.Disable()
	for expired := false; !expired && len(d.ready) == waiting; {
		d.mutex.Unlock()
		select {
		case <-d.bell:
		case <-timeout:
			expired = true
		}
		d.mutex.Lock()
	}
	race.Enable()
	if len(d.ready) == waiting {
		return false
	}
	d.journal.Once(schedule.Loose)
	d.now, d.rest.slack = d.now+time.Since(began), slack
	return true
}

// linger spends up to limit of a Patient schedule's slack, and reports whether that bore fruit.
//
//go:norace
func (d *director) linger(limit time.Duration) bool {
	limit = min(limit, d.rest.slack)
	if !d.order.Patient || limit <= 0 {
		return false
	}
	d.rest.slack -= limit
	return d.dawdle(limit)
}

// mayPass reports whether virtual time may move on to the next alarm, having given uninstrumented code its chance.
//
//go:norace
func (d *director) mayPass(next setting) bool {
	gap, outlook := next.when-d.now, d.outlook()
	switch {
	case d.waitsUntil(next.alarm.Due):
		left := max(0, next.alarm.Due-d.readRealClock())
		if outlook != certain {
			left = max(left, gap) // the scheduler's own time is not to be taken from that code
		}
		d.rest.slack -= left
		return !d.dawdle(left)
	case outlook != certain:
		return !d.giveTime(outlook, gap, hurry)
	}
	return !d.linger(gap)
}

// idle is called when no goroutine is at the gate.
//
//go:norace
func (d *director) idle(next setting, pending bool) {
	if pending {
		if d.mayPass(next) {
			d.ring(next)
		}
		return
	}
	outlook := d.outlook()
	// Where Go can tell a deadlock it knows best, since it sees every timer.
	if goTellsDeadlocks := !race.Enabled && runtime.NumCgoCall() == 0 && !d.rest.example; goTellsDeadlocks && outlook == certain {
		d.dawdle(-1)
	} else if outlook == certain && !d.giveTime(outlook, patience, hurry) {
		d.endInDeadlock("all goroutines are asleep")
	} else if outlook == busy || outlook == doubtful && d.order.Patient {
		d.dawdle(-1) // the ddgen command limits the whole run
	} else if outlook == doubtful && !d.giveTime(outlook, patience, hurryStuck) {
		d.abandon(schedule.Stuck)
	}
}

// giveTime waits for uninstrumented code: for due, or in a hurry for no longer than brief. It reports whether that bore fruit.
//
//go:norace
func (d *director) giveTime(outlook outlook, due, brief time.Duration) bool {
	if d.order.Patient || outlook == busy || due <= brief {
		return d.dawdle(max(due, 0))
	}
	if d.dawdle(brief) {
		return true
	}
	d.journal.Once(schedule.Hurried)
	return false
}
