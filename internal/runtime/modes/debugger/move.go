package debugger

import (
	"errors"
	"fmt"
	"time"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/internal/runtime/quiesce"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file moves a program that is no replay.

// beginHalt is called with the mutex held.
func (d *debugger) beginHalt() {
	if d.mode != halted {
		d.mode, d.allowance = halting, maxPassed
	}
	d.stopClocks()
}

// halt brings the program to rest, wherever it is.
func (d *debugger) halt(reason protocol.Reason) (stop protocol.Stop) {
	d.locked(func() {
		d.beginHalt()
		for gs := range d.goroutines {
			gs.passes, gs.stepping = 0, false
		}
	})
	d.settle()
	d.locked(func() { d.mode, d.allowance = halted, 0 })
	d.freeze()
	d.locked(func() {
		stop = protocol.Stop{Reason: reason, Hits: d.hits, Events: d.events}
		if len(d.hits) > 0 && d.level != protocol.FreeRun {
			stop.Reason = protocol.AtBreakpoint
		}
		d.hits = nil
		stop.Idle, stop.Timer = d.idleness()
	})
	return stop
}

// idleness returns [protocol.Stop.Idle] and [protocol.Stop.Timer]. It is called with the mutex held.
func (d *debugger) idleness() (idle bool, timer time.Duration) {
	for gs := range d.goroutines {
		if state := gs.publicState(); state != protocol.Blocked && state != protocol.Outside {
			return false, 0
		}
	}
	if next := d.alarmToSkipTo(); next != nil {
		timer = max(d.left(next), 1)
	}
	return true, timer
}

// resume lets everything run. It is called with the mutex held.
func (d *debugger) resume() {
	d.mode = running
	d.unfreeze()
	d.startClocks()
	for gs := range d.goroutines {
		gs.passes = 0
		if gs.parked() {
			gs.release()
		}
	}
}

// runToHalt lets the program run until a breakpoint, a deadlock or a Halt.
func (s *server) runToHalt(watch bool) protocol.Stop {
	d := s.debugger
	d.locked(func() {
		d.watching, d.report = watch, func(hits []protocol.Hit) { s.send(&protocol.Reply{Stop: protocol.Stop{Hits: hits}}) }
		d.resume()
	})
	defer d.locked(func() { d.watching, d.report = false, nil })
	const interval, idleTicks = 50 * time.Millisecond, 4
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var progress uint64
	for idle := 0; !s.interrupted(); {
		select {
		case <-d.wake:
		case <-s.nudge:
		case <-ticker.C:
			idle++
		}
		d.mutex.Lock()
		mode := d.mode
		if d.progress != progress {
			progress, idle = d.progress, 0
		}
		d.mutex.Unlock()
		if mode != running {
			return d.halt(protocol.Arrived)
		}
		// It checks less and less often, since a server may be idle for long.
		if idle >= idleTicks && idle&(idle-1) == 0 && d.deadlocked() {
			stop := d.halt(protocol.Deadlocked)
			stop.Unfed = d.isUnfed()
			return stop
		}
	}
	return d.halt(protocol.Asked)
}

// step is the distributed trace step: each goroutine does the operation that it stands
// at and moves to its next interaction. Sends go first, so that their messages are there to be received.
func (d *debugger) step(skip time.Duration) protocol.Stop {
	var first, second []*goroutineState
	var began map[*goroutineState]time.Duration
	var events uint64
	waiting := true
	d.locked(func() {
		d.mode, d.allowance, events = stepping, maxPassed, d.shown
		d.unfreeze()
		if skip > 0 {
			d.skip(skip)
		}
		began = d.readClocks()
		for _, gs := range d.sorted() {
			if gs.state == held && gs.kind() == trace.Recv {
				second = append(second, gs)
			} else if gs.parked() {
				first = append(first, gs)
			}
			waiting = waiting && (!gs.parked() || d.isFolded(gs))
		}
	})
	if skip > 0 {
		time.Sleep(delivery)
	}
	d.settle()
	d.releaseInTurn(first)
	d.releaseInTurn(second)
	d.locked(func() { d.keepPace(began) })
	// If all of them wait, the step lasts until the next timer.
	for range 100 {
		skipped := false
		d.locked(func() { skipped = skip == 0 && waiting && d.shown == events && d.skipToAlarm() })
		if !skipped {
			break
		}
		time.Sleep(delivery)
		d.settle()
	}
	return d.halt(protocol.Arrived)
}

// releaseInTurn gives each of a few goroutines a head start over the next, so that a step can be repeated.
func (d *debugger) releaseInTurn(goroutines []*goroutineState) {
	const few = 64
	for _, gs := range goroutines {
		d.locked(func() {
			gs.clock.Start(now())
			gs.release()
		})
		if len(goroutines) <= few {
			d.awaitStill(gs, 100*time.Millisecond)
		}
	}
	if len(goroutines) > 0 {
		d.settle()
	}
}

// awaitStill waits until a goroutine stands in an operation again, or has ended.
func (d *debugger) awaitStill(gs *goroutineState, limit time.Duration) {
	still := false
	for poller := quiesce.NewPoller(nil); !still && poller.Waited() < limit; poller.Pause() {
		d.locked(func() { still = gs.still() || gs.state == ended })
	}
}

// advance lets one goroutine go to its next interaction, trying first the option that preferred counts from 1.
func (d *debugger) advance(gs *goroutineState, preferred int) {
	d.locked(func() {
		d.unfreeze()
		if preferred > 0 {
			gs.preferred, gs.insists = preferred, true
		}
		gs.stepping = true
		gs.clock.Start(now())
		d.checkAlarms()
		if gs.parked() {
			gs.release()
		}
		d.letLibrariesRun()
	})
	d.settle()
}

// stepOne moves one goroutine. If that begins a sleep, its clock is put forward to the end of it.
func (d *debugger) stepOne(gs *goroutineState) protocol.Stop {
	d.advance(gs, 0)
	sleeps := false
	d.locked(func() {
		for _, s := range d.alarms {
			if s.owner == gs && gs.state == blocked && gs.kind() == trace.Sleep && s.alarm.Site == gs.at {
				sleeps = true
				gs.clock.Advance(now(), s.when)
				d.checkAlarm(s)
			}
		}
	})
	if sleeps {
		d.settle()
	}
	return d.halt(protocol.Arrived)
}

// A choice is a case that is to win.
type choice struct {
	chooser, peer    *goroutineState // the peer is at the gate, and has the other half
	index, peerIndex int
	channel          *object.Object
	sends            bool
}

// planChoice is called with the mutex held. index counts from 0, and is negative if the user gave none.
func (d *debugger) planChoice(gs *goroutineState, index int) (c choice, err error) {
	cases := len(gs.offers)
	c = choice{chooser: gs, index: max(index, 0)}
	switch {
	case gs.state != held && gs.state != blocked || !gs.offering:
		return c, errors.New("it is not at a send, a receive or a select")
	case index < 0 && len(gs.options) > 1:
		return c, fmt.Errorf("it is at a select; say which of its %d cases", cases)
	case c.index >= cases:
		return c, fmt.Errorf("it has no case %d that sends or receives", c.index+1)
	case gs.options[c.index].Object == nil:
		return c, errors.New("that case's channel is nil")
	}
	option := gs.options[c.index]
	c.channel, c.sends = option.Object, option.Kind == trace.Send
	view, err := peek(option.Object, 0)
	if err != nil {
		return c, err
	}
	parked, _ := d.peer(option.Object, opposite(option.Kind), gs, blocked)
	ready := parked != nil || view.Closed || c.sends && view.Length < view.Capacity || !c.sends && view.Length > 0
	if !ready && option.Object.Class == trace.ClassChannel {
		c.peer, c.peerIndex = d.peer(option.Object, opposite(option.Kind), gs, held)
	}
	if !ready && c.peer == nil && len(gs.options) > 1 && (option.Object.Class != trace.ClassTimer || gs.state == blocked) {
		return c, errors.New("that case is not ready, and no goroutine stands at its other half")
	}
	return c, nil
}

// choose lets a case win. If it cannot be done yet, its goroutine gets the first place among those that wait.
func (d *debugger) choose(c choice) (protocol.Stop, error) {
	gs := c.chooser
	var events uint64
	var atGate, lone, peerLone bool
	d.locked(func() {
		d.unfreeze()
		events, atGate, lone, peerLone = gs.events, gs.state == held, len(gs.options) == 1, c.peer != nil && len(c.peer.options) == 1
	})
	if atGate && !lone && peerLone { // the peer goes first and blocks, so that the case is ready
		d.advance(c.peer, 0)
		c.peer = nil
	}
	if atGate && !lone && c.peer == nil {
		d.advance(gs, c.index+1)
	} else {
		d.advance(gs, 0)
	}
	for waits := true; waits; d.settle() {
		d.locked(func() { waits = gs.state == blocked && gs.events == events })
		waits = waits && channel.Requeue(c.channel, c.sends, gs.g)
	}
	if c.peer != nil {
		d.advance(c.peer, c.peerIndex+1)
	}
	stop := d.halt(protocol.Arrived)
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if gs.events == events && gs.state == held {
		return stop, errors.New("that case is not ready")
	}
	return stop, nil
}
