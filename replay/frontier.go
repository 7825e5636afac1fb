package replay

import (
	"container/heap"
	"slices"

	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A frontier is the earliest moment that some goroutine on a route has yet to come to.
//
// Between calls it has passed the moment of no waiter. It may move back, since a part that has been excused returns.
type frontier struct {
	parts   partHeap     // those that have moments left, except the excused
	waiters []*Goroutine // latest first
}

// reach notes that p has come to a moment.
func (f *frontier) reach(p *part, moment checkpoint.Moment) {
	if len(p.moments) > 0 && p.moments[0].Compare(moment) <= 0 {
		p.moments = p.moments[1:]
		f.update(p)
		f.release()
	}
}

// update gives p its place in the heap.
func (f *frontier) update(p *part) {
	switch in, belongs := p.slot >= 0, len(p.moments) > 0; {
	case in && belongs:
		heap.Fix(&f.parts, p.slot)
	case in:
		heap.Remove(&f.parts, p.slot)
	case belongs:
		heap.Push(&f.parts, p)
	}
}

func (f *frontier) hasPassed(moment checkpoint.Moment) bool {
	return len(f.parts) == 0 || f.parts[0].moments[0].Compare(moment) >= 0
}

// await makes g a waiter, unless the frontier has passed the moment that it needs.
func (f *frontier) await(g *Goroutine) {
	if !f.hasPassed(g.part.until) {
		i, _ := slices.BinarySearchFunc(f.waiters, g.part.until, func(w *Goroutine, m checkpoint.Moment) int { return m.Compare(w.part.until) })
		f.waiters, g.part.awaiting = slices.Insert(f.waiters, i, g), true
	}
}

func (f *frontier) earliestWait() checkpoint.Moment { return f.waiters[len(f.waiters)-1].part.until }

func (f *frontier) release() {
	for len(f.waiters) > 0 && f.hasPassed(f.earliestWait()) {
		g := f.waiters[len(f.waiters)-1]
		f.waiters, g.part.awaiting = f.waiters[:len(f.waiters)-1], false
		g.wake(nil)
	}
}

// excuse releases the earliest waiter. The parts that it waited for count again once they reach their next moments.
func (f *frontier) excuse() {
	for !f.hasPassed(f.earliestWait()) {
		heap.Pop(&f.parts)
	}
	f.release()
}

// A partHeap orders parts by their next moments.
type partHeap []*part

func (h partHeap) Len() int { return len(h) }

func (h partHeap) Less(i, j int) bool { return h[i].moments[0].Compare(h[j].moments[0]) < 0 }

func (h partHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].slot, h[j].slot = i, j
}

func (h *partHeap) Push(p any) { p.(*part).slot, *h = len(*h), append(*h, p.(*part)) }

func (h *partHeap) Pop() any {
	p := (*h)[len(*h)-1]
	p.slot, *h = -1, (*h)[:len(*h)-1]
	return p
}
