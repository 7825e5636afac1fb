package history

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/endpoint"
	"github.com/ddgen/ddgen/internal/history/pairing"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Socket is a listener, or one end of a connection, in a program that was built with --net.
type Socket struct {
	Object Object
	// Its Network is tcp or unix. If a dial did not succeed, Remote is what was asked for.
	endpoint.Endpoint
	Dialed        bool
	Established   bool    // the trace holds its making; a dial may have failed, or be under way
	Peer          *Socket // the other end, or nil if the run does not hold it
	Unsure        bool    // Peer is a guess, or bytes may have passed unseen
	Written, Read uint64  // bytes by the end of the trace; a write that was under way counts in full
	Shut          bool    // it was closed, at least for writing

	readShut    bool // it was shut for reading, so an end of file says nothing of the peer
	sent, taken firstBytes
}

// A firstBytes is the beginning of what went one way.
type firstBytes struct {
	order uint64
	bytes []byte
	event eventKey
	size  uint64 // of that event, which may be more than is kept
}

func (o *firstBytes) offer(g *Goroutine, r *trace.Record) {
	if len(r.Payload) > 0 && (o.order == 0 || r.Order < o.order) {
		*o = firstBytes{r.Order, bytes.Clone(r.Payload[:min(len(r.Payload), trace.WrittenKept)]), eventKey{g, r.Seq}, uint64(max(r.Value, 0))}
	}
}

// InFlight returns how many bytes s had written, by the end of the traces, that its Peer had not read.
func (s *Socket) InFlight() uint64 {
	if s.Peer == nil {
		return 0
	}
	return s.Written - min(s.Written, s.Peer.Read)
}

// Name says where s leads, in one word: "tcp:server", or with an address if the run does not hold that process.
func (s *Socket) Name() string {
	network := cmp.Or(s.Network, "net")
	if s.Peer != nil {
		return network + ":" + s.Peer.Object.process.ID
	}
	if s.Object.Class() == trace.ClassListener || s.Remote == "@" {
		return network + ":" + s.Local
	}
	return network + ":" + cmp.Or(s.Remote, s.Local, "unknown")
}

// Socket returns what is known of o if it is a connection or a listener, else nil.
func (o Object) Socket() *Socket {
	if !o.Exists() {
		return nil
	}
	return o.process.network.sockets[o.number]
}

// Sockets returns the process's listeners and connections, in the order in which it made them.
func (p *Process) Sockets() []*Socket { return p.network.ordered }

// A network is what the scan learns of a process's sockets.
type network struct {
	sockets map[uint64]*Socket
	ordered []*Socket
	// unwritten has the writes that fell short, and by how much.
	unwritten map[eventKey]uint64
	faults    map[eventKey]Fault // by the event that each struck
	joined    bool               // it has a connection to another process of the run
	// hidesVectors says that it has a joined connection which its live vectors may not have crossed.
	hidesVectors bool
}

type eventKey struct {
	goroutine *Goroutine
	seq       uint64
}

// scanSocket reads one of the events that --net records.
func (p *Process) scanSocket(g *Goroutine, r *trace.Record) {
	n := &p.network
	if r.Object == 0 {
		return
	}
	if n.sockets == nil {
		n.sockets, n.unwritten = map[uint64]*Socket{}, map[eventKey]uint64{}
	}
	s := n.sockets[r.Object]
	if s == nil {
		s = &Socket{Object: p.ObjectNumbered(r.Object)}
		n.sockets[r.Object], n.ordered = s, append(n.ordered, s)
	}
	s.Unsure = s.Unsure || r.Flags&trace.Unsure != 0
	count := uint64(max(r.Value, 0))
	switch r.Kind {
	case trace.NetDial:
		s.Dialed = true
		s.Network, s.Remote, _ = strings.Cut(string(r.Payload), " ")
	case trace.NetListen, trace.NetConnect, trace.NetAccept:
		s.Endpoint, s.Established = endpoint.Decode(r.Payload)
	case trace.NetRead:
		s.Read += count
		s.taken.offer(g, r)
	case trace.NetWrite:
		s.Written += count
		s.sent.offer(g, r)
	case trace.NetWritten, trace.NetError:
		if count > 0 && r.Seq > 0 {
			count = min(count, s.Written)
			s.Written, n.unwritten[eventKey{g, r.Seq - 1}] = s.Written-count, count
		}
	case trace.NetClose:
		s.Shut, s.readShut = s.Shut || r.Value != trace.ShutRead, s.readShut || r.Value == trace.ShutRead
	}
	s.Network = strings.TrimRight(s.Network, "46")
}

// finish follows the scan. What a first write left unwritten says nothing of its connection.
func (n *network) finish() {
	for _, s := range n.ordered {
		written := s.sent.size - min(s.sent.size, n.unwritten[s.sent.event])
		s.sent.bytes = s.sent.bytes[:min(uint64(len(s.sent.bytes)), written)]
	}
	slices.SortFunc(n.ordered, func(a, b *Socket) int { return cmp.Compare(a.Object.number, b.Object.number) })
}

// join gives each connection its Peer, if the run holds it.
func (r *Run) join() {
	var ends []*pairing.End
	sockets := map[*pairing.End]*Socket{}
	for _, p := range r.Processes {
		p.network.finish()
		for _, s := range p.Sockets() {
			if s.Established && s.Object.Class() == trace.ClassConnection {
				end := &pairing.End{
					Endpoint: s.Endpoint, PID: p.Trace.Header.PID, Dialed: s.Dialed, Sent: s.sent.bytes, Taken: s.taken.bytes, Unsure: s.Unsure,
				}
				ends, sockets[end] = append(ends, end), s
			}
		}
	}
	pairing.Join(ends)
	for _, end := range ends {
		if s := sockets[end]; end.Peer != nil {
			s.Peer, s.Unsure = sockets[end.Peer], end.Unsure
			p := s.Object.process
			p.network.joined = p.network.joined || s.Peer.Object.process != p
			p.liveVectors = p.liveVectors && p.Trace.Version >= 3 // earlier ones crossed no connection
			p.network.hidesVectors = p.network.hidesVectors || s.Peer.Object.process != p || s.Network != "tcp" || s.Unsure || s.readShut
		}
	}
}
