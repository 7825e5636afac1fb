package control

import (
	"runtime"
	"runtime/metrics"
	"strconv"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/runtime/race"
	"github.com/ddgen/ddgen/internal/runtime/schedule"
)

// This file is how the director gets on with what it cannot control:
// uninstrumented code that computes, makes system calls, and waits for I/O or real time.

// A rest is what the director knows of Go's own scheduler.
type rest struct {
	samples []metrics.Sample
	// So many goroutines have been running, or in system calls, for so long that the schedule goes on without them.
	running, calling uint64
}

const (
	// A goroutine keeps its turn this long without coming to the gate.
	longRun, longRunSlices = 300 * time.Millisecond, 25
	longCall               = 200 * time.Millisecond

	// A schedule that is not Patient waits only this long for uninstrumented code before time moves on,
	// and before it takes the program to be stuck.
	hurry, hurryStuck = time.Millisecond, 100 * time.Millisecond
	// A Patient one waits this long where no alarm limits the wait.
	patience = 2 * time.Second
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
	r := &d.rest
	var began time.Time
	for calm, slices := 0, 0; ; slices++ {
		runtime.Gosched()
		runnable, calling := r.read()
		r.running, r.calling = min(r.running, runnable), min(r.calling, calling)
		if runnable == r.running && calling == r.calling {
			// A goroutine on its way out of a system call, or a timer that is due, is in neither count for a moment.
			if calm++; calm > 1 || d.turnIsOver() {
				return
			}
			continue
		}
		if calm = 0; began.IsZero() {
			began = time.Now()
		} else if waited := time.Since(began); runnable > r.running && waited > longRun && slices > longRunSlices ||
			runnable == r.running && waited > longCall {
			r.running, r.calling = runnable, calling
			d.journal.Once(schedule.Loose)
			return
		}
		if runnable == r.running {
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
	race.Disable()
	var timeout <-chan time.Time
	if limit >= 0 {
		timer := time.NewTimer(limit)
		defer stopQuietly(timer)
		timeout = timer.C
	}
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
	d.now += time.Since(began)
	return true
}

func stopQuietly(timer *time.Timer) {
	race.Disable()
	timer.Stop()
	race.Enable()
}

// idle is called when no goroutine is at the gate.
//
//go:norace
func (d *director) idle(next setting, pending bool) {
	outlook := d.outlook()
	if pending {
		if outlook == certain || !d.giveTime(outlook, next.when-d.now, hurry) {
			d.ring(next)
		}
		return
	}
	// Where Go can tell a deadlock it knows best, since it sees every timer.
	if goTellsDeadlocks := !race.Enabled && runtime.NumCgoCall() == 0; goTellsDeadlocks && outlook == certain {
		d.dawdle(-1)
	} else if outlook == certain && !d.giveTime(outlook, patience, hurry) {
		d.endInDeadlock("all goroutines are asleep")
	} else if outlook == busy || outlook == doubtful && d.order.Patient {
		d.dawdle(-1) // the ddgen command limits the whole run
	} else if outlook == doubtful && !d.giveTime(outlook, patience, hurryStuck) {
		d.abandon(schedule.Stuck)
	}
}

// settleLater is idle for a program that has come to its end. It reports whether there is more to wait for.
//
//go:norace
func (d *director) settleLater(next setting, pending bool) bool {
	if outlook := d.outlook(); outlook != certain && d.giveTime(doubtful, patience/4, hurry) {
		return true
	}
	if !pending || d.order.Punctual {
		return false
	}
	d.journal.Once(schedule.Overtime)
	if d.endRings[next.alarm.Site]++; d.endRings[next.alarm.Site] > maxEndRings+len(d.players) {
		d.alarms.drop() // it belongs to a loop that goes on for ever
	} else {
		d.ring(next)
	}
	return true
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

// An outlook is whether anything can happen unless the director acts.
type outlook int

const (
	certain  outlook = iota // nothing, unless uninstrumented code has set an AfterFunc
	doubtful                // something waits for I/O or perhaps for real time
	busy                    // something is running
)

//go:norace
func (d *director) outlook() outlook {
	if d.rest.running > 0 {
		return busy
	}
	known, accounted := map[uint64]bool{}, 1 // the director
	for i := len(d.players) - 1; i >= 0; i-- {
		switch p := d.players[i]; {
		case p.g.ID != p.goID: // uninstrumented code started it, and it has ended
			d.dismiss(p)
		case p.bed.asleep || p.g.Blocked && !p.waitsForeign || p.number == 1 && d.testing:
			known[p.goID] = true
			accounted++
		case p.g.Blocked:
			return doubtful
		}
	}
	if runtime.NumGoroutine() <= accounted {
		return certain
	}
	buffer := make([]byte, 64<<10)
	n := runtime.Stack(buffer, true)
	for ; n == len(buffer); n = runtime.Stack(buffer, true) {
		buffer = make([]byte, 4*n)
	}
	for _, stack := range strings.Split(string(buffer[:n]), "\n\n")[1:] { // the first is the director's
		if !waitsForOthers(stack, known) {
			return doubtful
		}
	}
	return certain
}

// waitsForOthers reports whether only another goroutine can wake the one whose stack this is.
func waitsForOthers(stack string, known map[uint64]bool) bool {
	heading, frames, _ := strings.Cut(stack, "\n")
	number, state, _ := strings.Cut(strings.TrimPrefix(heading, "goroutine "), " ")
	_, state, _ = strings.Cut(state, "[")
	id, _ := strconv.ParseUint(number, 10, 64)
	for _, passive := range []string{"sync.", "semacquire", "chan send", "select (no cases)", "chan receive (nil", "coroutine", "synctest"} {
		if strings.HasPrefix(state, passive) {
			return true
		}
	}
	return known[id] || strings.Contains(state, "(durable)") || strings.HasPrefix(frames, "testing.") && strings.HasPrefix(state, "chan receive")
}
