package trace

import (
	"encoding/binary"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/runtime/wire"
)

// A scanner reads the fields of a chunk. After a malformed one it is failed, and yields zeros.
type scanner struct {
	data   []byte
	failed bool
}

func (s *scanner) fail() { s.data, s.failed = nil, true }

// peek returns the next tag.
func (s *scanner) peek() byte {
	if len(s.data) == 0 {
		return wire.TagEnd
	}
	return s.data[0]
}

func (s *scanner) byte() byte {
	if len(s.data) == 0 {
		s.fail()
		return 0
	}
	b := s.data[0]
	s.data = s.data[1:]
	return b
}

func (s *scanner) unsigned() uint64 {
	if len(s.data) > 0 && s.data[0] < 0x80 {
		return uint64(s.byte())
	}
	value, n := binary.Uvarint(s.data)
	if n <= 0 {
		s.fail()
		return 0
	}
	s.data = s.data[n:]
	return value
}

func (s *scanner) signed() int64 {
	zigzag := s.unsigned()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

func (s *scanner) bytes() []byte { return s.skip(s.unsigned()) }

// skip passes over n bytes, and returns them.
func (s *scanner) skip(n uint64) []byte {
	if n > uint64(len(s.data)) {
		s.fail()
		return nil
	}
	field := s.data[:n:n]
	s.data = s.data[n:]
	return field
}

// A decoder reads the records of a span, whose fields are deltas from earlier ones.
type decoder struct {
	scanner
	goroutine, seq uint64
	lamport        clock.Lamport
	color, era     uint64
	time           int64
	object         uint64
	orders         [wire.OrderSlots]uint64
	waits          []byte // of the latest Block
}

// beginSpan reads a span's opening, which resets every delta.
func (d *decoder) beginSpan() {
	d.byte()
	goroutine, seq, lamport := d.unsigned(), d.unsigned(), d.unsigned()
	*d = decoder{scanner: d.scanner, goroutine: goroutine, seq: seq, lamport: clock.Lamport(lamport)}
}

func (d *decoder) record(r *Record) {
	*r = Record{Kind: Kind(d.byte()), Goroutine: d.goroutine, Seq: d.seq, Waits: r.Waits[:0]}
	mask := d.byte()
	r.Site = uint32(d.unsigned())
	d.lamport += clock.Lamport(d.unsigned())
	if mask&wire.HasOtherObject != 0 {
		d.object += uint64(d.signed())
	}
	if mask&wire.HasObject != 0 {
		order := &d.orders[d.object%wire.OrderSlots]
		*order += uint64(d.signed())
		r.Object, r.Order = d.object, *order
	}
	if mask&wire.HasCause != 0 {
		if distance := d.unsigned(); distance != 0 {
			r.Cause = Ref{r.Object, r.Order - distance}
		} else {
			r.Cause = Ref{d.unsigned(), d.unsigned()}
		}
	}
	if mask&wire.HasValue != 0 {
		r.Value = d.signed()
	}
	if mask&wire.HasFlags != 0 {
		r.Flags = Flags(d.byte())
	}
	if mask&wire.HasTime != 0 {
		d.time += d.signed()
		r.Time = d.time
	}
	if mask&wire.HasPayload != 0 {
		r.Payload = d.bytes()
	}
	if mask&wire.HasContext != 0 {
		d.color, d.era = d.unsigned(), d.unsigned()
	}
	r.Lamport, r.Color, r.Era = d.lamport, d.color, d.era
	switch {
	case r.Kind.IsEvent():
		d.seq++
	case r.Kind == Block:
		d.waits = r.Payload
		fallthrough
	case r.Kind == wire.TagBlockAgain:
		d.block(r)
	}
}

// block makes r a Block with the latest waits.
func (d *decoder) block(r *Record) {
	r.Kind, r.Payload = Block, nil
	list := scanner{data: d.waits}
	for len(list.data) > 0 {
		r.Waits = append(r.Waits, Want{Kind(list.byte()), uint32(list.unsigned()), list.unsigned()})
	}
	if list.failed {
		d.fail()
	}
}
