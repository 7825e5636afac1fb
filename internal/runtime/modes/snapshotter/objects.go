package snapshotter

import (
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// apply brings an object's model up to date with an event.
//
//go:norace
func (m *model) apply(gm *goroutineModel, om *objectModel, r *trace.Record) {
	om.foreign = om.foreign || r.Flags&(trace.Foreign|trace.Unsure) != 0
	inLibrary := goroutine.Origin(r.Site).Library
	om.byUser, om.byLibrary, om.byLibraryGoroutine = om.byUser || !inLibrary, om.byLibrary || inLibrary, om.byLibraryGoroutine || !gm.user
	if r.Flags&trace.Panicked != 0 {
		return
	}
	switch now := &om.now; r.Kind {
	case trace.Send:
		m.sent(gm, om, r)
	case trace.Recv:
		l := m.linkOf(gm, om)
		// Those before its own went to uninstrumented code.
		for r.Flags&trace.Closed == 0 && om.buffer.Len() > 0 && (*om.buffer.At(0)).order <= r.Cause.Order {
			m.received(l)
		}
	case trace.Close:
		m.linkOf(gm, om)
		now.closed = true
	case trace.Lock:
		now.held = 1
	case trace.Unlock, trace.OnceDone:
		now.held = 0
	case trace.RLock:
		now.readers++
	case trace.RUnlock:
		now.readers--
	case trace.Add, trace.Done, trace.Once:
		now.held += int(r.Value)
	case trace.CondWait:
		now.waiting++
	case trace.Signal:
		woken := min(now.waiting, 1)
		now.waiting, now.woken = now.waiting-woken, now.woken+woken
	case trace.Broadcast:
		now.waiting, now.woken = 0, now.woken+now.waiting
	case trace.CondWake:
		now.woken = max(now.woken-1, 0)
	}
}

//go:norace
func (m *model) sent(gm *goroutineModel, om *objectModel, r *trace.Record) {
	if !goroutine.Origin(r.Site).Library {
		m.count(gm)
	}
	l, sent := m.linkOf(gm, om), &message{gm.number, r.Seq, r.Order, r.Site, gm.outgoing}
	gm.outgoing = nil
	if r.Flags&trace.Foreign != 0 { // uninstrumented code has it already
		return
	}
	l.now.sent++
	if m.keepLogs {
		l.now.sentLog = race.Append(l.now.sentLog, om.now.First+om.now.Count)
	}
	om.buffer.Push(sent)
	om.now.Count++
	if om.buffer.Len() > max(int(om.object.Capacity), 1) { // uninstrumented code has made room
		m.received(l)
	}
}

// count counts a message of the user's towards the next snapshot.
//
//go:norace
func (m *model) count(sender *goroutineModel) {
	m.messages++
	if m.every != 0 && m.messages%m.every == 0 {
		m.due.Store(1)
	}
	if m.senders[0] != sender {
		m.senders = [2]*goroutineModel{sender, m.senders[0]}
	}
}

//go:norace
func (m *model) received(l *link) {
	om := l.channel
	l.now.received++
	if m.keepLogs {
		l.now.receivedLog = race.Append(l.now.receivedLog, om.now.First)
	}
	om.buffer.Pop()
	om.now.First++
	om.now.Count--
}
