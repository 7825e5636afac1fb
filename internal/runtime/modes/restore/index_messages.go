package restore

import (
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/modes/restore/heapcodec"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// This file indexes messages, and finds out whether a copy of each will do for the real one.

// A letter is a message that refers to memory.
type letter struct {
	sender, seq uint64
	receiver    uint64
	kind        reflect.Type
	value       unsafe.Pointer
	sum         uint64 // of its encoding when it was sent
	traits      checkpoint.Traits
	enclosed    bool // it was sent between two heads of a loop whose state is known
	watched     bool // its receiver synchronised again before it was done with it
}

// maxPosted is how many bytes of messages an index holds.
const maxPosted = 512 << 20

// unknowable is what must be assumed of a message that could not be read.
const unknowable = checkpoint.Incomplete | checkpoint.Refers | checkpoint.Kept | checkpoint.Changed

// encodeMessage takes the floor only if the message has a map. The desk is held.
func (c *Crew) encodeMessage(g *goroutine.G, kind reflect.Type, value unsafe.Pointer) heapcodec.Capture {
	return c.codec.Message(kind, value, func() bool {
		return c.closed.Load() || (c.indexer == nil || c.indexer.risk("messages")) && c.takeFloor(g.Bubble == 0)
	})
}

// Attends implements [channel.Carrier].
func (*indexer) Attends(_ *goroutine.G, recorded *trace.Record) bool {
	return recorded.Kind == trace.Send && recorded.Flags&trace.Panicked == 0
}

// Carry implements [channel.Carrier].
func (x *indexer) Carry(g *goroutine.G, send *trace.Record, kind reflect.Type, value unsafe.Pointer) bool {
	x.desk.Lock()
	defer x.leaveDesk()
	message := checkpoint.Message{Seq: send.Seq, Traits: unknowable}
	switch full := x.posted > maxPosted || len(x.holdings) > maxHoldings; {
	case x.finished:
		return false
	case !full:
		message = x.post(g, send, kind, value)
	case x.codec.IsFlat(kind):
		message.Traits = checkpoint.Incomplete
	}
	x.write(message.Append(x.record[:0], g.Number))
	return false
}

func (x *indexer) post(g *goroutine.G, send *trace.Record, kind reflect.Type, value unsafe.Pointer) checkpoint.Message {
	captured := x.encodeMessage(g, kind, value)
	if x.closed.Load() {
		x.risk("")
	}
	if len(captured.Callees) > 0 {
		x.carried[trace.Ref{Object: send.Object, Order: send.Order}] = captured.Callees
	}
	message := checkpoint.Message{Seq: send.Seq, Value: captured.Data}
	x.posted += len(captured.Data)
	switch {
	case captured.Static, captured.Partial:
		message.Value, message.Traits = nil, unknowable
		return message
	case captured.Problem != "":
		message.Value, message.Traits = nil, checkpoint.Incomplete
	}
	if len(captured.Fresh) > 0 {
		m := x.memberOf(g)
		l := &letter{sender: g.Number, seq: send.Seq, kind: kind, value: value, sum: checkpoint.Sum(captured.Data), traits: message.Traits | checkpoint.Refers}
		x.letters, m.unenclosed, x.inFlight[trace.Ref{Object: send.Object, Order: send.Order}] = append(x.letters, l), append(m.unenclosed, l), l
		x.clock++
		x.hold(captured.Fresh, &tenure{sort: posted, letter: l, time: x.clock})
	}
	return message
}

// passHead notes that the goroutine has come to the head of a loop. unknown says that what it did since the previous is not of a known round.
func (d *diary) passHead(unknown bool) {
	for _, l := range d.unenclosed {
		l.enclosed = !unknown
	}
	d.unenclosed, d.unwatched = d.unenclosed[:0], d.unwatched[:0]
}

// noteAcquisition follows the receivers of letters. Only through a later event can one see what others wrote to a letter after its send.
func (x *indexer) noteAcquisition(g *goroutine.G, m *member, event *trace.Record) {
	if checkpoint.Acquires(event.Kind) {
		for _, l := range m.unwatched {
			l.watched = true
		}
		m.unwatched = m.unwatched[:0]
	}
	if l := x.inFlight[event.Cause]; l != nil && event.Kind == trace.Recv {
		delete(x.inFlight, event.Cause)
		l.receiver, m.unwatched = g.Number, append(m.unwatched, l)
	}
}

// findChanges reads each letter again, at the end of the run.
func (x *indexer) findChanges() {
	readable := len(x.letters) > 0 && x.risk("messages") && x.takeFloor(false)
	for _, l := range x.letters {
		if !readable || checkpoint.Sum(x.codec.Message(l.kind, l.value, nil).Data) != l.sum {
			l.traits |= checkpoint.Changed
		}
	}
	x.risk("")
}

func (l *letter) conclude() checkpoint.Traits {
	if l.traits&checkpoint.Changed != 0 && !l.enclosed {
		l.traits |= checkpoint.Kept
	}
	if l.traits&checkpoint.Changed != 0 && l.watched {
		l.traits |= checkpoint.Incomplete
	}
	return l.traits
}
