package channel

import (
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
)

// A claim bypasses the native channel, so under the race detector this file
// restates what Go would have told it. Each goroutine states its own side.

// restateRendezvous orders the caller and the parked goroutine after each other's pasts.
//
//go:norace
func restateRendezvous(peer *parking) {
	peer.after = race.Release()
	peer.past().Acquire()
}

// restateSend is for a send that is handed to a parked receiver.
//
//go:norace
func (c *Case) restateSend(receiver *parking) {
	// Go reports a send that races with a close as a race on the channel's third word. Only the detector reads it here.
	race.Read(unsafe.Add(c.channel, 2*unsafe.Sizeof(uintptr(0))))
	s := &c.record.State
	if s.capacity == 0 {
		restateRendezvous(receiver)
		return
	}
	receiver.after = race.Release()
	s.takeRoom().Acquire()
	s.giveRoom(receiver.past())
}

// room orders the k-th receive from a buffer before the completion of the
// (k+capacity)-th send, which is what makes a channel a semaphore.
type room struct {
	sends    int
	receives container.Queue[*race.Edge]
}

//go:norace
func (s *state) roomEdges() *room {
	if s.room == nil {
		s.room = new(room)
	}
	return s.room
}

//go:norace
func (s *state) giveRoom(receive *race.Edge) {
	receives := &s.roomEdges().receives
	if receives.Len() == s.capacity { // the senders are uninstrumented
		receives.Pop()
	}
	receives.Push(receive)
}

// takeRoom counts a send, and returns the receive that made room for it, if it needed one.
//
//go:norace
func (s *state) takeRoom() *race.Edge {
	r := s.roomEdges()
	r.sends++
	if r.sends <= s.capacity || r.receives.Len() == 0 {
		return nil
	}
	return r.receives.Pop()
}

// past returns the claimed goroutine's side of an edge. Entering a native select
// counts as a read of each channel that it sends on, which a later close must
// follow. That read came after the goroutine stated its past, so it states it again.
//
//go:norace
func (p *parking) past() *race.Edge {
	if p.sends {
		p.delegate(nil)
	}
	return p.before
}

// fetch has the claimed sender w put its value in the buffer on its own
// goroutine, so that Go orders it before any receiver, instrumented or not.
//
//go:norace
func (w *waiter) fetch() (sent bool) {
	w.parking.delegate(w)
	return w.parking.winner != nil
}

// delegate returns once the claimed goroutine has done the send of w, or restated its past if w is nil.
//
//go:norace
func (p *parking) delegate(w *waiter) {
	p.winner = w
	p.decide(delegated)
	for tries := 0; p.state.Load() == delegated; tries++ {
		race.Pause(max(tries, race.Spins)) // it is next in line for this very thread
	}
}

// runDelegated is the other half of delegate.
//
//go:norace
func (p *parking) runDelegated(cases []*Case) {
	if p.winner == nil {
		p.before = race.Release()
	} else if c := cases[p.winner.index]; trySend(c.element, c.channel, c.value) != completed {
		p.winner = nil
	} else {
		announce(c.party(p.g)) // an observer reads the message, which only this goroutine may
	}
	// Natively the peer goes on while this goroutine is still being woken. If this one spun until the peer, which has
	// yielded to it, came back, it would be ahead instead, and programs would take their rare schedules often.
	p.decision.Lock()
	p.awaitsDecision = true
	p.state.Store(waiting)
	p.decision.Lock()
	p.decision.Unlock() //nolint:staticcheck // the Lock was the wait
}
