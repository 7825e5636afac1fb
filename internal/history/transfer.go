package history

import (
	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/logging/trace"
)

// An outflow is what a walk has seen one end of a connection give to its peer.
type outflow struct {
	dial, shut     Ref
	written, taken uint64
	unread         container.Queue[chunk]
}

// A chunk is a write, as a stretch of its connection's bytes.
type chunk struct {
	Ref
	Start, End uint64
}

func (w *Walk) outflow(s *Socket) *outflow {
	if w.outflows[s] == nil {
		w.outflows[s] = new(outflow)
	}
	return w.outflows[s]
}

// awaitsPeer reports whether r follows an event that the other end's trace holds and the walk has not come to.
func (w *Walk) awaitsPeer(p *Process, r *trace.Record) bool {
	if r.Kind != trace.NetAccept && r.Kind != trace.NetRead {
		return false
	}
	s := p.ObjectNumbered(r.Object).Socket()
	if s == nil || s.Peer == nil || s.Peer.Object.process == p {
		return false
	}
	switch out := w.outflow(s.Peer); {
	case r.Kind == trace.NetAccept:
		return s.Peer.Dialed && !out.dial.Exists()
	case r.Flags&trace.Closed != 0:
		return s.seesShutting() && !out.shut.Exists()
	default:
		return out.written < min(out.taken+uint64(max(r.Value, 0)), s.Peer.Written)
	}
}

// seesShutting reports whether an end of file on s comes from a recorded event of its peer.
func (s *Socket) seesShutting() bool { return s.Peer.Shut && !s.readShut }

// linkSocket adds the edges that cross a connection: from a dial to its accept,
// from a write to each read of its bytes, and from a close to the end of file.
func (w *Walk) linkSocket(e *Event) {
	s := e.Object.Socket()
	if s == nil {
		return
	}
	if e.Kind == trace.NetWrite {
		e.Value = max(0, e.Value-int64(e.Goroutine.Process.network.unwritten[eventKey{e.Goroutine, e.Seq}]))
	}
	if e.Kind == trace.NetRead { // a datagram's sender follows its bytes
		e.Payload = e.Payload[:min(uint64(e.Value), uint64(len(e.Payload)))]
	}
	if s.Peer == nil {
		if e.Kind == trace.NetAccept || e.Kind == trace.NetRead || e.Kind == trace.NetWrite {
			e.Flags |= trace.Foreign
		}
		return
	}
	if s.Unsure {
		e.Flags |= trace.Unsure
	}
	own, peer := w.outflow(s), w.outflow(s.Peer)
	follow := func(cause Ref) {
		if cause.Exists() {
			e.After = append(e.After, cause)
		} else {
			e.Lost = true
		}
	}
	switch count := uint64(max(e.Value, 0)); {
	case e.Kind == trace.NetDial:
		own.dial = e.Ref
	case e.Kind == trace.NetAccept && e.Goroutine.Process.liveVectors && s.Peer.Object.process == e.Goroutine.Process:
		// The running program could not tell whose dial it was.
	case e.Kind == trace.NetAccept && s.Peer.Dialed:
		follow(peer.dial)
	case e.Kind == trace.NetClose && e.Value != trace.ShutRead && !own.shut.Exists():
		own.shut = e.Ref
	case e.Kind == trace.NetWrite && count > 0:
		own.written += count
		if own.written > own.taken {
			own.unread.Push(chunk{e.Ref, own.written - count, own.written})
		}
	case e.Kind == trace.NetRead && e.Has(trace.Closed) && s.seesShutting():
		follow(peer.shut)
	case e.Kind == trace.NetRead && count > 0:
		peer.take(e, count)
	}
}

// take links a read to the writes of the next count bytes.
func (out *outflow) take(read *Event, count uint64) {
	out.taken += count
	read.Lost = read.Lost || out.written < out.taken
	for out.unread.Len() > 0 && out.unread.At(0).Start < out.taken {
		write := out.unread.At(0)
		read.After = append(read.After, write.Ref)
		if write.End > out.taken { // the next read takes the rest
			return
		}
		out.unread.Drop()
	}
}
