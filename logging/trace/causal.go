package trace

import (
	"cmp"
	"iter"
	"slices"

	"github.com/ddgen/ddgen/clock"
)

// Causal yields every record in order of Lamport time, and so each cause
// before its effects and each object's events by their Order. A record is valid
// until the next is yielded. Memory follows the goroutines alive at one time.
//
// In a trace that is damaged or still being written, a cause may be missing.
func (f *File) Causal() iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		count := 0
		for range f.Goroutines() {
			count++
		}
		unborn := make([]head, 0, count)
		for i, s := range f.spans {
			if i == 0 || s.goroutine != f.spans[i-1].goroutine {
				unborn = append(unborn, head{lamport: s.lamport, goroutine: s.goroutine})
			}
		}
		slices.SortFunc(unborn, func(a, b head) int {
			return cmp.Or(cmp.Compare(a.lamport, b.lamport), cmp.Compare(a.goroutine, b.goroutine))
		})
		var alive heads
		var spare []*position // of goroutines that have ended
		var record Record
		for len(unborn) > 0 || len(alive) > 0 {
			if len(unborn) > 0 && (len(alive) == 0 || unborn[0].before(alive[0])) {
				born := unborn[0]
				if len(spare) == 0 {
					spare = append(spare, new(position))
				}
				unborn, born.position, spare = unborn[1:], spare[len(spare)-1], spare[:len(spare)-1]
				*born.position = position{spans: spansOf(f.spans, born.goroutine), buffer: born.position.buffer}
				if len(alive) == cap(alive) { // append's small steps would leave four times as much garbage
					alive = slices.Grow(alive, len(alive))
				}
				alive.push(born) // it is the least, and is moved to its first record below
			} else if ok, err := alive[0].position.read(f, &record); err != nil {
				yield(nil, err)
				return
			} else if ok && !yield(&record, nil) {
				return
			}
			p := alive[0].position
			if len(p.decoder.Data) == 0 {
				if err := p.nextSpan(f); err != nil {
					yield(nil, err)
					return
				}
			}
			if len(p.decoder.Data) > 0 {
				alive[0].lamport = p.decoder.nextLamport()
			} else {
				last := len(alive) - 1
				alive[0], alive[last] = alive[last], head{}
				alive = alive[:last]
				if len(spare) < maxSpare {
					spare = append(spare, p)
				}
			}
			alive.sink()
		}
	}
}

// maxSpare bounds the positions that a merge keeps for goroutines yet to start.
const maxSpare = 1024

// A head is a goroutine's next record in a merge.
type head struct {
	lamport   clock.Lamport
	goroutine uint64
	position  *position
}

func (a head) before(b head) bool {
	return a.lamport < b.lamport || a.lamport == b.lamport && a.goroutine < b.goroutine
}

// heads is a binary heap. container/heap would allocate for each push and call through an interface.
type heads []head

func (h *heads) push(new head) {
	*h = append(*h, new)
	heap := *h
	for i := len(heap) - 1; i > 0 && heap[i].before(heap[(i-1)/2]); i = (i - 1) / 2 {
		heap[i], heap[(i-1)/2] = heap[(i-1)/2], heap[i]
	}
}

// sink moves the root down to its place.
func (h heads) sink() {
	for i := 0; 2*i+1 < len(h); {
		child := 2*i + 1
		if child+1 < len(h) && h[child+1].before(h[child]) {
			child++
		}
		if !h[child].before(h[i]) {
			return
		}
		h[i], h[child], i = h[child], h[i], child
	}
}
