package channel

import (
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/recorder"
	"github.com/ddgen/ddgen/logging/trace"
)

// A wait has three steps, which the operation calls in turn: prepare, park and
// finish. Each frame that is live across the parking costs a mispredicted return.

// prepare queues the count cases that have a record, and releases the locks.
// It returns nil if the cases must be tried again instead.
//
//go:norace
func (op *operation) prepare(at uint32, count int, locks []*record) *parking {
	p, _ := op.g.Parking.(*parking)
	if p == nil { // a new goroutine's first allocation may have to help the collector, which no lock should wait for
		unlock(locks)
		op.g.Parking = newParking(op.g, op.cases)
		return nil
	}
	p.noteBlock(at, op.cases)
	p.enqueue(op.cases, count)
	unlock(locks)
	if race.Enabled {
		p.before = race.Release()
	}
	return p
}

//go:norace
func (p *parking) enqueue(cases []*Case, count int) {
	if cap(p.waiters) < count {
		p.waiters = make([]waiter, count)
	}
	p.waiters, p.sends = p.waiters[:count], false
	i := 0
	for _, c := range cases {
		if c.record == nil {
			continue
		}
		p.waiters[i].join(p, c)
		p.sends = p.sends || c.send
		i++
	}
	p.begin()
}

// join makes w the waiter for c, and queues it.
//
//go:norace
func (w *waiter) join(p *parking, c *Case) {
	s := &c.record.State
	w.parking, w.record, w.site, w.index, w.cell = p, c.record, c.site, c.index, p.takeCell(c.element)
	if !c.send {
		w.setArmed(!s.confined)
		s.receivers.add(w)
		return
	}
	c.element.move(w.cell.value, c.value)
	w.setArmed(!s.confined && s.armsNewSender(w))
	s.senders.add(w)
}

// begin lets peers claim the waiters.
//
//go:norace
func (p *parking) begin() {
	p.armsNext, p.closed, p.after = false, false, nil
	p.state.Publish(waiting)
}

// finish takes the result of park, and returns the index of the case that was done, or None if they must be tried again.
//
//go:norace
func (p *parking) finish(op *operation, index int) int {
	if index != None {
		p.completedNatively(op, op.cases[index])
	} else if w := p.winner; w != nil {
		index = int(w.index)
		if c := op.cases[index]; !c.send {
			c.element.move(c.value, w.cell.value)
			c.open = !p.closed
		}
		p.after.Acquire()
	}
	p.leave()
	return index
}

//go:norace
func (p *parking) noteBlock(at uint32, cases []*Case) {
	payload, n := p.g.Scratch(len(cases)*recorder.MaxWant), 0
	for _, c := range cases {
		if c.record != nil {
			n = recorder.PutWant(payload, n, trace.Want{Kind: c.kind(), Site: c.site, Object: c.record.Number})
		} else if c.channel == nil {
			n = recorder.PutWant(payload, n, trace.Want{Kind: c.kind(), Site: c.site})
		}
	}
	p.g.Block(at, payload[:n], 0)
}

// park stays in the native select until it takes a case, whose index it returns,
// or until a peer has served the goroutine. If seized is set, it has just left that select.
//
//go:norace
func (p *parking) park(op *operation, seized bool) (index int) {
	returned := false
	defer p.leaveIfPanicking(op, &returned)
	index = None
	for again := !seized || p.handleWakeup(op); again; {
		native := len(p.waiters) == 0 || gate.Controlled() // a controller tells waits apart by their stacks
		for i := range p.waiters {
			armed := p.waiters[i].armed()
			op.cases[p.waiters[i].index].unarmed, native = !armed, native || armed
		}
		p.listens = false
		if !native {
			p.parkUnarmed()
		} else if op.park != nil {
			index = op.park(p.debugger)
		} else if len(p.waiters) == 0 {
			index = op.cases[0].element.park(op.cases[0], p.debugger)
		} else {
			c := op.cases[p.waiters[0].index]
			index = c.element.park(c, p.debugger)
		}
		again = index == None && p.handleWakeup(op)
	}
	returned = true
	return index
}

// parkUnarmed is the native select of a goroutine that has no armed case.
//
//go:norace
func (p *parking) parkUnarmed() {
	p.listens = !p.sends
	if p.listens {
		<-p.debugger
	} else {
		p.debugger <- struct{}{}
	}
}

// handleWakeup does what was wanted by whoever took the debugger alternative, and reports whether to park again.
//
//go:norace
func (p *parking) handleWakeup(op *operation) bool {
	for tries := 0; ; tries++ {
		switch p.state.Load() {
		case served:
			return false
		case requested:
			request := p.request
			p.request = nil
			request()
			p.state.Publish(waiting)
			return true
		case repark:
			if p.state.CompareAndSwap(repark, waiting) { // unless it was intercepted
				return true
			}
		case delegated:
			p.runDelegated(op.cases)
		default:
			race.Pause(tries)
		}
	}
}

// completedNatively logs a case that a close or uninstrumented code completed.
//
//go:norace
func (p *parking) completedNatively(op *operation, c *Case) {
	p.winner = nil
	p.state.Publish(idle)
	c.record.Lock()
	if s := &c.record.State; c.send {
		s.shared = s.shared || s.capacity > 0
		c.sentNatively(c.party(p.g))
	} else {
		if op.park != nil {
			c.open = *c.ok
		}
		c.receivedNatively(p.g, false)
	}
	c.record.Unlock()
}

// leaveIfPanicking tidies up after the native select has found a send's channel closed.
//
//go:norace
func (p *parking) leaveIfPanicking(op *operation, returned *bool) {
	if *returned {
		return
	}
	p.winner = nil
	p.state.Publish(idle)
	// Go does not say which case it was. If no recorded close explains it, blame the first send.
	var blamed *Case
	for _, c := range op.cases {
		if c.send && c.record != nil {
			c.record.Lock()
			if blamed == nil || c.record.State.closedAt != 0 {
				blamed = c
			}
			c.record.Unlock()
		}
	}
	if blamed != nil {
		blamed.record.Lock()
		blamed.logSendOnClosed(p.g)
		blamed.record.Unlock()
	}
	p.leave()
}

// leave takes the waiters out of their queues, and arms any sender that is then first in its own.
//
//go:norace
func (p *parking) leave() {
	for i := range p.waiters {
		w := &p.waiters[i]
		if w != p.winner || p.armsNext {
			w.record.Lock()
			w.unlink()
			if first := w.record.State.senders.first; first != nil && !w.record.State.confined {
				first.arm()
			}
			w.record.Unlock()
		}
		p.retire(w)
	}
}

// retire frees what w, which is in no queue, held.
//
//go:norace
func (p *parking) retire(w *waiter) {
	c := w.cell
	c.element.clear(c.value)
	c.next, p.cells, w.record, w.cell = p.cells, c, nil, nil
}
