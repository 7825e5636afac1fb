package trace

import (
	"encoding/binary"
	"math/bits"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/wire"
)

// A decoder reads the records of a span, whose fields are deltas from earlier ones.
type decoder struct {
	wire.Scanner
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
	d.Byte()
	goroutine, seq, lamport := d.Number(), d.Number(), d.Number()
	*d = decoder{Scanner: d.Scanner, goroutine: goroutine, seq: seq, lamport: clock.Lamport(lamport)}
}

// fields reads the fields of one record by an index, which costs far less than a scanner's slicing.
// After a malformed one, the index is beyond the data.
type fields []byte

func (f fields) unsigned(at int) (value uint64, next int) {
	if at < len(f) && f[at] < 0x80 {
		return uint64(f[at]), at + 1
	}
	return f.long(at)
}

func (f fields) long(at int) (value uint64, next int) {
	if at < len(f) {
		if value, n := binary.Uvarint(f[at:]); n > 0 {
			return value, at + n
		}
	}
	return 0, len(f) + 1
}

func signed(zigzag uint64) int64 { return int64(zigzag>>1) ^ -int64(zigzag&1) }

// recordOpening is the bytes of a record's kind and mask.
const recordOpening = 2

// nextLamport returns the time of the next record, without reading that.
func (d *decoder) nextLamport() clock.Lamport {
	_, at := fields(d.Data).unsigned(recordOpening)
	delta, _ := fields(d.Data).unsigned(at)
	return d.lamport + clock.Lamport(delta)
}

func (d *decoder) record(r *Record) {
	data := fields(d.Data)
	if len(data) < recordOpening {
		d.Fail()
		return
	}
	r.Kind, r.Goroutine, r.Seq, r.Waits = Kind(data[0]), d.goroutine, d.seq, r.Waits[:0]
	r.Flags, r.Time, r.Object, r.Order, r.Cause, r.Value, r.Payload = 0, 0, 0, 0, Ref{}, 0, nil
	mask := data[1]
	field, at := data.unsigned(recordOpening)
	r.Site = uint32(field)
	field, at = data.unsigned(at)
	d.lamport += clock.Lamport(field)
	if mask&wire.HasOtherObject != 0 {
		field, at = data.unsigned(at)
		d.object += uint64(signed(field))
	}
	if mask&wire.HasObject != 0 {
		field, at = data.unsigned(at)
		order := &d.orders[d.object%wire.OrderSlots]
		*order += uint64(signed(field))
		r.Object, r.Order = d.object, *order
	}
	if mask&wire.HasCause != 0 {
		field, at = data.unsigned(at)
		if field != 0 {
			r.Cause = Ref{r.Object, r.Order - field}
		} else {
			r.Cause.Object, at = data.unsigned(at)
			r.Cause.Order, at = data.unsigned(at)
		}
	}
	if mask&wire.HasValue != 0 {
		field, at = data.unsigned(at)
		r.Value = signed(field)
	}
	if mask&wire.HasFlags != 0 {
		at++
		if at <= len(data) {
			r.Flags = Flags(data[at-1])
		}
	}
	if mask&wire.HasTime != 0 {
		field, at = data.unsigned(at)
		d.time += signed(field)
		r.Time = d.time
	}
	if at > len(data) {
		d.Fail()
		return
	}
	d.Data = d.Data[at:]
	if mask&wire.HasPayload != 0 {
		r.Payload = d.Bytes()
	}
	if mask&wire.HasContext != 0 {
		d.color, d.era = d.Number(), d.Number()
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

// skip passes over the records up to the next other entry, and returns the highest site that they name.
// It is quicker than decoding them, since it keeps only the count of events up to date.
func (d *decoder) skip() (lastSite uint32) {
	data, at := fields(d.Data), 0
	for at+recordOpening <= len(data) && isRecord(data[at]) {
		kind, mask := Kind(data[at]), data[at+1]
		site, next := data.unsigned(at + recordOpening)
		lastSite, at = max(lastSite, uint32(site)), data.past(next, 1+bits.OnesCount8(mask&(wire.HasOtherObject|wire.HasObject)))
		if mask&wire.HasCause != 0 && at < len(data) && data[at] == 0 {
			at = data.past(at, 2)
		}
		at = data.past(at, bits.OnesCount8(mask&(wire.HasCause|wire.HasValue))) + bits.OnesCount8(mask&wire.HasFlags)
		at = data.past(at, bits.OnesCount8(mask&wire.HasTime))
		if mask&wire.HasPayload != 0 {
			size, next := data.unsigned(at)
			at = next + int(min(size, uint64(len(data))))
		}
		at = data.past(at, 2*bits.OnesCount8(mask&wire.HasContext))
		if kind.IsEvent() {
			d.seq++
		}
	}
	if at > len(data) || at == 0 {
		d.Fail()
	} else {
		d.Data = d.Data[at:]
	}
	return lastSite
}

func isRecord(tag byte) bool {
	return tag != wire.TagEnd && tag < wire.TagFact || tag == wire.TagBlockAgain
}

// past returns where a count of unsigneds ends.
func (f fields) past(at, count int) int {
	for ; count > 0; at++ {
		if at >= len(f) {
			return len(f) + 1
		}
		count -= 1 - int(f[at]>>7)
	}
	return at
}

// block makes r a Block with the latest waits.
func (d *decoder) block(r *Record) {
	r.Kind, r.Payload = Block, nil
	list := wire.Scanner{Data: d.waits}
	for len(list.Data) > 0 {
		r.Waits = append(r.Waits, Want{Kind(list.Byte()), uint32(list.Number()), list.Number()})
	}
	if list.Failed {
		d.Fail()
	}
}
