package debugger

import (
	"fmt"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/quiesce"
)

// This file moves a replay.

// admitAll releases the goroutines that the limits no longer hold. It is called with the mutex held.
func (d *debugger) admitAll() {
	for gs := range d.goroutines {
		if gs.state == held && d.admits(gs) {
			gs.release()
		}
	}
}

// reached reports whether the awaited events have happened, which it takes off the list, and whether the goroutine
// standing, unless that is 0, is at an operation. If not, it wakes a sleeper that only held goroutines keep asleep.
func (d *debugger) reached(awaited *[]protocol.Count, standing uint64) (reached bool, progress uint64) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	list := *awaited
	for len(list) > 0 && d.counts.of(list[0].Goroutine) >= list[0].Events {
		list = list[1:]
	}
	gs := d.byNumber.Get(standing)
	*awaited = list
	if len(list) == 0 && (standing == 0 || gs == nil || gs.still()) {
		return true, d.progress
	}
	inside, holding := 0, false
	for gs := range d.goroutines {
		holding = holding || gs.state == held
		if gs.moving() {
			inside++
		}
	}
	if holding && d.replay != nil && d.replay.Hasten(inside) {
		d.progress++
	}
	return false, d.progress
}

// await returns once a replay has had some events, or will not.
func (d *debugger) await(r *protocol.Request, interrupted func() bool) protocol.Reason {
	awaited := r.Awaited
	var latest uint64
	poller, idle := quiesce.NewPoller(nil), quiesce.NewPoller(nil) // idle begins anew with each progress
	for ; !interrupted(); poller.Pause() {
		reached, progress := d.reached(&awaited, r.Goroutine)
		switch {
		case reached:
			return protocol.Arrived
		case progress != latest:
			idle = quiesce.NewPoller(nil)
			if progress-latest < 50 { // it moves in short bursts, and each may need Hasten
				poller = idle
			}
			latest = progress
		case idle.Waited() > 2*time.Millisecond && idle.Due():
			// The view also finds those that wait in uninstrumented code, which Hasten must know of.
			view, valid := d.takeView(&idle)
			if d.atRest(view, valid, progress, 0) && idle.Waited() > 30*time.Millisecond && !r.Patient {
				return protocol.Stuck
			}
		}
	}
	return protocol.Asked
}

// seek lets the replay go on to the console's new limits, or to its end if there are none.
func (s *server) seek(r *protocol.Request) (stop protocol.Stop, _ error) {
	d := s.debugger
	for _, limit := range r.Limits {
		if limit.Goroutine >= d.numberLimit {
			return stop, fmt.Errorf("the recording has no goroutine %d", limit.Goroutine)
		}
	}
	if r.Quiet {
		defer mute()()
	}
	d.locked(func() {
		d.limited, d.scanning, d.unfinished = r.Op != protocol.Continue, r.Op == protocol.Scan, r.Unfinished
		for gs := range d.goroutines {
			if gs.mayExit && gs.state == paused && (r.Patient || !d.limited) { // others may be waiting for it
				gs.mayExit = false
				gs.release()
			}
		}
		for _, limit := range r.Limits {
			d.limits.set(limit.Goroutine, limit.Events)
		}
		d.replay.Resume()
		d.admitAll()
	})
	if r.Op == protocol.Continue {
		for !s.interrupted() {
			<-s.nudge
		}
	} else {
		stop.Reason = d.await(r, s.interrupted)
	}
	d.locked(func() {
		d.replay.Pause()
		if stop.Reason == protocol.Arrived && !r.Loose {
			return
		}
		d.limited, d.limits = true, slices.Clone(d.counts)
		for gs := range d.goroutines {
			if gs.begun {
				d.limits.set(gs.number, gs.events+1)
			}
		}
		stop.Counts = d.limits.list()
	})
	d.settle()
	d.locked(func() { stop.Hits, stop.Events, d.hits = d.hits, d.events, nil })
	return stop, nil
}

// branch ends a replay that stands at its limits, if there is one.
func (d *debugger) branch() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.inner == nil {
		return
	}
	for gs := range d.goroutines {
		if gs.g != nil && gs.g.ID == gs.goID {
			gs.g.Watcher = nil
		}
		gs.reported = gs.events + 1
		if d.standsForTimer(gs) { // the timer itself takes over
			gs.abandoned = true
			gs.release()
			d.remove(gs)
		}
	}
	d.replay.Abandon()
	d.replaying, d.mode = replaying{}, halted
	d.setBreakpoints(d.breakpoints)
	gate.Branch()
	if d.level != protocol.PseudoRealTime {
		d.startClocks()
	}
}
