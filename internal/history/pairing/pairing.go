// Package pairing finds which ends of connections belong together.
//
// Nothing is added to the wire, so it goes by their addresses, their first bytes, and the order
// that one machine's monotonic clock gives them. It never compares the clocks of two machines.
package pairing

import (
	"bytes"
	"cmp"
	"net/netip"
	"slices"
	"strconv"

	"github.com/ddgen/ddgen/internal/base/endpoint"
)

// An End is one end of a connection.
type End struct {
	endpoint.Endpoint
	PID         int
	Dialed      bool
	Sent, Taken []byte // the first bytes that it wrote and read, as far as they are known
	Unsure      bool   // bytes may have passed unseen; [Join] also sets it if Peer is a guess
	Peer        *End
}

// A rendezvous is what both ends of a connection know of it.
type rendezvous struct {
	machine       string // where the addresses mean something on one machine only
	first, second string
}

// candidates are the ends that have one rendezvous, by their side.
type candidates [2][]*End

// Join gives each end its Peer, if that is among them.
func Join(ends []*End) {
	for _, c := range gather(ends, (*End).byAddress) {
		c.pairInOrder()
	}
	// An address may have been translated on the way, as it is for a container's published port.
	for _, c := range gather(ends, (*End).byContent) {
		if len(c[0]) == 1 && len(c[1]) == 1 && agree(c[0][0], c[1][0]) {
			pair(c[0][0], c[1][0], true)
		}
	}
}

// gather groups the ends that have no peer yet. A side below 0 leaves one out.
func gather(ends []*End, key func(*End) (_ rendezvous, side int)) map[rendezvous]*candidates {
	groups := map[rendezvous]*candidates{}
	for _, s := range ends {
		if s.Peer != nil {
			continue
		}
		if at, side := key(s); side >= 0 {
			if groups[at] == nil {
				groups[at] = new(candidates)
			}
			groups[at][side] = append(groups[at][side], s)
		}
	}
	return groups
}

func (s *End) byAddress() (rendezvous, int) {
	if s.Network == "unix" { // the dialer has no address, so its process stands for it
		if s.Dialed {
			return rendezvous{s.Machine, strconv.Itoa(s.PID), s.Remote}, 0
		}
		return rendezvous{s.Machine, strconv.Itoa(s.PeerPID), s.Local}, 1
	}
	local, localErr := netip.ParseAddrPort(s.Local)
	remote, remoteErr := netip.ParseAddrPort(s.Remote)
	if localErr != nil || remoteErr != nil {
		return rendezvous{}, -1
	}
	at := rendezvous{first: withoutZone(local), second: withoutZone(remote)}
	if local.Addr().IsLoopback() || local.Addr() == remote.Addr() {
		at.machine = s.Machine
	}
	if at.first > at.second {
		return rendezvous{at.machine, at.second, at.first}, 1
	}
	return at, 0
}

// withoutZone drops the name of the interface, which each machine has its own for.
func withoutZone(address netip.AddrPort) string {
	return netip.AddrPortFrom(address.Addr().WithZone(""), address.Port()).String()
}

func (s *End) byContent() (rendezvous, int) {
	sent, taken := string(s.Sent), string(s.Taken)
	switch {
	case sent == "" && taken == "":
		return rendezvous{}, -1
	case s.Dialed:
		return rendezvous{first: sent, second: taken}, 0
	}
	return rendezvous{first: taken, second: sent}, 1
}

// lookahead bounds how many ends in a row may lack a recorded peer before a later one is missed.
const lookahead = 64

// pairInOrder pairs ends that have the same addresses. There are several if a port was used again, or a process dialed one Unix socket often.
func (c *candidates) pairInOrder() {
	oneClock := true
	for _, side := range c {
		slices.SortStableFunc(side, func(a, b *End) int {
			return cmp.Or(cmp.Compare(a.Machine, b.Machine), cmp.Compare(a.Clock, b.Clock))
		})
		oneClock = oneClock && (len(side) == 0 || side[0].Machine == side[len(side)-1].Machine)
	}
	// A Unix listener's queue is first in, first out, so the dials that were not accepted are the last.
	queued := len(c[0]) > len(c[1]) && c[0][0].Network == "unix"
	sure := oneClock && (len(c[0]) == len(c[1]) || queued)
	for i := 0; sure && i < len(c[1]); i++ {
		sure = agree(c[0][i], c[1][i])
	}
	rest := c[1]
	for _, s := range c[0] {
		fits := func(other *End) bool { return other.Peer == nil && agree(s, other) }
		if i := slices.IndexFunc(rest[:min(len(rest), lookahead)], fits); i >= 0 {
			pair(s, rest[i], !sure)
			if oneClock {
				rest = rest[i+1:]
			}
		}
	}
}

// agree reports whether nothing speaks against two ends being those of one connection.
func agree(a, b *End) bool {
	if b.Dialed {
		a, b = b, a
	}
	acceptedEarlier := a.Dialed && a.Machine == b.Machine && b.Clock < a.Clock
	return !b.Dialed && !acceptedEarlier && (a.Unsure || b.Unsure || mayHaveSent(a, b) && mayHaveSent(b, a))
}

func mayHaveSent(from, to *End) bool {
	common := min(len(from.Sent), len(to.Taken))
	return bytes.Equal(from.Sent[:common], to.Taken[:common])
}

func pair(a, b *End, guess bool) {
	a.Peer, b.Peer = b, a
	a.Unsure = a.Unsure || b.Unsure || guess
	b.Unsure = a.Unsure
}
