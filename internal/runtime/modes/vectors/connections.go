package vectors

import (
	"strings"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/endpoint"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/logging/trace"
)

// Vectors cross the TCP connections that have both ends in this process. A write is logged before it is done and a read
// after, so a read finds the writes of its bytes. An accept does not follow its dial, which may not know its own address by then.

// A socket is a listener or an end of a connection. It has streams only if the other end may be in this process.
type socket struct {
	in, out *stream
	dialing bool
}

// A stream is one direction of a connection.
type stream struct {
	written, taken uint64
	unread         container.Queue[write]
	shut           stamp
}

// A write is a stretch of a stream's bytes.
type write struct {
	stamp
	start, end uint64
}

// loopback finds the ends that belong together. Its lock also guards every stream, and no other is taken under it.
var loopback struct {
	race.SpinLock
	ports    container.Map[struct{}] // that have had a listener
	unpaired container.Map[socket]   // by their addresses
	dialing  int
}

func keyOf(parts ...string) uint64 { return wire.MixString(0, strings.Join(parts, " ")) | 1 }

func portOf(address string) uint64 { return keyOf(address[strings.LastIndexByte(address, ':')+1:]) }

// follows returns what an event of the network follows at the other end: the latest such event, and the rest.
//
//go:norace
func (s *socket) follows(r *trace.Record) (latest stamp, others clock.Vector) {
	if r.Kind != trace.NetRead || s.in == nil {
		return stamp{}, clock.Vector{}
	}
	loopback.Lock()
	defer loopback.Unlock()
	if r.Flags&trace.Closed != 0 {
		return s.in.shut, clock.Vector{}
	}
	s.in.taken += uint64(max(r.Value, 0))
	for unread := &s.in.unread; r.Value > 0 && unread.Len() > 0 && unread.At(0).start < s.in.taken; unread.Drop() {
		w := unread.At(0)
		if w.start < w.end { // or else it failed
			latest, others = w.stamp, others.Merge(latest.vector)
		}
		if w.end > s.in.taken { // the next read takes the rest
			break
		}
	}
	return latest, others
}

// remember keeps an event of the network that the other end can follow.
//
//go:norace
func (s *socket) remember(event stamp, r *trace.Record) {
	loopback.Lock()
	defer loopback.Unlock()
	if s.dialing {
		s.dialing, loopback.dialing = false, loopback.dialing-1
	}
	switch count := uint64(max(r.Value, 0)); {
	case r.Kind == trace.NetDial:
		s.dialing, loopback.dialing = true, loopback.dialing+1
	case r.Kind == trace.NetListen, r.Kind == trace.NetConnect, r.Kind == trace.NetAccept:
		s.open(r)
	case s.out == nil:
	case r.Kind == trace.NetWrite && count > 0:
		s.out.unread.Push(write{event, s.out.written, s.out.written + count})
		s.out.written += count
	case (r.Kind == trace.NetWritten || r.Kind == trace.NetError) && count > 0 && s.out.unread.Len() > 0:
		last := s.out.unread.At(s.out.unread.Len() - 1)
		last.end -= min(count, last.end-last.start)
		s.out.written = last.end
	case r.Kind == trace.NetClose && r.Value != trace.ShutRead && s.out.shut.goroutine == 0:
		s.out.shut = event
	}
}

// open pairs s with its other end, or leaves it for that to find if there may be one. Nobody would take the writes of any other.
//
//go:norace
func (s *socket) open(r *trace.Record) {
	end, ok := endpoint.Decode(r.Payload)
	if !ok || !strings.HasPrefix(end.Network, "tcp") {
		return
	}
	switch peer := loopback.unpaired.Get(keyOf(end.Remote, end.Local)); {
	case r.Kind == trace.NetListen:
		loopback.ports.Put(portOf(end.Local), &struct{}{})
	case peer != nil:
		s.in, s.out = peer.out, peer.in
		loopback.unpaired.Put(keyOf(end.Remote, end.Local), nil)
	case r.Kind == trace.NetAccept && loopback.dialing > 0, r.Kind == trace.NetConnect && loopback.ports.Get(portOf(end.Remote)) != nil:
		s.in, s.out = new(stream), new(stream)
		loopback.unpaired.Put(keyOf(end.Local, end.Remote), &socket{in: s.in, out: s.out})
	}
}
