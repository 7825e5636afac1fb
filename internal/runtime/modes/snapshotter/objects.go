package snapshotter

import (
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/logging/trace"
)

// apply brings an object's shadow up to date with an event.
//
//go:norace
func (w *world) apply(n *node, s *shadow, r *trace.Record) {
	s.foreign = s.foreign || r.Flags&(trace.Foreign|trace.Unsure) != 0
	if r.Flags&trace.Panicked != 0 {
		return
	}
	switch now := &s.now; r.Kind {
	case trace.Send:
		w.sent(n, s, r)
	case trace.Recv:
		l := w.linkOf(n, s)
		// Those before its own went to uninstrumented code.
		for r.Flags&trace.Closed == 0 && s.buffer.Len() > 0 && (*s.buffer.At(0)).order <= r.Cause.Order {
			w.received(l)
		}
	case trace.Close:
		w.linkOf(n, s)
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
func (w *world) sent(n *node, s *shadow, r *trace.Record) {
	w.messages++
	if w.every != 0 && w.messages%w.every == 0 {
		due.Store(1)
	}
	if w.senders[0] != n {
		w.senders = [2]*node{n, w.senders[0]}
	}
	l, m := w.linkOf(n, s), &message{n.number, r.Seq, r.Order, r.Site, n.outgoing}
	n.outgoing = nil
	if r.Flags&trace.Foreign != 0 { // uninstrumented code has it already
		return
	}
	l.now.sent++
	if w.keepLogs {
		l.now.sentLog = race.Append(l.now.sentLog, s.now.First+s.now.Count)
	}
	s.buffer.Push(m)
	s.now.Count++
	if s.buffer.Len() > max(channel.Capacity(s.object), 1) { // uninstrumented code has made room
		w.received(l)
	}
}

//go:norace
func (w *world) received(l *link) {
	s := l.channel
	l.now.received++
	if w.keepLogs {
		l.now.receivedLog = race.Append(l.now.receivedLog, s.now.First)
	}
	s.buffer.Pop()
	s.now.First++
	s.now.Count--
}
