// Package endpoint describes one end of a connection, as a trace holds it.
package endpoint

import (
	"strconv"
	"strings"
)

// An Endpoint is what a process knows of a connection or a listener when it gets it.
// Nothing is exchanged with the peer, so this and the bytes are all that can tell which ends belong together.
type Endpoint struct {
	Network       string // as the program named it: tcp, tcp4, tcp6 or unix
	Local, Remote string
	// Machine is the same for processes that share a loopback interface and a monotonic clock.
	Machine string
	// Clock is that clock, before a dial or after an accept.
	Clock int64
	// PeerPID is the process that dialed an accepted Unix connection, or 0.
	PeerPID int
	// Descriptor is the number that it had in its process. Before format version 4 it is 0.
	Descriptor int
}

// fields counts those that every format version has.
const fields = 6

// Encode returns e's fields with zero bytes between them. Addresses are quoted, since an abstract one may hold any byte.
func (e Endpoint) Encode() []byte {
	return []byte(strings.Join([]string{
		e.Network, strconv.Quote(e.Local), strconv.Quote(e.Remote), e.Machine, strconv.FormatInt(e.Clock, 10), strconv.Itoa(e.PeerPID),
		strconv.Itoa(e.Descriptor),
	}, "\x00"))
}

// Decode is the inverse of [Endpoint.Encode]. It passes over further fields, and reports whether payload is well formed.
func Decode(payload []byte) (Endpoint, bool) {
	field := strings.SplitN(string(payload), "\x00", fields+2)
	if len(field) < fields {
		return Endpoint{}, false
	}
	e := Endpoint{Network: field[0], Machine: field[3]}
	var failures [5]error
	e.Local, failures[0] = strconv.Unquote(field[1])
	e.Remote, failures[1] = strconv.Unquote(field[2])
	e.Clock, failures[2] = strconv.ParseInt(field[4], 10, 64)
	e.PeerPID, failures[3] = strconv.Atoi(field[5])
	if len(field) > fields {
		e.Descriptor, failures[4] = strconv.Atoi(field[fields])
	}
	return e, failures == [5]error{}
}
