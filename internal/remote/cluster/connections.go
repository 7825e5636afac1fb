package cluster

import (
	"cmp"
	"slices"

	"github.com/ddgen/ddgen/internal/base/endpoint"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history/pairing"
)

// A socket is one end of a connection, which a member has open.
type socket struct {
	endpoint.State
	owner *member
}

// A flow is one direction of a connection. An end that no member has open is nil.
type flow struct {
	from, to *socket
	unsure   bool // the pairing is a guess, or bytes may have passed uncounted
}

// inFlight returns the bytes that were written and not read. With no writer, it counts only those that have arrived.
func (f flow) inFlight() uint64 {
	switch {
	case f.to == nil:
		return 0
	case f.from == nil || f.unsure:
		return f.to.Arrived
	}
	return f.from.Written - f.to.Read
}

// isAwaited reports whether a read that is under way is about to get some of the bytes.
func (f flow) isAwaited() bool { return f.from != nil && f.inFlight() > 0 && f.to.Reading }

// flows returns both directions of each open connection, those with bytes in flight first, and how many sockets were too many to list.
func (g *Group) flows() (flows []flow, omitted int, err error) {
	answers := g.askAll(protocol.Request{Op: protocol.ListSockets})
	all, err := g.join(answers)
	var ends []*pairing.End
	sockets := map[*pairing.End]*socket{}
	for _, a := range answers {
		for _, state := range a.Sockets {
			if !state.Listens {
				end := &pairing.End{Endpoint: state.Endpoint, PID: a.from.Hello.PID, Dialed: state.Dialed, Unsure: state.Bypassed}
				ends, sockets[end] = append(ends, end), &socket{state, a.from}
			}
		}
	}
	pairing.Join(ends)
	for _, end := range ends {
		own, peer := sockets[end], sockets[end.Peer]
		flows = append(flows, flow{own, peer, end.Unsure || peer != nil && peer.Read > own.Written})
		if peer == nil {
			flows = append(flows, flow{nil, own, end.Unsure})
		}
	}
	slices.SortStableFunc(flows, func(a, b flow) int { return cmp.Compare(min(b.inFlight(), 1), min(a.inFlight(), 1)) })
	return flows, all.Omitted, err
}
