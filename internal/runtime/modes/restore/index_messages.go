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

// A message is one that refers to memory.
type message struct {
	sender, seq uint64
	receiver    uint64
	kind        reflect.Type
	value       unsafe.Pointer
	sum         uint64 // of its encoding when it was sent
	traits      checkpoint.Traits
	inRound     bool // it was sent between two heads of a loop whose state is known
	resynced    bool // its receiver synchronised again before it was done with it
}

// maxMessageBytes is how much of the messages an index holds.
const maxMessageBytes = 512 << 20

// unknowable is what must be assumed of a message that could not be read.
const unknowable = checkpoint.Incomplete | checkpoint.Refers | checkpoint.Kept | checkpoint.Changed

// encodeMessage stops the program only if the message has a map. The barrier is locked.
func (t *Tracker) encodeMessage(g *goroutine.G, kind reflect.Type, value unsafe.Pointer) heapcodec.Capture {
	return t.codec.Message(kind, value, func() bool {
		return t.barrier.Stopped() || (t.indexer == nil || t.indexer.mayRead("messages")) && t.barrier.Stop(g.Bubble != 0)
	})
}

// Relays implements [gate.Relay]. No copy can stand for a library's message, so the index has none.
func (x *indexer) Relays(_ *goroutine.G, recorded *trace.Record) bool {
	return recorded.Kind == trace.Send && recorded.Flags&trace.Panicked == 0 && !x.recording.Site(recorded.Site).Library
}

// Relay implements [gate.Relay].
func (x *indexer) Relay(g *goroutine.G, send *trace.Record, kind reflect.Type, value unsafe.Pointer) bool {
	x.barrier.Lock()
	defer x.barrier.Unlock()
	entry := checkpoint.Message{Seq: send.Seq, Traits: unknowable}
	switch full := x.messageBytes > maxMessageBytes || len(x.claims) > maxClaims; {
	case x.finished:
		return false
	case !full:
		entry.Value, entry.Traits = x.readMessage(g, send, kind, value)
	case x.codec.IsFlat(kind):
		entry.Traits = checkpoint.Incomplete
	}
	x.write(entry.Append(x.record[:0], g.Number))
	return false
}

func (x *indexer) readMessage(g *goroutine.G, send *trace.Record, kind reflect.Type, value unsafe.Pointer) (data []byte, traits checkpoint.Traits) {
	captured, ref := x.encodeMessage(g, kind, value), trace.Ref{Object: send.Object, Order: send.Order}
	if x.barrier.Stopped() {
		x.doneReading()
	}
	if len(captured.Callees) > 0 {
		x.callees[ref] = captured.Callees
	}
	x.messageBytes += len(captured.Data)
	switch {
	case captured.Static, captured.Partial:
		return nil, unknowable
	case captured.Problem != "":
		traits = checkpoint.Incomplete
	default:
		data = captured.Data
	}
	if len(captured.Fresh) > 0 {
		sender := &x.indexed[x.slot(g)]
		m := &message{sender: g.Number, seq: send.Seq, kind: kind, value: value, sum: checkpoint.Sum(captured.Data), traits: traits | checkpoint.Refers}
		x.messages, sender.sent, x.inFlight[ref] = append(x.messages, m), append(sender.sent, m), m
		x.clock++
		x.claim(captured.Fresh, &claimant{kind: inMessage, message: m, time: x.clock})
	}
	return data, traits
}

// passHead notes that the goroutine has come to the head of a loop. inRound says that all it did since the previous head was one round of known state.
func (g *indexedGoroutine) passHead(inRound bool) {
	for _, m := range g.sent {
		m.inRound = inRound
	}
	g.sent, g.received = g.sent[:0], g.received[:0]
}

// noteAcquisition follows the receivers of messages. Only through a later event can one see what others wrote to a message after its send.
func (x *indexer) noteAcquisition(g *indexedGoroutine, number uint64, event *trace.Record) {
	if checkpoint.Acquires(event.Kind) {
		for _, m := range g.received {
			m.resynced = true
		}
		g.received = g.received[:0]
	}
	if m := x.inFlight[event.Cause]; m != nil && event.Kind == trace.Recv {
		delete(x.inFlight, event.Cause)
		m.receiver, g.received = number, append(g.received, m)
	}
}

// findChanges reads each message again, at the end of the run.
func (x *indexer) findChanges() {
	readable := len(x.messages) > 0 && x.mayRead("messages") && x.barrier.Stop(true) // the caller may be in a bubble
	for _, m := range x.messages {
		if !readable || checkpoint.Sum(x.codec.Message(m.kind, m.value, nil).Data) != m.sum {
			m.traits |= checkpoint.Changed
		}
	}
	x.doneReading()
}

// conclude adds the traits that follow from a change, and returns all.
func (m *message) conclude() checkpoint.Traits {
	if m.traits&checkpoint.Changed != 0 && !m.inRound {
		m.traits |= checkpoint.Kept
	}
	if m.traits&checkpoint.Changed != 0 && m.resynced {
		m.traits |= checkpoint.Incomplete
	}
	return m.traits
}
