package recorder

import (
	"encoding/binary"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/logging/trace"
)

const (
	// Chunks start small, because a program may have a million goroutines.
	minChunk = 128
	maxChunk = 8 << 10

	maxSpanOpening = 2 + 4*10  // with its epoch
	maxFields      = 4 + 12*10 // of a record, without its payload
)

// A Stream appends records to chunks of its own. One writer at a time may use
// it, for one goroutine after another. The zero Stream is ready.
type Stream struct {
	used    int
	span    span
	chunk   []byte
	segment *segment
	epoch   uint64 // of the chunk's latest span
	lasting bool   // the chunk has records of epoch 0, which is never dropped
}

// A span is what the records since the last span opening have established. The next one gives differences from it.
type span struct {
	lamport clock.Lamport
	time    int64
	orders  [wire.OrderSlots]uint64
	object  uint64
	want    trace.Want // of the latest Block, if [Stream.WriteWait] wrote it

	goroutine  uint64
	color, era uint64
	waits      [31]byte // of the latest Block otherwise, if they fit
	waitsSize  uint8
}

// Write appends r to the file. A Block's waits must be in its payload; see [PutWant].
//
//go:norace
func (s *Stream) Write(f *File, r *trace.Record) {
	if free := s.chunk[s.used:]; r.Goroutine == s.span.goroutine && r.Epoch == s.epoch && len(free) >= maxFields+len(r.Payload) {
		if n := s.span.encodeShort(free, r); n != 0 {
			s.used += n
		} else {
			n, tag := s.span.encode(free, r)
			publishTag(&free[0], tag)
			s.used += n
		}
		return
	}
	s.writeSlowly(f, r)
}

// writeSlowly opens a span or a chunk if r needs one.
//
//go:norace
func (s *Stream) writeSlowly(f *File, r *trace.Record) {
	if f == nil {
		return
	}
	if state := f.state.Load(); state != recording {
		if state == stopping || s.chunk != nil {
			f.allocate(s, 0, 0) // waits until it has stopped, and seals the chunk
		}
		return
	}
	var small [maxSpanOpening + maxFields + 64]byte
	buffer := small[:]
	if size := maxSpanOpening + maxFields + len(r.Payload); size > len(small) {
		buffer = make([]byte, size)
	}
	for {
		n := 0
		if r.Epoch != s.epoch {
			buffer[0] = wire.TagEpoch
			n = PutUvarint(buffer, 1, r.Epoch)
		}
		if r.Goroutine != s.span.goroutine || n != 0 {
			n += s.span.open(buffer[n:], r)
		}
		size, tag := s.span.encode(buffer[n:], r)
		buffer[n] = tag
		n += size
		if s.put(buffer[:n]) {
			s.epoch, s.lasting = r.Epoch, s.lasting || r.Epoch == 0
			return
		}
		if !s.nextChunk(f, maxSpanOpening+maxFields/2+n) {
			return
		}
	}
}

// put appends data if the chunk has room. The tag goes last, so that what a
// dying process leaves half written is not there at all.
//
//go:norace
func (s *Stream) put(data []byte) bool {
	free := s.chunk[s.used:]
	if len(data) > len(free) {
		return false
	}
	race.Copy(free[1:], data[1:])
	publishTag(&free[0], data[0])
	s.used += len(data)
	return true
}

// nextChunk seals the chunk and takes another with room for need bytes.
//
//go:norace
func (s *Stream) nextChunk(f *File, need int) bool {
	f.allocate(s, min(max(2*len(s.chunk), minChunk), maxChunk), need)
	return s.chunk != nil
}

// seal finishes the chunk, if there is one, and leaves s without.
//
//go:norace
func (s *Stream) seal() {
	if s.chunk != nil {
		if s.chunk[wire.ChunkHeader] == wire.TagLabel && !s.lasting {
			binary.LittleEndian.PutUint64(s.chunk[wire.AtLastEpoch:], s.epoch)
		}
		publishUint32(s.chunk[4:], wire.Checksum(s.chunk[wire.ChunkHeader:]))
	}
	*s = Stream{}
}

//go:norace
func (s *span) open(buffer []byte, r *trace.Record) int {
	*s = span{goroutine: r.Goroutine, lamport: r.Lamport}
	buffer[0] = wire.TagSpan
	return PutUvarint(buffer, PutUvarint(buffer, PutUvarint(buffer, 1, r.Goroutine), r.Seq), uint64(r.Lamport))
}

// encodeShort is a quicker encode for one more record on the same object, with a byte for each
// field and perhaps a cause. It stores the tag too. For any other record it returns 0.
//
//go:norace
func (s *span) encodeShort(buffer []byte, r *trace.Record) int {
	order := &s.orders[r.Object%wire.OrderSlots]
	tick, advance, distance := uint64(r.Lamport-s.lamport), r.Order-*order, r.Order-r.Cause.Order
	if uint64(r.Time)|uint64(r.Value)|uint64(r.Flags)|uint64(len(r.Payload))|(r.Object^s.object)|(r.Color^s.color)|(r.Era^s.era) != 0 ||
		uint64(r.Site)|tick >= 0x80 || advance >= 0x40 || r.Object == 0 || r.Kind == trace.Block {
		return 0
	}
	mask, n := byte(wire.HasObject), 5
	if r.Cause.Order != 0 {
		if r.Cause.Object != r.Object || r.Cause.Order >= r.Order {
			return 0
		}
		mask, n = mask|wire.HasCause, PutUvarint(buffer, n, distance)
	}
	s.lamport, *order = r.Lamport, r.Order
	buffer[4], buffer[3], buffer[2], buffer[1] = byte(advance<<1), byte(tick), byte(r.Site), mask
	publishTag(&buffer[0], byte(r.Kind))
	return n
}

// encode writes all of r but its tag at the start of buffer, and returns its length and that tag.
//
//go:norace
func (s *span) encode(buffer []byte, r *trace.Record) (int, byte) {
	tag, mask := byte(r.Kind), byte(0)
	n := PutUvarint(buffer, 2, uint64(r.Site))
	n = PutUvarint(buffer, n, uint64(r.Lamport-s.lamport))
	s.lamport = r.Lamport
	if r.Object != 0 {
		if r.Object != s.object {
			mask, n = wire.HasOtherObject, putSigned(buffer, n, int64(r.Object-s.object))
			s.object = r.Object
		}
		order := &s.orders[r.Object%wire.OrderSlots]
		mask, n = mask|wire.HasObject, putSigned(buffer, n, int64(r.Order-*order))
		*order = r.Order
	}
	if r.Cause.Order != 0 {
		mask |= wire.HasCause
		if r.Cause.Object == r.Object && r.Cause.Order < r.Order {
			n = PutUvarint(buffer, n, r.Order-r.Cause.Order)
		} else {
			n = PutUvarint(buffer, PutUvarint(buffer, PutUvarint(buffer, n, 0), r.Cause.Object), r.Cause.Order)
		}
	}
	if r.Value != 0 {
		mask, n = mask|wire.HasValue, putSigned(buffer, n, r.Value)
	}
	if r.Flags != 0 {
		buffer[n] = byte(r.Flags)
		mask, n = mask|wire.HasFlags, n+1
	}
	if r.Time != 0 {
		mask, n = mask|wire.HasTime, putSigned(buffer, n, r.Time-s.time)
		s.time = r.Time
	}
	if r.Kind == trace.Block && s.repeats(r.Payload) {
		tag = wire.TagBlockAgain
	} else if len(r.Payload) != 0 {
		n = PutUvarint(buffer, n, uint64(len(r.Payload)))
		race.Copy(buffer[n:], r.Payload)
		mask, n = mask|wire.HasPayload, n+len(r.Payload)
	}
	if r.Color != s.color || r.Era != s.era {
		mask, n = mask|wire.HasContext, PutUvarint(buffer, PutUvarint(buffer, n, r.Color), r.Era)
		s.color, s.era = r.Color, r.Era
	}
	buffer[1] = mask
	return n, tag
}

// repeats reports whether a Block has the waits of the previous one, and remembers them.
//
//go:norace
func (s *span) repeats(waits []byte) bool {
	s.want.Kind = 0
	if len(waits) == 0 || len(waits) > len(s.waits) {
		s.waitsSize = 0
		return false
	}
	difference := s.waitsSize ^ uint8(len(waits))
	for i, b := range waits {
		difference |= s.waits[i] ^ b
		s.waits[i] = b
	}
	s.waitsSize = uint8(len(waits))
	return difference == 0
}

// MaxWant is the most room that [PutWant] takes.
const MaxWant = 1 + 5 + 10

// PutWant writes one of a Block's waits at payload[n:], and returns where it ends.
//
//go:norace
func PutWant(payload []byte, n int, want trace.Want) int {
	payload[n] = byte(want.Kind)
	return PutUvarint(payload, PutUvarint(payload, n+1, uint64(want.Site)), want.Object)
}

// PutUvarint writes value at buffer[n:], unseen by the race detector, and returns where it ends.
//
//go:norace
func PutUvarint(buffer []byte, n int, value uint64) int {
	for ; value >= 0x80; value >>= 7 {
		buffer[n] = byte(value) | 0x80
		n++
	}
	buffer[n] = byte(value)
	return n + 1
}

//go:norace
func putSigned(buffer []byte, n int, value int64) int {
	return PutUvarint(buffer, n, zigzag(value))
}
