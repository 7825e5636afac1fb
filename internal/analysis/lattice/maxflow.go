package lattice

import "math"

// A network finds the heaviest closed set of blocks as a minimum cut (Picard).
// It carries the weight of each heavy block to the blocks of negative weight that it needs.
// What cannot be carried away is the weight of the heaviest closed set.
type network struct {
	first  []int32 // by block: where its arcs begin
	arcs   []arc
	excess []int64 // by block: weight yet to be carried away, or if negative, to be taken in
	level  []int32 // by block: its distance from one with excess, or unreached
	next   []int32 // by block: its first arc that may still be of use in this phase
}

type arc struct {
	to, twin int32
	room     int64
}

const unreached = -1

// heaviestClosure returns the least of the heaviest sets that hold all that their blocks need. The flow is Dinic's.
func heaviestClosure(blocks []block, budget *Budget) (chosen []bool, weight int64, err error) {
	w := newNetwork(blocks)
	for w.measure() {
		copy(w.next, w.first)
		for source := range blocks {
			if err := w.drain(int32(source), budget); err != nil {
				return nil, 0, err
			}
		}
	}
	chosen = make([]bool, len(blocks))
	for i, b := range blocks {
		chosen[i] = w.level[i] != unreached
		if chosen[i] {
			weight += b.weight
		}
	}
	return chosen, weight, nil
}

func newNetwork(blocks []block) *network {
	n := len(blocks)
	w := &network{first: make([]int32, n+1), excess: make([]int64, n), level: make([]int32, n), next: make([]int32, n)}
	for i, b := range blocks {
		w.excess[i] = b.weight
		w.first[i+1] += int32(len(b.needs))
		for _, earlier := range b.needs {
			w.first[earlier+1]++
		}
	}
	for i := range n {
		w.first[i+1] += w.first[i]
	}
	w.arcs = make([]arc, w.first[n])
	copy(w.next, w.first)
	for i, b := range blocks {
		for _, earlier := range b.needs {
			forth, back := w.next[i], w.next[earlier]
			w.arcs[forth], w.arcs[back] = arc{earlier, back, math.MaxInt64}, arc{int32(i), forth, 0}
			w.next[i]++
			w.next[earlier]++
		}
	}
	return w
}

// measure sets the levels, and reports whether any excess can still be taken in.
func (w *network) measure() (open bool) {
	var queue []int32
	for i, excess := range w.excess {
		w.level[i] = unreached
		if excess > 0 {
			w.level[i], queue = 0, append(queue, int32(i))
		}
	}
	for i := 0; i < len(queue); i++ {
		at := queue[i]
		open = open || w.excess[at] < 0
		for _, a := range w.arcs[w.first[at]:w.first[at+1]] {
			if a.room > 0 && w.level[a.to] == unreached {
				w.level[a.to], queue = w.level[at]+1, append(queue, a.to)
			}
		}
	}
	return open
}

// drain carries away what it can of a block's excess, along arcs that each lead one level on.
func (w *network) drain(source int32, budget *Budget) error {
	var path []int32
	for at := source; w.excess[source] > 0; {
		if err := budget.tick(); err != nil {
			return err
		}
		switch {
		case w.excess[at] < 0:
			amount := min(w.excess[source], -w.excess[at])
			for _, i := range path {
				amount = min(amount, w.arcs[i].room)
			}
			for _, i := range path {
				w.arcs[i].room -= amount
				w.arcs[w.arcs[i].twin].room += amount
			}
			w.excess[source] -= amount
			w.excess[at] += amount
			at, path = source, path[:0]
		case w.next[at] < w.first[at+1]:
			if a := w.arcs[w.next[at]]; a.room > 0 && w.level[a.to] == w.level[at]+1 {
				at, path = a.to, append(path, w.next[at])
			} else {
				w.next[at]++
			}
		case at == source:
			return nil
		default:
			last := w.arcs[path[len(path)-1]]
			at, path = w.arcs[last.twin].to, path[:len(path)-1]
			w.next[at]++
		}
	}
	return nil
}
