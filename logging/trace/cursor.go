package trace

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/ddgen/ddgen/clock"
)

// A Cursor reads the records of one goroutine in order.
type Cursor struct {
	file    *File
	spans   []span // not yet begun
	buffer  []byte
	decoder decoder
	record  Record
	epoch   uint64
	err     error
}

// Goroutines yields the number of each goroutine that has records, in increasing order.
func (f *File) Goroutines() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for i, s := range f.spans {
			if (i == 0 || s.goroutine != f.spans[i-1].goroutine) && !yield(s.goroutine) {
				return
			}
		}
	}
}

// Cursor returns a cursor before the first record of a goroutine.
func (f *File) Cursor(goroutine uint64) *Cursor {
	return &Cursor{file: f, spans: spansOf(f.spans, goroutine)}
}

func spansOf(spans []span, goroutine uint64) []span {
	first, _ := slices.BinarySearchFunc(spans, goroutine, func(s span, g uint64) int { return cmp.Compare(s.goroutine, g) })
	end := first
	for end < len(spans) && spans[end].goroutine == goroutine {
		end++
	}
	return spans[first:end]
}

// Next returns the next record, which is valid until Next is called again.
// At the end, or after an error, it returns nil.
func (c *Cursor) Next() *Record {
	onlyBlock := false
	if len(c.decoder.data) == 0 {
		if len(c.spans) == 0 || c.err != nil {
			return nil
		}
		next := &c.spans[0]
		if c.buffer, c.err = c.file.blocks.read(c.buffer, next.offset, int(next.size)); c.err != nil {
			return nil
		}
		c.spans, c.decoder.data, c.epoch, onlyBlock = c.spans[1:], c.buffer, next.epoch, next.onlyBlock
		if c.decoder.beginSpan(); c.decoder.goroutine != next.goroutine || c.decoder.seq != next.seq {
			c.decoder.fail() // the program has dropped its epoch
		}
	}
	for c.decoder.record(&c.record); onlyBlock && len(c.decoder.data) > 0; {
		c.decoder.record(&c.record)
	}
	if c.record.Epoch = c.epoch; c.decoder.failed {
		c.err = fmt.Errorf("%s changed while it was read", c.file.Path)
		return nil
	}
	if int64(c.record.Site) >= int64(len(c.file.sites)) { // written after the sites were read
		c.spans, c.decoder.data = nil, nil
		return nil
	}
	return &c.record
}

// SkipTo passes over records without decoding them, as far as it can without
// losing one whose Seq is seq or more. Next may still return some with a lower Seq.
func (c *Cursor) SkipTo(seq uint64) {
	// The notes of a Seq come before its event, perhaps at the end of the span that has the event before.
	skipped, _ := slices.BinarySearchFunc(c.spans, seq, func(s span, seq uint64) int { return cmp.Compare(s.seq, seq) })
	if skipped > 0 {
		c.spans, c.decoder.data = c.spans[skipped-1:], nil
	}
}

// Err returns the error that stopped the cursor, if one did.
func (c *Cursor) Err() error { return c.err }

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
		var spare []*Cursor // of goroutines that have ended
		for len(unborn) > 0 || len(alive) > 0 {
			if len(unborn) > 0 && (len(alive) == 0 || unborn[0].before(alive[0])) {
				born := unborn[0]
				if len(spare) == 0 {
					spare = append(spare, new(Cursor))
				}
				unborn, born.cursor, spare = unborn[1:], spare[len(spare)-1], spare[:len(spare)-1]
				*born.cursor = Cursor{file: f, spans: spansOf(f.spans, born.goroutine), buffer: born.cursor.buffer}
				alive.push(born) // it is the least, and is advanced to its first record below
			} else if !yield(&alive[0].cursor.record, nil) {
				return
			}
			cursor := alive[0].cursor
			if r := cursor.Next(); r != nil {
				alive[0].lamport = r.Lamport
			} else if cursor.err != nil {
				yield(nil, cursor.err)
				return
			} else {
				last := len(alive) - 1
				alive[0], alive[last] = alive[last], head{}
				if alive = alive[:last]; len(spare) < maxSpare {
					spare = append(spare, cursor)
				}
			}
			alive.sink()
		}
	}
}

// maxSpare bounds the cursors that a merge keeps for goroutines yet to start.
const maxSpare = 1024

// A head is a goroutine's next record in a merge.
type head struct {
	lamport   clock.Lamport
	goroutine uint64
	cursor    *Cursor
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
