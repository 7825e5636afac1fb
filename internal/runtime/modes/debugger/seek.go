package debugger

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/runtime/gate"
)

// This file moves a replay.

// admitAll lets on those whom the limits no longer hold. It is called with the mutex held.
func (p *point) admitAll() {
	for a := range p.actors {
		if a.state == held && p.admits(a) {
			a.release()
		}
	}
}

// reached reports whether the goroutines have had so many events and one stands at an operation, and shortens the list by those that have.
// If they have not, it keeps the replay from waiting for time to pass among those that are held.
func (p *point) reached(awaited *[]protocol.Count, standing uint64) (reached bool, progress uint64) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	list := *awaited
	for len(list) > 0 && p.counts.of(list[0].Goroutine) >= list[0].Events {
		list = list[1:]
	}
	a := p.byNumber.Get(standing)
	*awaited = list
	if len(list) == 0 && (standing == 0 || a == nil || a.still()) {
		return true, p.progress
	}
	inside, holding := 0, false
	for a := range p.actors {
		holding = holding || a.state == held
		if (a.state == computing || a.state == operating) && a.status == "" && !a.dawdles {
			inside++
		}
	}
	if holding && p.replay != nil && p.replay.Hasten(inside) {
		p.progress++
	}
	return false, p.progress
}

// await returns once a replay has had some events, or will not.
func (p *point) await(r *protocol.Request, interrupted func() bool) protocol.Reason {
	awaited := r.Awaited
	var wait backoff
	var latest uint64
	var idleSince, nextLook time.Duration
	for ; !interrupted(); wait.pause() {
		reached, progress := p.reached(&awaited, r.Goroutine)
		switch idle := now() - idleSince; {
		case reached:
			return protocol.Arrived
		case progress != latest:
			if progress-latest < 50 { // it moves in fits, each of which needs a push
				wait = backoff{}
			}
			latest, idleSince, nextLook = progress, now(), 2*time.Millisecond
		case idle > nextLook:
			nextLook = min(2*nextLook, idle+100*time.Millisecond)
			// That also finds those that wait in uninstrumented code, which Hasten must know of.
			if p.atRest(stacks.All(), progress, 0) && idle > 30*time.Millisecond && !r.Patient {
				return protocol.Stuck
			}
		}
	}
	return protocol.Asked
}

// seek lets the replay go on to the console's new limits, or to its end if there are none.
func (s *server) seek(r *protocol.Request) (stop protocol.Stop) {
	p := s.point
	if r.Quiet {
		defer mute()()
	}
	p.locked(func() {
		p.limited, p.scanning, p.unfinished = r.Op != protocol.Continue, r.Op == protocol.Scan, r.Unfinished
		for a := range p.actors {
			if a.mayExit && a.state == paused && (r.Patient || !p.limited) { // others may be waiting for it
				a.mayExit = false
				a.release()
			}
		}
		for _, limit := range r.Limits {
			p.limits.set(limit.Goroutine, limit.Events)
		}
		p.replay.Resume()
		p.admitAll()
	})
	if r.Op == protocol.Continue {
		for !s.interrupted() {
			<-s.nudge
		}
	} else {
		stop.Reason = p.await(r, s.interrupted)
	}
	p.locked(func() {
		p.replay.Pause()
		if stop.Reason == protocol.Arrived && !r.Loose {
			return
		}
		p.limited, p.limits = true, append(counts(nil), p.counts...)
		for a := range p.actors {
			if a.begun {
				p.limits.set(a.number, a.events+1)
			}
		}
		for number, count := range p.limits {
			if count > 0 {
				stop.Counts = append(stop.Counts, protocol.Count{Goroutine: uint64(number), Events: count})
			}
		}
	})
	p.settle()
	p.locked(func() { stop.Hits, stop.Events, p.hits = p.hits, p.events, nil })
	return stop
}

// branch ends a replay that stands at its limits, and reports whether there was one.
func (p *point) branch() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.inner == nil {
		return false
	}
	for a := range p.actors {
		if a.g != nil && a.g.ID == a.goID {
			a.g.Watcher = nil
		}
		a.reported = a.events + 1
		if p.standsForTimer(a) { // the timer itself takes over
			a.abandoned = true
			a.release()
			p.dismiss(a)
		}
	}
	p.replay.Abandon()
	p.replaying, p.mode = replaying{}, halted
	p.setBreakpoints(p.breakpoints)
	gate.Branch()
	if p.level != protocol.PseudoRealTime {
		p.startClocks()
	}
	return true
}
