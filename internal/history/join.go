package history

import (
	"github.com/ddgen/ddgen/internal/history/pairing"
	"github.com/ddgen/ddgen/logging/trace"
)

// join gives each connection its Peer, if the run holds it.
func (r *Run) join() {
	var ends []*pairing.End
	sockets := map[*pairing.End]*Socket{}
	for _, p := range r.Processes {
		p.network.finish()
		for _, s := range p.Sockets() {
			if s.Established && s.Object.Class() == trace.ClassConnection {
				end := &pairing.End{
					Endpoint: s.endpoint, PID: p.Trace.Header.PID, Dialed: s.Dialed, Sent: s.sent.bytes, Taken: s.taken.bytes, Unsure: s.Unsure,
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
			p.liveVectors = false // they do not cross connections
		}
	}
}
