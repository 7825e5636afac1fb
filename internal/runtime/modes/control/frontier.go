package control

import (
	"container/heap"
	"slices"

	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A frontier is the earliest moment that some goroutine on a route has yet to come to. The replayer's mutex guards it.
type frontier struct {
	travellers travellers
	waiters    []waiter // latest first
}

// A traveller is what a goroutine has yet to come to.
type traveller struct {
	arrivals []checkpoint.Moment
	slot     int // in the heap, or -1
}

type waiter struct {
	until checkpoint.Moment
	actor *actor
}

// come notes that t has come to a moment.
func (f *frontier) come(t *traveller, to checkpoint.Moment) {
	if len(t.arrivals) == 0 || t.arrivals[0].Compare(to) > 0 {
		return
	}
	t.arrivals = t.arrivals[1:]
	switch {
	case t.slot < 0:
		f.enter(t)
	case len(t.arrivals) == 0:
		heap.Remove(&f.travellers, t.slot)
	default:
		heap.Fix(&f.travellers, t.slot)
	}
	f.release()
}

func (f *frontier) enter(t *traveller) {
	t.slot = -1
	if len(t.arrivals) > 0 {
		heap.Push(&f.travellers, t)
	}
}

func (f *frontier) hasPassed(m checkpoint.Moment) bool {
	return len(f.travellers) == 0 || f.travellers[0].arrivals[0].Compare(m) >= 0
}

// await returns once all have come to all that is earlier than m.
func (f *frontier) await(a *actor, m checkpoint.Moment) {
	if f.hasPassed(m) {
		return
	}
	place, _ := slices.BinarySearchFunc(f.waiters, m, func(w waiter, m checkpoint.Moment) int { return m.Compare(w.until) })
	f.waiters = slices.Insert(f.waiters, place, waiter{m, a})
	for a.following = true; a.following; {
		a.sleep(false)
	}
}

func (f *frontier) release() {
	for last := len(f.waiters) - 1; last >= 0 && f.hasPassed(f.waiters[last].until); last-- {
		a := f.waiters[last].actor
		f.waiters, a.following = f.waiters[:last], false
		a.wake(nil)
	}
}

// excuse releases the earliest waiter. Those that it waited for count again from their next arrival on.
func (f *frontier) excuse() {
	for !f.hasPassed(f.waiters[len(f.waiters)-1].until) {
		heap.Pop(&f.travellers)
	}
	f.release()
}

// travellers is a heap, by their next arrivals.
type travellers []*traveller

func (h *travellers) Len() int { return len(*h) }

func (h *travellers) Less(i, j int) bool { return (*h)[i].arrivals[0].Compare((*h)[j].arrivals[0]) < 0 }

func (h *travellers) Swap(i, j int) {
	all := *h
	all[i], all[j] = all[j], all[i]
	all[i].slot, all[j].slot = i, j
}

func (h *travellers) Push(t any) {
	t.(*traveller).slot, *h = len(*h), append(*h, t.(*traveller))
}

func (h *travellers) Pop() any {
	t := (*h)[len(*h)-1]
	t.slot, *h = -1, (*h)[:len(*h)-1]
	return t
}
