package trace

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/ddgen/ddgen/internal/base/wire"
)

// This file reads a trace whose size is limited. Its chunks are out of order, and its oldest epochs may be gone.

// Whole reports whether the trace has every event: it is not damaged, and no epoch was dropped.
func (f *File) Whole() bool { return f.Damage == "" && f.Horizon == 0 }

// Kept returns a cursor over all that the trace holds of a goroutine. That is what
// [File.Cursor] gives, unless epochs were dropped. Then the records of epoch 0 come
// first, and Seq and Order jump after them.
func (f *File) Kept(goroutine uint64) *Cursor {
	opening, rest := spansOf(f.opening, goroutine), spansOf(f.spans, goroutine)
	if len(rest) > 0 && rest[0].onlyBlock && rest[0].epoch == 0 {
		rest = nil // it is the end of the opening
	}
	return &Cursor{file: f, position: position{spans: slices.Concat(opening, rest)}}
}

// KeptGoroutines returns, in increasing order, the goroutines for which [File.Kept] has records.
func (f *File) KeptGoroutines() []uint64 {
	numbers := slices.Collect(f.Goroutines())
	for _, s := range f.opening {
		numbers = append(numbers, s.goroutine)
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// A place is where a chunk lies.
type place struct {
	start, end int64
	serial     uint64
}

// chunksInOrder returns the chunks in the order in which they were begun.
func (f *File) chunksInOrder(bounds []int64) ([]place, error) {
	places := make([]place, len(bounds)-1)
	var label []byte
	for i := range places {
		p := &places[i]
		p.start, p.end = bounds[i], bounds[i+1]
		if f.Horizon == 0 || min(p.end, f.Size)-p.start < wire.LabelEnd {
			continue
		}
		var err error
		label, err = f.blocks.read(label, p.start, wire.LabelEnd)
		if err != nil {
			return nil, err
		}
		if label[wire.ChunkHeader] == wire.TagLabel {
			p.serial = binary.LittleEndian.Uint64(label[wire.AtSerial:])
		}
	}
	if f.Horizon != 0 {
		slices.SortStableFunc(places, func(a, b place) int { return cmp.Compare(a.serial, b.serial) })
	}
	return places, nil
}

// dropBeforeHorizon sets the spans of epoch 0 aside, and forgets what happens to be left of the dropped epochs.
// A goroutine that has waited since before the horizon keeps the Block that says for what.
func (f *File) dropBeforeHorizon() {
	var kept []span
	for i, s := range f.spans {
		last := i+1 == len(f.spans) || f.spans[i+1].goroutine != s.goroutine
		if s.epoch == 0 {
			f.opening = append(f.opening, s)
		}
		s.onlyBlock = s.waiting && last && s.epoch < f.Horizon
		if s.onlyBlock || s.epoch >= f.Horizon {
			kept = append(kept, s)
		}
	}
	f.spans, f.opening = kept, f.link(f.opening, false)
}
