package trace

import (
	"math"
	"slices"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/wire"
)

// The two halves of an unbuffered message are one step, but two goroutines write them, and recording may stop in between.

// A lastSend is a Direct send that is its goroutine's last event.
type lastSend struct {
	span int
	size uint32 // of the span without it, or 0 if it is the span's first record
}

// dropHalfMessages leaves out each Direct send whose receive came too late to be recorded.
func (f *File) dropHalfMessages() error {
	sends, earliest, err := f.lastSends()
	if err != nil {
		return err
	}
	for i, s := range f.spans {
		passed := i+1 < len(f.spans) && f.spans[i+1].goroutine == s.goroutine && f.spans[i+1].lamport < earliest
		if len(sends) == 0 || passed {
			continue
		}
		err := f.scanSpan(i, func(r *Record, _ uint32) {
			if r.Kind == Recv {
				delete(sends, r.Cause)
			}
		})
		if err != nil {
			return err
		}
	}
	for _, send := range sends {
		s := &f.spans[send.span]
		s.size, s.events = send.size, s.events-1
		for i := send.span + 1; i < len(f.spans) && f.spans[i].goroutine == s.goroutine; i++ {
			f.spans[i].size = 0 // it has only the send's notes
		}
	}
	f.spans = slices.DeleteFunc(f.spans, func(s span) bool { return s.size == 0 })
	return nil
}

// lastSends returns the sends after which their goroutines did nothing, and the earliest of their times.
func (f *File) lastSends() (map[Ref]lastSend, clock.Lamport, error) {
	sends, earliest := map[Ref]lastSend{}, clock.Lamport(math.MaxUint64)
	var finished uint64 // the goroutine whose last event has been found
	for i, s := range slices.Backward(f.spans) {
		if s.goroutine == finished {
			continue
		}
		var last Record
		var before uint32
		err := f.scanSpan(i, func(r *Record, size uint32) {
			if r.Kind != Vector {
				last, before, finished = *r, size, s.goroutine
			}
		})
		if err != nil {
			return nil, 0, err
		}
		if last.Kind == Send && last.Flags&Direct != 0 {
			sends[Ref{last.Object, last.Order}], earliest = lastSend{i, before}, min(earliest, last.Lamport)
		}
	}
	return sends, earliest, nil
}

// scanSpan gives visit each record of a span, with the size that the span has up to the end of the record before.
func (f *File) scanSpan(i int, visit func(r *Record, size uint32)) error {
	s := &f.spans[i]
	data, err := f.blocks.read(nil, s.offset, int(s.size))
	if err != nil {
		return err
	}
	d := decoder{Scanner: wire.Scanner{Data: data}}
	d.beginSpan()
	var r Record
	for size := uint32(0); len(d.Data) > 0; size = s.size - uint32(len(d.Data)) {
		d.record(&r)
		visit(&r, size)
	}
	return nil
}
