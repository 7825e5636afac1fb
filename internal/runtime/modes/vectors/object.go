package vectors

import (
	"unsafe"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// An objectState is what later events need of an object's earlier ones. The object's lock guards it.
type objectState struct {
	number uint64
	class  trace.Class

	// Of a channel:
	capacity, sent uint64
	room           container.Queue[stamp] // receives that made room which no send has taken yet
	miscounted     bool                   // uninstrumented code uses it too, so nobody knows whose room a send takes

	unlock   stamp
	releases *mergeStack // of the RUnlocks since the last Lock, or the Dones of a WaitGroup's round
	waited   bool        // a Wait has returned since the last Done

	socket socket

	causes
	outcomes
}

// objectStateOf returns nil for no object.
//
//go:norace
func objectStateOf(o *object.Object) *objectState {
	if o == nil {
		return nil
	}
	if o.Vectors == nil {
		o.Vectors = unsafe.Pointer(&objectState{number: o.Number, class: o.Class, capacity: uint64(o.Capacity)})
	}
	return (*objectState)(o.Vectors)
}

// edges returns what an event follows because of its place in the object's order.
//
//go:norace
func (p *objectState) edges(kind trace.Kind) (event stamp, releases clock.Vector) {
	switch kind {
	case trace.Send: // the kth receive makes the room for send k+capacity
		p.sent++
		if p.sent > p.capacity && p.room.Len() > 0 {
			event = p.room.Pop()
		}
	case trace.RLock:
		event = p.unlock
	case trace.Lock:
		event, releases, p.releases = p.unlock, p.releases.total(), nil
	case trace.Wait:
		releases, p.waited = p.releases.total(), true
	}
	return event, releases
}

// remember keeps an event that did not panic, if later ones can follow from it.
//
//go:norace
func (p *objectState) remember(event stamp, r *trace.Record) {
	switch r.Kind {
	case trace.Unlock:
		p.unlock = event
	case trace.RUnlock, trace.Done:
		if p.waited { // the first Done after a Wait begins a new round
			p.releases, p.waited = nil, false
		}
		p.releases = p.releases.add(event.vector)
	default:
		p.keep(event, r)
	}
}

//go:norace
func (p *objectState) makeRoom(receive stamp) {
	if p.capacity > 0 && !p.miscounted {
		p.room.Push(receive)
	}
}

//go:norace
func (p *objectState) loseCount() { p.miscounted, p.room = true, container.Queue[stamp]{} }

// A mergeStack merges many vectors by halves. Those that come close together share most of
// their memory, whereas the merger of all so far may share none with the next.
type mergeStack struct {
	vector clock.Vector
	merged uint64 // how many are in vector; more further below
	below  *mergeStack
}

//go:norace
func (p *mergeStack) add(vector clock.Vector) *mergeStack {
	merged := uint64(1)
	for ; p != nil && p.merged <= merged; p = p.below {
		vector, merged = p.vector.Merge(vector), merged+p.merged
	}
	return &mergeStack{vector, merged, p}
}

// total merges the whole stack, and keeps the result for the next call.
//
//go:norace
func (p *mergeStack) total() clock.Vector {
	if p == nil {
		return clock.Vector{}
	}
	for ; p.below != nil; p.below = p.below.below {
		p.vector, p.merged = p.below.vector.Merge(p.vector), p.merged+p.below.merged
	}
	return p.vector
}
