package cluster

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/remote"
)

// A halt needs no markers. Once every process stands still, their states are of one moment, so no read
// is without its write. What remains is to wait for the reads that were under way: each takes what has been
// written for it, and halts before the program sees that. All other bytes stay in their connections.

// arrival is how long a halt waits for bytes to reach a read that is under way.
const arrival = time.Second

// haltEach halts all processes, and adds what they report to stop.
func (g *Group) haltEach(stop protocol.Stop) protocol.Stop {
	g.halted = true
	return g.gather(stop, g.askAll(protocol.Request{Op: protocol.Halt}))
}

// gather adds the ends of a movement of all processes to stop.
func (g *Group) gather(stop protocol.Stop, answers []answer) protocol.Stop {
	for _, a := range answers {
		if a.err != nil {
			a.from.Abort(a.err)
		} else {
			a.from.stop = a.Stop
			add(&stop, a.Stop)
		}
	}
	stop.Events = g.events()
	return stop
}

func add(all *protocol.Stop, one protocol.Stop) {
	all.Hits = append(all.Hits, one.Hits...)
	if one.Reason == protocol.AtBreakpoint {
		all.Reason = protocol.AtBreakpoint
	}
}

// events returns how many all processes had had when they last halted.
func (g *Group) events() (sum uint64) {
	for _, m := range g.members {
		sum += m.stop.Events
	}
	return sum
}

// settle follows the halting of each process, and returns once none will be woken by another.
func (g *Group) settle(stop protocol.Stop) protocol.Stop {
	if len(g.members) == 1 {
		return stop
	}
	for began, pause := time.Now(), 100*time.Microsecond; ; pause *= 2 {
		flows, _, _ := g.Flows() // a process that cannot list its sockets is not waited for
		stop = g.haltEach(stop)
		if !slices.ContainsFunc(flows, Flow.isAwaited) {
			return stop
		} else if time.Since(began) > arrival {
			g.note("bytes are still on their way to a read, which may yet take them; 'connections' shows them")
			return stop
		}
		time.Sleep(pause)
	}
}

// step moves every goroutine of every process to its next interaction. If all of them
// wait, all clocks are put forward together, so that timers fire in their true order.
func (g *Group) step() (protocol.Reply, error) {
	if len(g.members) == 1 {
		return g.route(protocol.Request{Op: protocol.Step})
	}
	const maxSkips = 100
	stop, events := protocol.Stop{Reason: protocol.Arrived}, g.events()
	for range maxSkips {
		skip := g.nextTimer()
		answers := g.askAll(protocol.Request{Op: protocol.Step, Skip: skip})
		if _, err := g.join(answers); err != nil {
			return protocol.Reply{}, err
		}
		stop = g.settle(g.gather(stop, answers))
		if skip == protocol.NoSkip || stop.Events != events {
			break
		}
	}
	return protocol.Reply{Stop: stop}, nil
}

func (g *Group) nextTimer() time.Duration {
	next := protocol.NoSkip
	for _, m := range g.present() {
		if !m.stop.Idle {
			return protocol.NoSkip
		} else if left := m.stop.Timer; left > 0 && (next == protocol.NoSkip || left < next) {
			next = left
		}
	}
	return next
}

// runToHalt lets all run until one of them halts, the console asks for a halt, or they are in a deadlock.
func (g *Group) runToHalt(request protocol.Request) (reply protocol.Reply) {
	for {
		stop, suspected := g.run(request)
		reply.Stop = stop
		if stop.Reason == protocol.AtBreakpoint || stop.Reason != protocol.Deadlocked && !suspected {
			return reply
		}
		// What traces say while they are written is only a suspicion. Without them, the console says what it can.
		found, _ := g.deadlocks(context.Background())
		if stop.Reason == protocol.Deadlocked || g.areNew(found) {
			reply.Stop.Reason, reply.Text = protocol.Deadlocked, g.report(found)
			return reply
		} else if g.halts.Load() > 0 || len(stop.Hits) > 0 {
			return reply
		}
	}
}

// run is one movement of runToHalt's.
func (g *Group) run(request protocol.Request) (stop protocol.Stop, suspected bool) {
	endings := make(chan answer, len(g.members))
	running := len(g.each(func(m *member) (protocol.Reply, error) {
		wait := m.Begin(request)
		go func() {
			reply, err := m.qualify(wait())
			endings <- answer{reply, m, err}
		}()
		return protocol.Reply{}, nil
	}))
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	suspicion, stuck := g.watchForDeadlock(ctx), false
	for going := true; going && running > 0 && g.halts.Load() == 0; {
		select {
		case <-g.nudge:
		case <-suspicion:
			going, suspected = false, true
		case ending := <-endings:
			running--
			going, stuck = g.othersGoOn(ending, &stop), stuck || ending.Stop.Reason == protocol.Deadlocked
		}
	}
	if stuck && running == 0 && stop.Reason == protocol.Asked {
		stop.Reason = protocol.Deadlocked
	}
	cancel()
	stop = g.haltEach(stop)
	for range running {
		add(&stop, (<-endings).Stop)
	}
	return g.settle(stop), suspected
}

// othersGoOn adds the end of one process's movement to stop, and reports whether the others go on.
func (g *Group) othersGoOn(ending answer, stop *protocol.Stop) bool {
	m := ending.from
	add(stop, ending.Stop)
	switch {
	case ending.err != nil:
		if !errors.Is(ending.err, remote.ErrGone) {
			m.Abort(ending.err)
		}
		if len(g.present()) > 0 {
			g.note("lost %s; the others run on", m.absence())
		}
		return true
	case ending.Stop.Reason != protocol.Deadlocked:
		return false
	case m.stuckAt == ending.Stop.Events: // the user knows, and wants to see the others go on
		return true
	}
	m.stuckAt, stop.Reason = ending.Stop.Events, protocol.Deadlocked
	return false
}
