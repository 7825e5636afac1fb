package debugger

import (
	"errors"
	"fmt"
	"time"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file moves a program that is no replay.

// beginHalt is called with the mutex held.
func (p *point) beginHalt() {
	if p.mode != halted {
		p.mode = halting
	}
	p.stopClocks()
}

// halt brings the program to rest, wherever it is.
func (p *point) halt(reason protocol.Reason) (stop protocol.Stop) {
	p.locked(func() {
		p.beginHalt()
		for a := range p.actors {
			a.passes, a.stepping = 0, false
		}
	})
	p.settle()
	p.locked(func() { p.mode = halted })
	p.freeze()
	p.locked(func() {
		stop = (protocol.Stop{Reason: reason, Hits: p.hits, Events: p.events})
		if len(p.hits) > 0 && p.level != protocol.FreeRun {
			stop.Reason = protocol.Hit
		}
		p.hits = nil
		stop.Idle, stop.Timer = p.idleness()
	})
	return stop
}

// resume lets everything run. It is called with the mutex held.
func (p *point) resume() {
	p.mode = running
	p.unfreeze()
	p.startClocks()
	for a := range p.actors {
		a.passes = 0
		if a.state == held || a.state == paused {
			a.release()
		}
	}
}

func (s *server) proceed(watch bool) protocol.Stop {
	p := s.point
	p.locked(func() {
		p.watching, p.report = watch, func(hits []protocol.Sighting) { s.send(&protocol.Reply{Stop: protocol.Stop{Hits: hits}}) }
		p.resume()
	})
	defer p.locked(func() { p.watching, p.report = false, nil })
	const interval, idleLooks = 50 * time.Millisecond, 4
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var progress uint64
	for idle := 0; !s.interrupted(); {
		select {
		case <-p.wake:
		case <-s.nudge:
		case <-ticker.C:
			idle++
		}
		p.mutex.Lock()
		mode := p.mode
		if p.progress != progress {
			progress, idle = p.progress, 0
		}
		p.mutex.Unlock()
		if mode != running {
			return p.halt(protocol.Arrived)
		}
		// It looks less and less often, since a server may be idle for long.
		if idle >= idleLooks && idle&(idle-1) == 0 && p.hopeless() {
			return p.halt(protocol.Deadlocked)
		}
	}
	return p.halt(protocol.Asked)
}

// step is the distributed trace step: each goroutine does the operation that it stands
// at and moves to its next interaction. Sends go first, so that their messages are there to be received.
func (p *point) step(skip time.Duration) protocol.Stop {
	var first, second []*actor
	var began map[*actor]time.Duration
	var events uint64
	p.locked(func() {
		p.mode, events = stepping, p.events
		p.unfreeze()
		if skip > 0 {
			p.skip(skip)
		}
		began = p.readClocks()
		for _, a := range p.sorted() {
			if a.state == held && a.kind() == trace.Recv {
				second = append(second, a)
			} else if a.state == held || a.state == paused {
				first = append(first, a)
			}
		}
	})
	if skip > 0 {
		time.Sleep(delivery)
	}
	p.settle()
	p.releaseInTurn(first)
	p.releaseInTurn(second)
	p.locked(func() { p.keepPace(began) })
	// If all of them wait, the step lasts until the next timer.
	for range 100 {
		skipped := false
		p.locked(func() { skipped = skip == 0 && len(first)+len(second) == 0 && p.events == events && p.skipToAlarm() })
		if !skipped {
			break
		}
		time.Sleep(delivery)
		p.settle()
	}
	return p.halt(protocol.Arrived)
}

// releaseInTurn gives each of a few actors a head start over the next, so that a step can be repeated.
func (p *point) releaseInTurn(actors []*actor) {
	const few = 64
	for _, a := range actors {
		p.locked(func() {
			a.clock.Start(now())
			a.release()
		})
		if len(actors) <= few {
			p.awaitStill(a, 100*time.Millisecond)
		}
	}
	if len(actors) > 0 {
		p.settle()
	}
}

// awaitStill waits until an actor stands in an operation again, or has ended, and reports whether it did.
func (p *point) awaitStill(a *actor, patience time.Duration) (still bool) {
	var wait backoff
	for began := now(); !still && now()-began < patience; wait.pause() {
		p.locked(func() { still = a.still() || a.state == ended })
	}
	return still
}

// advance lets one actor go to its next interaction, trying first the option that preferred counts from 1.
func (p *point) advance(a *actor, preferred int) {
	p.locked(func() {
		p.unfreeze()
		if preferred > 0 {
			a.preferred, a.insists = preferred, true
		}
		a.stepping = true
		a.clock.Start(now())
		p.lookAtAlarms()
		if a.state == held || a.state == paused {
			a.release()
		}
	})
	p.settle()
}

func (p *point) stepOne(a *actor) protocol.Stop {
	p.advance(a, 0)
	sleeps := false
	p.locked(func() {
		for _, s := range p.alarms {
			if s.owner == a && a.state == blocked && a.kind() == trace.Sleep && s.alarm.Site == a.at {
				sleeps = true
				a.clock.Advance(now(), s.when)
				p.look(s)
			}
		}
	})
	if sleeps {
		p.settle()
	}
	return p.halt(protocol.Arrived)
}

// A choice is a case that is to win.
type choice struct {
	actor, peer      *actor // the peer is at the gate, and has the other half
	index, peerIndex int
	channel          *object.Object
	sends            bool
}

// planChoice is called with the mutex held. index counts from 0, and is negative if the user gave none.
func (p *point) planChoice(a *actor, index int) (c choice, err error) {
	cases := len(a.offers)
	switch {
	case a.state != held && a.state != blocked || !a.offering:
		return c, errors.New("it is not at a send, a receive or a select")
	case index < 0 && len(a.options) > 1:
		return c, fmt.Errorf("it is at a select; say which of its %d cases", cases)
	case index >= cases:
		return c, fmt.Errorf("it has no case %d that sends or receives", index+1)
	case a.options[max(index, 0)].Object == nil:
		return c, errors.New("that case's channel is nil")
	}
	option := a.options[max(index, 0)]
	c = choice{actor: a, index: max(index, 0), channel: option.Object, sends: option.Kind == trace.Send}
	view, err := peek(option.Object, 0)
	if err != nil {
		return c, err
	}
	parked, _ := p.peer(option.Object, opposite(option.Kind), a, blocked)
	ready := parked != nil || view.Closed || c.sends && view.Length < view.Capacity || !c.sends && view.Length > 0
	if !ready && option.Object.Class == trace.ClassChannel {
		c.peer, c.peerIndex = p.peer(option.Object, opposite(option.Kind), a, held)
	}
	if !ready && c.peer == nil && len(a.options) > 1 && (option.Object.Class != trace.ClassTimer || a.state == blocked) {
		return c, errors.New("that case is not ready, and no goroutine stands at its other half")
	}
	return c, nil
}

// choose lets a case win. If it cannot be done yet, its goroutine gets the first place among those that wait.
func (p *point) choose(c choice) (protocol.Stop, error) {
	a := c.actor
	var events uint64
	var atGate, lone, peerLone bool
	p.locked(func() {
		p.unfreeze()
		events, atGate, lone, peerLone = a.events, a.state == held, len(a.options) == 1, c.peer != nil && len(c.peer.options) == 1
	})
	if atGate && !lone && peerLone { // the peer waits, and is found
		p.advance(c.peer, 0)
		c.peer = nil
	}
	if atGate && !lone && c.peer == nil {
		p.advance(a, c.index+1)
	} else {
		p.advance(a, 0)
	}
	for waits := true; waits; p.settle() {
		p.locked(func() { waits = a.state == blocked && a.events == events })
		waits = waits && channel.Requeue(c.channel, c.sends, a.g)
	}
	if c.peer != nil {
		p.advance(c.peer, c.peerIndex+1)
	}
	stop := p.halt(protocol.Arrived)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if a.events == events && a.state == held {
		return stop, errors.New("that case is not ready")
	}
	return stop, nil
}
