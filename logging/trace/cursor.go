package trace

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
)

// A Cursor reads the records of one goroutine in order.
type Cursor struct {
	file *File
	position
	record Record
	err    error
}

// A position is where the next record of a goroutine begins. A merge keeps one for each that is alive, so it is small.
type position struct {
	spans   []span // not yet begun
	buffer  []byte
	decoder decoder
	epoch   uint64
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
	return &Cursor{file: f, position: position{spans: spansOf(f.spans, goroutine)}}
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
	if c.err == nil && len(c.decoder.Data) == 0 {
		c.err = c.nextSpan(c.file)
	}
	if c.err != nil || len(c.decoder.Data) == 0 {
		return nil
	}
	var ok bool
	ok, c.err = c.read(c.file, &c.record)
	if !ok {
		return nil
	}
	return &c.record
}

// nextSpan moves to the first record of the next span, if there is one.
func (p *position) nextSpan(f *File) (err error) {
	if len(p.spans) == 0 {
		return nil
	}
	next := &p.spans[0]
	p.buffer, err = f.blocks.read(p.buffer, next.offset, int(next.size))
	if err != nil {
		return err
	}
	p.spans, p.decoder.Data, p.epoch = p.spans[1:], p.buffer, next.epoch
	p.decoder.beginSpan()
	if p.decoder.goroutine != next.goroutine || p.decoder.seq != next.seq || len(p.decoder.Data) == 0 {
		return f.changed() // the program has dropped its epoch
	}
	if next.onlyBlock {
		var skipped Record
		for ahead := p.decoder; len(ahead.Data) > 0; ahead.record(&skipped) {
			p.decoder = ahead
		}
	}
	return nil
}

// read decodes the record at p, and reports whether it may be used.
func (p *position) read(f *File, r *Record) (bool, error) {
	p.decoder.record(r)
	if p.decoder.Failed {
		return false, f.changed()
	}
	r.Epoch = p.epoch
	if int64(r.Site) >= int64(len(f.sites)) { // written after the sites were read
		p.spans, p.decoder.Data = nil, nil
		return false, nil
	}
	if f.Redactor != nil {
		f.Redactor.Record(r)
	}
	return true, nil
}

func (f *File) changed() error { return fmt.Errorf("%s changed while it was read", f.Path) }

// SkipTo passes over records without decoding them, as far as it can without
// losing one whose Seq is seq or more. Next may still return some with a lower Seq.
func (c *Cursor) SkipTo(seq uint64) {
	// The notes of a Seq come before its event, perhaps at the end of the span that has the event before.
	skipped, _ := slices.BinarySearchFunc(c.spans, seq, func(s span, seq uint64) int { return cmp.Compare(s.seq, seq) })
	if skipped > 0 {
		c.spans, c.decoder.Data = c.spans[skipped-1:], nil
	}
}

// Err returns the error that stopped the cursor, if one did.
func (c *Cursor) Err() error { return c.err }
