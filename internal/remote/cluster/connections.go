package cluster

import (
	"cmp"
	"slices"

	"github.com/ddgen/ddgen/internal/base/endpoint"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history/pairing"
)

// A Socket is one end of a connection, which a member has open.
type Socket struct {
	endpoint.State
	Process string // its name
}

// A Flow is one direction of a connection. An end that no member has open is nil.
type Flow struct {
	From, To *Socket
	Unsure   bool // the pairing is a guess, or bytes may have passed uncounted
}

// InFlight returns the bytes that were written and not read. With no writer, it counts only those that have arrived.
func (f Flow) InFlight() uint64 {
	switch {
	case f.To == nil:
		return 0
	case f.From == nil || f.Unsure:
		return f.To.Arrived
	}
	return f.From.Written - f.To.Read
}

// isAwaited reports whether a read that is under way is about to get some of the bytes.
func (f Flow) isAwaited() bool { return f.From != nil && f.InFlight() > 0 && f.To.Reading }

// Flows returns both directions of each open connection, those with bytes in flight first, and how many sockets were too many to list.
// No request may be under way.
func (g *Group) Flows() (flows []Flow, omitted int, err error) {
	answers := g.askAll(protocol.Request{Op: protocol.ListSockets})
	all, err := g.join(answers)
	var ends []*pairing.End
	sockets := map[*pairing.End]*Socket{}
	for _, a := range answers {
		for _, state := range a.Sockets {
			if !state.Listens {
				end := &pairing.End{Endpoint: state.Endpoint, PID: a.from.Hello.PID, Dialed: state.Dialed, Unsure: state.Bypassed}
				ends, sockets[end] = append(ends, end), &Socket{state, a.from.name}
			}
		}
	}
	pairing.Join(ends)
	for _, end := range ends {
		own, peer := sockets[end], sockets[end.Peer]
		flows = append(flows, Flow{own, peer, end.Unsure || peer != nil && peer.Read > own.Written})
		if peer == nil {
			flows = append(flows, Flow{nil, own, end.Unsure})
		}
	}
	slices.SortStableFunc(flows, func(a, b Flow) int { return cmp.Compare(min(b.InFlight(), 1), min(a.InFlight(), 1)) })
	return flows, all.Omitted, err
}
